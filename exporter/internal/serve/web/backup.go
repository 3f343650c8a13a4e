package web

import (
	"net/http"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

// backupStall is how long a client may take nothing. While a backup is open,
// the ledger's log can only grow.
const backupStall = time.Minute

func (s *Server) backup(w http.ResponseWriter, r *http.Request) {
	begun := false
	err := s.Backup(r.Context(), patientWriter{w}, func(size int64) {
		begun = true
		w.Header().Set("Content-Type", api.BackupType)
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	})
	switch {
	case err != nil && begun:
		// The client sees it by the length.
		s.Log.Warn("A backup was cut short", "err", err)
	case err != nil:
		writeFailure(w, r, err)
	}
}

// A patientWriter limits the time of each write, and not that of all.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(backupStall)) // Not every writer has deadlines.
	return w.ResponseWriter.Write(data)
}
