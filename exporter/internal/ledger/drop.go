package ledger

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Hash is a SHA-256 sum.
type Hash = [sha256.Size]byte

// A Content is a file's bytes, hashed and compressed. That is most of the cost of
// storing a file, so it is done outside the transaction.
type Content struct {
	Hash       Hash
	Size       int
	compressed []byte
	appended   bool // compressed has only what follows the stored bytes
}

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true))
	if err != nil {
		panic(err) // The options are constants.
	}
	return encoder
})

// NewContent prepares data for storing.
func NewContent(data []byte) Content {
	c, _ := Compress(data, 0, func(int) error { return nil }) // Only reserve can fail.
	return c
}

// Compress is [NewContent] for data of any size: it tells reserve of the memory that
// storing takes, and stops at its error. If stored is not 0, the ledger has that many
// of the bytes already, and the Content is only fit for [DropTx.ExtendDrop].
func Compress(data []byte, stored int, reserve func(bytes int) error) (Content, error) {
	// Frames that follow each other decompress as one.
	const frameBytes = 4 << 20
	var frames [][]byte
	for rest := data[stored:]; len(rest) > 0 || frames == nil; rest = rest[min(len(rest), frameBytes):] {
		frame := compressor().EncodeAll(rest[:min(len(rest), frameBytes)], nil)
		if err := reserve(3 * len(frame)); err != nil { // SQLite makes copies.
			return Content{}, err
		}
		frames = append(frames, frame)
	}
	return Content{Hash: sha256.Sum256(data), Size: len(data), compressed: slices.Concat(frames...), appended: stored > 0}, nil
}

// A DropID identifies a drop. 0 means none.
type DropID int64

// A Drop is one version of a file, with its sidecars.
type Drop struct {
	ID      DropID
	Path    string
	Format  string
	Content Content
	// Identity is equal for drops that are duplicates of each other.
	Identity Hash
	// Previous is the drop that the file held before this one.
	Previous DropID

	// The fields below are stored, but LiveDrop does not load them.

	Sidecars map[string]Content // by path
	// Given are the labels that came with an upload.
	Given    result.Labels
	Shard    string
	Warnings []string
	Problems Problems
	Source   Source
}

// Problems are the reasons why a drop may lack some results, as in [result.File].
type Problems struct{ CutShort, Failed bool }

// A Source records where a drop's file came from, so that it can be parsed again.
type Source struct {
	Name     string   `json:"name"`
	DropPath string   `json:"drop_path"`
	Archives []string `json:"archives,omitempty"`
	// Upload is the id of the upload that it came in.
	Upload string `json:"upload,omitempty"`
	// Header is put before the drop's bytes to parse them, if they are a later segment of a file.
	Header []byte `json:"read_below,omitempty"`
	// BadLines reports that some of its lines were left out.
	BadLines bool `json:"bad_lines,omitempty"`
}

// LiveDrop returns a drop, or nil if it does not exist or has been replaced.
func (tx *DropTx) LiveDrop(id DropID) (*Drop, error) {
	var content, identity []byte
	d, err := first(tx.ctx, tx.db, func(d *Drop) []any {
		return []any{&d.ID, &d.Path, &d.Format, &content, &d.Content.Size, &identity, &d.Previous}
	}, `SELECT id, path, format, content, size, identity, previous FROM drops WHERE id = ? AND replaced_by = 0`, id)
	if d.ID == 0 {
		return nil, err
	}
	copy(d.Content.Hash[:], content)
	copy(d.Identity[:], identity)
	return &d, nil
}

// FindDrop returns the live drop with the given identity, or 0.
func (tx *DropTx) FindDrop(identity Hash) (DropID, error) {
	return first(tx.ctx, tx.db, oneColumn[DropID], `SELECT id FROM drops WHERE identity = ? AND replaced_by = 0 LIMIT 1`, identity[:])
}

// AddDrop stores d, and sets its ID.
func (tx *DropTx) AddDrop(d *Drop) error {
	id, err := tx.insert(`INSERT INTO drops VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, 0, 0, ?, ?)`, d.Path, d.Format, d.Content.Hash[:],
		d.Content.Size, d.Identity[:], toJSON{d.Given}, d.Shard, strings.Join(d.Warnings, "\n"), d.Previous, toMillis(tx.now), toJSON{d.Source},
		d.Problems.CutShort, d.Problems.Failed)
	if err != nil {
		return err
	}
	d.ID = DropID(id)
	return tx.storeFiles(d)
}

// MoveDrop records that a drop's file is now at path.
func (tx *DropTx) MoveDrop(id DropID, path string) error {
	return tx.exec(`UPDATE drops SET path = ? WHERE id = ?`, path, id)
}

// HasContent reports whether a drop's bytes are stored, which they are until it expires.
func (tx *DropTx) HasContent(d *Drop) (bool, error) {
	return first(tx.ctx, tx.db, oneColumn[bool], `SELECT true FROM contents WHERE hash = ?`, d.Content.Hash[:])
}

// ExtendDrop replaces shorter with d after an append: d's bytes begin with those
// of shorter, and d takes over its ID.
func (tx *DropTx) ExtendDrop(shorter, d *Drop) error {
	d.ID, d.Previous = shorter.ID, shorter.Previous
	if d.Content.appended {
		if err := tx.exec(`INSERT OR IGNORE INTO contents SELECT ?, CAST(data || ? AS BLOB) FROM contents WHERE hash = ?`,
			d.Content.Hash[:], d.Content.compressed, shorter.Content.Hash[:]); err != nil {
			return err
		}
	}
	if err := tx.discardFiles(d.ID); err != nil {
		return err
	}
	if err := tx.exec(`UPDATE drops SET path = ?, content = ?, size = ?, source = ?, expired = 0 WHERE id = ?`,
		d.Path, d.Content.Hash[:], d.Content.Size, toJSON{d.Source}, d.ID); err != nil {
		return err
	}
	if err := tx.PutParseOutcome(d); err != nil {
		return err
	}
	return tx.storeFiles(d)
}

// PutParseOutcome stores what parsing found besides results: a drop's format,
// identity, shard, warnings and problems.
func (tx *DropTx) PutParseOutcome(d *Drop) error {
	if err := tx.journalWarnings(d.ID, strings.Join(d.Warnings, "\n")); err != nil {
		return err
	}
	return tx.exec(`UPDATE drops SET (format, identity, shard, warnings, cut_short, failed) = (?1, ?2, ?3, ?4, ?5, ?6)
		WHERE id = ?7 AND (format, identity, shard, warnings, cut_short, failed) != (?1, ?2, ?3, ?4, ?5, ?6)`,
		d.Format, d.Identity[:], d.Shard, strings.Join(d.Warnings, "\n"), d.Problems.CutShort, d.Problems.Failed, d.ID)
}

// discardFiles deletes the bytes of a drop and its sidecars, unless other drops share them.
func (tx *DropTx) discardFiles(id DropID) error {
	if err := tx.exec(`DELETE FROM contents
		WHERE hash IN (SELECT content FROM drops WHERE id = ?1 UNION SELECT content FROM sidecars WHERE drop_id = ?1)
		AND NOT EXISTS (SELECT 1 FROM drops WHERE content = hash AND id != ?1 AND NOT expired)
		AND NOT EXISTS (SELECT 1 FROM sidecars WHERE content = hash AND drop_id != ?1)`, id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM sidecars WHERE drop_id = ?`, id)
}

func (tx *DropTx) storeFiles(d *Drop) error {
	const store = `INSERT OR IGNORE INTO contents VALUES (?, ?)`
	for path, c := range d.Sidecars {
		if err := tx.exec(store, c.Hash[:], c.compressed); err != nil {
			return err
		}
		if err := tx.exec(`INSERT OR REPLACE INTO sidecars VALUES (?, ?, ?)`, d.ID, path, c.Hash[:]); err != nil {
			return err
		}
	}
	return tx.exec(store, d.Content.Hash[:], d.Content.compressed)
}

// MarkReplaced records that drop id has been replaced by another, or undone if by
// is id itself. Its bytes are kept, but no longer count as a duplicate if they
// arrive again.
func (tx *DropTx) MarkReplaced(id, by DropID) error {
	warnings, err := first(tx.ctx, tx.db, oneColumn[string], `SELECT warnings FROM drops WHERE id = ? AND id != ?`, by, id)
	if err != nil {
		return err
	}
	if err := tx.journalWarnings(id, warnings); err != nil {
		return err
	}
	return tx.exec(`UPDATE drops SET replaced_by = ? WHERE id = ?`, by, id)
}

// Undo reverses a drop: its results are withdrawn, and those that it replaced are live again.
func (tx *DropTx) Undo(d *Drop) error {
	parts, err := tx.Parts(d.ID)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if err := tx.revert(part, d.ID); err != nil {
			return err
		}
	}
	if err := tx.exec(`UPDATE drops SET replaced_by = 0 WHERE id = ? AND replaced_by = ?`, d.Previous, d.ID); err != nil {
		return err
	}
	return tx.MarkReplaced(d.ID, d.ID)
}
