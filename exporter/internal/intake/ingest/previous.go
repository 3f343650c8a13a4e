package ingest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"path"
	"regexp"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// rotationSuffix is what log rotation adds to the name of a copy.
var rotationSuffix = regexp.MustCompile(`(\.\d{1,2}|-\d{8,})$`)

// findPrevious finds the stored version that v follows: the one at its own path,
// unless v has been moved or rotated from another.
func (in *Ingester) findPrevious(ctx context.Context, v *Version) error {
	v.previous = v.recorded.Accepted
	if v.continues = v.beginsWith(v.previous); v.continues || v.upload != "" {
		return nil
	}
	moved, err := in.ledger.FileWithInode(ctx, v.file.Stamp.Inode)
	if err != nil {
		return err
	}
	// Equal bytes and inode do not prove a move: inodes are reused, and exact counters
	// give the same bytes again. So it also takes growth, or an equal and plausible time.
	was := moved.Accepted
	sameFile := was.Stamp.Modified == v.file.Stamp.Modified && was.Stamp.Modified > earliestRun.UnixNano()
	for _, original := range v.formerNames() {
		if file, err := in.ledger.File(ctx, original); err != nil {
			return err
		} else if !sameFile && v.beginsWith(file.Accepted) {
			was, sameFile = file.Accepted, true
		}
	}
	if (sameFile || was.Size < len(v.content)) && v.beginsWith(was) {
		v.previous, v.moved, v.continues = was, true, true
	}
	return nil
}

// formerNames returns the names that v may have had before it was compressed or rotated.
func (v *Version) formerNames() (names []string) {
	name := v.input.unpacked(v.input.Name)
	if path.Dir(v.input.Name) == name+".gz" && v.previous.Drop == 0 {
		names = append(names, name)
	}
	if original := rotationSuffix.ReplaceAllString(name, ""); original != name {
		names = append(names, original)
	}
	return names
}

func (v *Version) beginsWith(a ledger.Accepted) bool {
	if a.Drop == 0 || a.Size > len(v.content) {
		return false
	}
	hash := sha256.Sum256(v.content[:a.Size])
	return bytes.Equal(hash[:], a.Hash)
}

// startsWithDrop reports whether v's segment begins with the bytes of a drop.
func (v *Version) startsWithDrop(d *ledger.Drop) bool {
	if v.continues && v.offset == 0 && bytes.Equal(d.Content.Hash[:], v.previous.Hash) {
		return true // They have been hashed already.
	}
	end := v.offset + d.Content.Size
	return end <= len(v.content) && sha256.Sum256(v.content[v.offset:end]) == d.Content.Hash
}

// appended reports whether v is the previous version with more at its end.
func (v *Version) appended() bool { return v.continues && len(v.content) > v.previous.Size }

// untouched reports whether v is the previous version, not written again.
func (v *Version) untouched() bool {
	return v.continues && !v.appended() && (v.moved || v.previous.Stamp.Modified == v.file.Stamp.Modified)
}

// sidecarChanged reports whether a benchtail.json has changed or dropped a label
// that it gave the previous version.
func (v *Version) sidecarChanged(parsed *Parsed) bool {
	for sidecar, given := range v.previous.SourceLabels {
		if sidecar != "" && labeling.Contradicts(given, parsed.sourceLabels[sidecar]) {
			return true
		}
	}
	return false
}
