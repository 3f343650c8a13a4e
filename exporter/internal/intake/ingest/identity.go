package ingest

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// identify gives the drop its identity, which is equal for drops with equal bytes and labels.
//
// That hashes the bytes and then all runs, so it takes a whole reading. A drop that is
// read from a checkpoint gets another, which chains the runs first. A whole reading of a
// growing file works out both, and so finds a duplicate that was stored either way.
func (v *Version) identify() error {
	p, content := v.parsed, v.drop.Content.Hash
	whole := sha256.New()
	whole.Write(content[:])
	var chain, atCheckpoint ledger.Hash
	if v.from != nil {
		copy(chain[:], v.from.Chain)
	}
	var text []byte
	for n := range p.Runs {
		if n == p.closed {
			atCheckpoint = chain
		}
		var err error
		if text, err = p.appendRun(append(text[:0], chain[:]...), n); err != nil {
			return err
		}
		if whole.Write(text[len(chain):]); p.Grows {
			chain = sha256.Sum256(text)
		}
	}
	v.resumedIdentity = sha256.Sum256(slices.Concat(content[:], chain[:]))
	if v.drop.Identity = ledger.Hash(whole.Sum(nil)); v.from != nil {
		v.drop.Identity = v.resumedIdentity
	}
	return v.setCheckpoint(atCheckpoint)
}

// appendRun appends what identifies run n. It leaves out the folder, so that a copy is not
// counted again. It includes names and values, since some harnesses keep them in sidecars,
// but as they were before any rule renamed them.
func (p *Parsed) appendRun(text []byte, n int) ([]byte, error) {
	labels, err := json.Marshal(p.Runs[n].Labels)
	text = append(append(text, labels...), '\n')
	for i := range p.Runs[n].Samples {
		s := &p.Runs[n].Samples[i]
		key := cmp.Or(p.originalKeys[n][s.Key], s.Key)
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(s.Value))
		text = append(append(text, key.Group...), key.Workload...)
	}
	return text, err
}

// findDuplicate returns the live drop that has the same bytes and labels as v, or 0.
func (v *Version) findDuplicate(tx *ledger.DropTx) (ledger.DropID, error) {
	id, err := tx.FindDrop(v.drop.Identity)
	if id != 0 || err != nil || !v.parsed.Grows {
		return id, err
	}
	return tx.FindDrop(v.resumedIdentity)
}
