package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Stamp tells the versions of a file apart without reading it.
// The zero Stamp is that of a file that does not exist.
type Stamp struct {
	Size int64 `json:"size,omitempty"`
	// Modified is in Unix nanoseconds.
	Modified int64 `json:"modified,omitempty"`
	// Changed is the inode's change time, where there is one. It moves even
	// when a copy keeps both the size and the modification time.
	Changed int64 `json:"changed,omitempty"`
}

// A File is what was last seen at a path of the drop folder.
type File struct {
	Stamp Stamp `json:"stamp"`
	// Sidecars has the stamp of each file that reading it looked for.
	Sidecars map[string]Stamp `json:"sidecars,omitempty"`
	// Rejection says why it could not be read, and is empty if it could.
	Rejection string `json:"-"`
	// Accepted is about its last version that could be read.
	Accepted Accepted `json:"accepted,omitzero"`
}

// Accepted is how a version of a file was taken in.
type Accepted struct {
	Drop DropID `json:"drop"`
	// Content is the version's hash, and Modified its modification time.
	Content  []byte `json:"content"`
	Modified int64  `json:"modified"`
	// Sidecars are the stamps of those that it was read with.
	Sidecars map[string]Stamp `json:"sidecars,omitempty"`
	// Duplicate reports that Drop was there before this version was.
	Duplicate bool `json:"duplicate,omitempty"`
	// Claims are the labels that each source gave it, by the sidecar's path;
	// those of the file itself and its harness are under "".
	Claims map[string]result.Labels `json:"claims,omitempty"`
	// SidecarsFollow reports that its runner writes sidecars after results, and
	// AwaitsSidecars that this version's have not come yet.
	SidecarsFollow bool `json:"sidecars_follow,omitempty"`
	AwaitsSidecars bool `json:"awaits_sidecars,omitempty"`
}

// File returns what was last seen at path: the zero File if nothing was.
func (l *Ledger) File(ctx context.Context, path string) (File, error) {
	var state []byte
	f, err := first(ctx, l.readers, func(f *File) []any { return []any{&state, &f.Rejection} },
		`SELECT state, rejection FROM files WHERE path = ?`, path)
	if err != nil || state == nil {
		return f, err
	}
	err = json.Unmarshal(state, &f)
	return f, err
}

// PutFile records what is at path.
func (tx *Tx) PutFile(path string, f File) error {
	state, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)`, path, string(state), f.Rejection, toMillis(tx.now))
}

// A Rejection is a file in the drop folder that could not be read.
type Rejection struct {
	Path  string
	Cause string
	At    time.Time
}

// Rejections returns the rejected files, in order of path.
func (l *Ledger) Rejections(ctx context.Context) ([]Rejection, error) {
	return collect(ctx, l.readers, func(r *Rejection) []any { return []any{&r.Path, &r.Cause, fromMillis{&r.At}} },
		`SELECT path, rejection, seen_at FROM files WHERE rejection != '' ORDER BY path`)
}
