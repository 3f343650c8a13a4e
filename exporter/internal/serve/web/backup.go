package web

import (
	"net/http"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

// backupWriteTimeout is how long a client may stop reading a backup. There is a
// limit because the ledger's write-ahead log cannot shrink while a backup is open.
const backupWriteTimeout = time.Minute

func (s *Server) backup(w http.ResponseWriter, r *http.Request) {
	begun := false
	err := s.Backup(r.Context(), deadlineWriter{w}, func(size int64) {
		begun = true
		w.Header().Set("Content-Type", api.BackupType)
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	})
	switch {
	case err != nil && begun:
		// The status has been sent. The client notices that the body is shorter than Content-Length.
		s.Log.Warn("A backup was cut short", "err", err)
	case err != nil:
		writeFailure(w, r, err)
	}
}

// A deadlineWriter sets a deadline for each write, so that the whole reply may take any time.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(backupWriteTimeout)) // Not every writer has deadlines.
	return w.ResponseWriter.Write(data)
}
