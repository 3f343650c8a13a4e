package ingest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const maxCrashes = 3

var errCrashes = fmt.Errorf("it is passed over, since the daemon crashed or was killed %d times running while it read it: "+
	"change or touch the file to have it read again", maxCrashes)

// markers are small files that say which drops are being read. One that is there at a
// start was left by a crash. They need not survive a power cut, which is no file's fault.
type markers struct {
	dir string // empty if none are kept
	log *slog.Logger

	mu      sync.Mutex
	left    map[string]marker // by crashes, for each file
	reading map[string]bool
	stopped bool
}

type marker struct {
	Name  string       `json:"name"`
	Stamp ledger.Stamp `json:"stamp"`
	// Crashes includes the one that it takes for the marker to be found.
	Crashes int `json:"crashes"`
}

// UseDataFolder has in keep its temporary files in dir, and remember there which files
// it was reading in a crash. It must be called before any file is read.
func (in *Ingester) UseDataFolder(dir string) error {
	m := &in.markers
	in.dataDir, m.dir, m.left, m.reading = dir, filepath.Join(dir, "reading"), map[string]marker{}, map[string]bool{}
	if err := os.MkdirAll(m.dir, 0o750); err != nil {
		return err
	}
	entries, err := os.ReadDir(m.dir)
	for _, entry := range entries {
		var found marker
		name := filepath.Join(m.dir, entry.Name())
		if text, err := os.ReadFile(name); errors.Join(err, json.Unmarshal(text, &found)) != nil {
			_ = os.Remove(name) // The crash came before it was written, and so before the file was read.
		} else {
			m.left[entry.Name()] = found
		}
	}
	return err
}

// Stop records that the daemon is stopping in good order, so that the files that are
// still being read are not suspected of a crash.
func (in *Ingester) Stop() {
	m := &in.markers
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopped = true
	for id := range m.reading {
		m.remove(id)
	}
}

func markerID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}

// crashes returns in how many crashes running this version of a file was being read.
func (m *markers) crashes(name string, stamp ledger.Stamp) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if left := m.left[markerID(name)]; left.Stamp == stamp {
		return left.Crashes
	}
	return 0
}

// begin marks a file as being read, until end is called.
func (m *markers) begin(next marker) (end func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dir == "" || m.stopped {
		return func() {}
	}
	id := markerID(next.Name)
	m.reading[id] = true
	text, err := json.Marshal(next)
	if err = errors.Join(err, os.WriteFile(filepath.Join(m.dir, id), text, 0o600)); err != nil {
		m.log.Debug("Cannot note that a file is being read", "file", next.Name, "err", err)
	}
	return sync.OnceFunc(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.remove(id)
	})
}

// forgetGone removes the markers of files that no longer exist.
func (m *markers) forgetGone(exists func(name string) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, left := range m.left {
		if !exists(left.Name) {
			m.remove(id)
		}
	}
}

func (m *markers) remove(id string) {
	delete(m.left, id)
	delete(m.reading, id)
	_ = os.Remove(filepath.Join(m.dir, id)) // At worst, it counts as one crash.
}
