package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	// BackupPath answers a POST with the ledger's file.
	BackupPath = Prefix + "backup"
	// BackupType is the media type of that reply.
	BackupType = "application/vnd.sqlite3"
)

// Backup writes a copy of the daemon's ledger to w, and returns its size. A ledger
// can be large, so there is no overall timeout: it fails only if data stops
// arriving.
func (c Client) Backup(ctx context.Context, w io.Writer) (size int64, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(requestTimeout, func() { cancel(fmt.Errorf("no data has arrived for %v", requestTimeout)) })
	defer stall.Stop()

	resp, err := c.send(ctx, http.MethodPost, BackupPath, nil, "", nil, 0)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if where := c.Server.JoinPath(BackupPath).Redacted(); resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Type") != BackupType {
		return 0, cmp.Or(decode(resp, where, new(Error)), fmt.Errorf("%s did not answer with a ledger", where))
	}
	size, err = io.Copy(io.MultiWriter(w, watchdog{stall}), resp.Body)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the copy broke off after %d bytes: has the daemon stopped?", size)
	}
	return size, err
}

// A watchdog is a writer that resets its timer at each write.
type watchdog struct{ timer *time.Timer }

func (w watchdog) Write(data []byte) (int, error) {
	w.timer.Reset(requestTimeout)
	return len(data), nil
}
