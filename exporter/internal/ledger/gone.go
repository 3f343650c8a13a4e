package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// ErrGone is wrapped by the error of a change that was refused because the ledger's
// files have been deleted, replaced or overwritten since they were opened.
var ErrGone = errors.New("the ledger's files are gone")

var errOverwritten = fmt.Errorf("%w: another program has written to %s while the daemon had it open: "+
	"stop the daemon, and start it on a backup in an empty data folder. If the file was only touched, a restart is enough", ErrGone, fileName)

// files notices when the ledger's paths no longer lead to the files that SQLite has
// open. SQLite would go on writing to those, and all would be lost at the next start.
type files struct {
	mu      sync.Mutex
	path    string
	db, wal fs.FileInfo // as the last write left them; nil until the ledger is open
	writing bool
}

// watch starts the checks. SQLite keeps the write-ahead log for as long as the
// writer's connection is open.
func (f *files) watch(path string) error {
	db, dbErr := os.Stat(path)
	wal, walErr := os.Stat(path + walSuffix)
	if err := errors.Join(dbErr, walErr); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.path, f.db, f.wal = path, db, wal
	return nil
}

func (f *files) check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.compare()
}

func (f *files) compare() error {
	if f.db == nil {
		return nil
	}
	db, err := statSame(f.path, f.db)
	if err != nil {
		return err
	}
	// A copy over the file keeps its inode.
	if !f.writing && (db.Size() != f.db.Size() || !db.ModTime().Equal(f.db.ModTime())) {
		return errOverwritten
	}
	_, err = statSame(f.path+walSuffix, f.wal)
	return err
}

// checkReadable fails if reads could be wrong. Those of a deleted file are still right.
func (f *files) checkReadable() error {
	if err := f.check(); errors.Is(err, errOverwritten) {
		return err
	}
	return nil
}

// write runs something that may write to the files, and checks them before and after.
func (f *files) write(write func() error) error {
	f.mu.Lock()
	err := f.compare()
	f.writing = err == nil
	f.mu.Unlock()
	if err != nil {
		return err
	}
	err = write()
	f.mu.Lock()
	defer f.mu.Unlock()
	if db, err := statSame(f.path, f.db); err == nil {
		f.db = db
	}
	f.writing = false
	if err != nil {
		return err
	}
	return f.compare()
}

// statSame is [os.Stat] for a path that must still lead to the file that was opened.
func statSame(path string, opened fs.FileInfo) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	what := "was replaced"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		what = "was deleted or moved"
	case err != nil:
		what = fmt.Sprintf("has become unreachable (%v)", errors.Unwrap(err))
	case os.SameFile(info, opened):
		return info, nil
	}
	return nil, fmt.Errorf(`%w: %s %s while the daemon had it open: save what the daemon holds with "benchtail backup FILE" `+
		"before you stop it, then start it on an empty data folder with that file as %s", ErrGone, path, what, fileName)
}
