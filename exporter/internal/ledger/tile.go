package ledger

import (
	"encoding/binary"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// A tile holds one run's results for one bucket of 64 neighbouring tracks.
// Tiles are stored by bucket and then time, so a workload's history is one
// range of rows, while a new run only adds rows and rewrites none.
//
// Its bytes are two little-endian 64-bit masks, of the slots that have a value
// and of those that have a spread, then those values, then those spreads.
type tile []byte

const (
	bucketSize = 64
	tileHeader = 16
)

// Bucket numbers the tracks that are stored together: reading one costs much the same as reading all.
func (id TrackID) Bucket() int64 { return int64(id-1) / bucketSize }

func (id TrackID) slot() int { return int(id-1) % bucketSize }

func (t tile) masks() (values, spreads uint64) {
	return binary.LittleEndian.Uint64(t), binary.LittleEndian.Uint64(t[8:])
}

func (t tile) valid() bool {
	if len(t) < tileHeader {
		return false
	}
	values, spreads := t.masks()
	return len(t) == tileHeader+floatSize*(bits.OnesCount64(values)+bits.OnesCount64(spreads))
}

func (t tile) has(slot int) bool { return t != nil && binary.LittleEndian.Uint64(t)>>slot&1 == 1 }

// at returns a slot's figures, with NaN for those that it lacks.
func (t tile) at(slot int) (value, spread float64) {
	values, spreads := t.masks()
	bit := uint64(1) << slot
	value, spread = math.NaN(), math.NaN()
	if values&bit != 0 {
		value = floatAt(t[tileHeader:], bits.OnesCount64(values&(bit-1)))
	}
	if spreads&bit != 0 {
		spread = floatAt(t[tileHeader:], bits.OnesCount64(values)+bits.OnesCount64(spreads&(bit-1)))
	}
	return value, spread
}

// slots is a tile unpacked for editing. NaN marks what is absent.
type slots struct{ values, spreads [bucketSize]float64 }

func unpack(t tile) *slots {
	if t == nil {
		t = make(tile, tileHeader)
	}
	s := new(slots)
	for i := range bucketSize {
		s.values[i], s.spreads[i] = t.at(i)
	}
	return s
}

func (s *slots) pack() tile {
	t := make(tile, tileHeader, tileHeader+bucketSize*floatSize)
	for half, figures := range []*[bucketSize]float64{&s.values, &s.spreads} {
		var mask uint64
		for i, v := range figures {
			if !math.IsNaN(v) {
				mask |= 1 << i
				t = appendFloat(t, v)
			}
		}
		binary.LittleEndian.PutUint64(t[half*8:], mask)
	}
	return t
}

func (tx *DropTx) updateTiles(run *Run, withdrawn, added []Result) error {
	edited := map[int64]*slots{}
	for _, r := range slices.Concat(withdrawn, added) {
		bucket := r.Track.Bucket()
		if edited[bucket] == nil {
			t, err := tx.readTile(bucket, run)
			if err != nil {
				return err
			}
			edited[bucket] = unpack(t)
		}
	}
	for _, r := range withdrawn {
		s, i := edited[r.Track.Bucket()], r.Track.slot()
		s.values[i], s.spreads[i] = math.NaN(), math.NaN()
	}
	for _, r := range added {
		s, i := edited[r.Track.Bucket()], r.Track.slot()
		s.values[i] = r.Value
		if r.HasSpread {
			s.spreads[i] = r.Spread
		}
	}
	for _, bucket := range slices.Sorted(maps.Keys(edited)) {
		if err := tx.writeTile(bucket, run, edited[bucket].pack()); err != nil {
			return err
		}
	}
	return nil
}

func (tx *DropTx) readTile(bucket int64, run *Run) (tile, error) {
	if run.Results == 0 {
		return nil, nil
	}
	data, err := first(tx.ctx, tx.db, oneColumn[[]byte],
		`SELECT data FROM tiles WHERE bucket = ? AND time = ? AND run_id = ?`, bucket, run.Time, run.ID)
	if data != nil && !tile(data).valid() {
		return nil, errDamaged
	}
	return data, err
}

func (tx *DropTx) writeTile(bucket int64, run *Run, t tile) error {
	if len(t) == tileHeader {
		return tx.exec(`DELETE FROM tiles WHERE bucket = ? AND time = ? AND run_id = ?`, bucket, run.Time, run.ID)
	}
	return tx.exec(`INSERT OR REPLACE INTO tiles VALUES (?, ?, ?, ?)`, bucket, run.Time, run.ID, []byte(t))
}
