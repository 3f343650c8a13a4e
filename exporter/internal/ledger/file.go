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
	// Changed is the inode's change time (ctime). It changes even when a copy keeps
	// both the size and the modification time. Like Inode, it is 0 where unknown.
	Changed int64 `json:"changed,omitempty"`
	Inode   int64 `json:"inode,omitempty"`
}

// A File is what was last seen at a path of the drop folder.
type File struct {
	Stamp Stamp `json:"stamp"`
	// Sidecars has the stamp of each sidecar that was looked for when the file was read.
	Sidecars map[string]Stamp `json:"sidecars,omitempty"`
	// Rejection says why it could not be read, and is empty if it could.
	Rejection string `json:"-"`
	// Stray reports that it is plainly no result file, so that its Rejection is no fault.
	Stray bool `json:"stray,omitempty"`
	// Accepted describes the last version that could be read.
	Accepted Accepted `json:"accepted,omitzero"`
}

// Accepted records how a version of a file was stored, so that the next version
// can be compared with it. It is stored as JSON, so its keys must not change.
type Accepted struct {
	Drop  DropID `json:"drop"`
	Stamp Stamp  `json:"stamp"`
	// Hash covers the Size bytes that were read. Drop holds only those from Offset on.
	// The bytes before Offset were written under another sidecar, and Header replaces
	// them for parsing.
	Hash   []byte `json:"hash"`
	Size   int    `json:"size"`
	Offset int    `json:"offset,omitempty"`
	Header []byte `json:"read_below,omitempty"`
	// Checkpoint says from where on the next version can be read, if it only has more lines.
	Checkpoint json.RawMessage `json:"checkpoint,omitempty"`
	// SourceLabels are the labels that each sidecar gave it, by the sidecar's path.
	// Those from the file itself and its harness are under "".
	SourceLabels map[string]result.Labels `json:"claims,omitempty"`
	// Commit and RunKey are its final labels, after all sources were merged.
	Commit string `json:"commit,omitempty"`
	RunKey string `json:"run,omitempty"`
	// Duplicate reports that this version is a duplicate of Drop, which was stored earlier.
	Duplicate bool `json:"repeat,omitempty"`
	// AwaitsSidecar reports that it was read with the sidecar of earlier results, so
	// its own is probably still to come.
	AwaitsSidecar bool `json:"awaits_sidecar,omitempty"`
	// LabelsFrozen reports that its sidecar now describes later results, so the file
	// keeps its labels until it is written again.
	LabelsFrozen bool `json:"outlived,omitempty"`
}

// File returns what was last seen at path: the zero File if nothing was.
func (l Drops) File(ctx context.Context, path string) (File, error) {
	return first(ctx, l.readers, fileColumns, `SELECT state, rejection FROM files WHERE path = ?`, path)
}

// FileWithInode returns the file that was last accepted with the given inode.
func (l Drops) FileWithInode(ctx context.Context, inode int64) (File, error) {
	return first(ctx, l.readers, fileColumns,
		`SELECT state, rejection FROM files WHERE inode = ? AND inode != 0 ORDER BY seen_at DESC LIMIT 1`, inode)
}

func fileColumns(f *File) []any { return []any{fromJSON{f}, &f.Rejection} }

// PutFile records what is at path.
func (tx *DropTx) PutFile(path string, f File) error {
	return tx.exec(`INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)`,
		path, toJSON{f}, f.Accepted.Stamp.Inode, f.Rejection, toMillis(tx.now))
}

// A SidecarUse records the version of a sidecar that last labelled results.
type SidecarUse struct {
	Modified int64
	// Followed reports that the sidecar was written after those results.
	Followed bool
}

// SidecarUse returns the last use of the sidecar at path.
func (tx *DropTx) SidecarUse(path string) (SidecarUse, error) {
	return first(tx.ctx, tx.db, func(u *SidecarUse) []any { return []any{&u.Modified, &u.Followed} },
		`SELECT modified, followed FROM sidecar_uses WHERE path = ?`, path)
}

// PutSidecarUse records a use of the sidecar at path.
func (tx *DropTx) PutSidecarUse(path string, u SidecarUse) error {
	return tx.exec(`INSERT OR REPLACE INTO sidecar_uses VALUES (?, ?, ?)`, path, u.Modified, u.Followed)
}

// A Rejection is a file in the drop folder that could not be read.
type Rejection struct {
	Path  string
	Cause string
	At    time.Time
}

// Rejections returns the rejected files, in order of path. Stray files are not among them.
func (l Results) Rejections(ctx context.Context) ([]Rejection, error) { return l.unread(ctx, false) }

// StrayFiles returns the files in the drop folder that are plainly no results, such
// as a README, in order of path.
func (l Results) StrayFiles(ctx context.Context) ([]Rejection, error) { return l.unread(ctx, true) }

func (l Results) unread(ctx context.Context, stray bool) ([]Rejection, error) {
	return collect(ctx, l.readers, func(r *Rejection) []any { return []any{&r.Path, &r.Cause, fromMillis{&r.At}} },
		`SELECT path, rejection, seen_at FROM files WHERE rejection != '' AND (state ->> 'stray' IS NOT NULL) = ? ORDER BY path`, stray)
}
