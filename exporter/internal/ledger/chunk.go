package ledger

import (
	"encoding/binary"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// A chunk holds one run's results for one bucket of 64 tracks with consecutive
// ids. Chunks are stored by bucket and then time, so a workload's history is one
// range of rows, while a new run only adds rows and rewrites none.
//
// Each track of the bucket has a slot. The encoding is two little-endian 64-bit
// masks, one of the slots that have a value and one of those that have a spread,
// followed by those values and then those spreads.
type chunk []byte

const (
	bucketSize  = 64
	chunkHeader = 16
)

// Bucket returns the number of the track's bucket. The tracks of a bucket are
// stored together, so reading one costs about as much as reading all.
func (id TrackID) Bucket() int64 { return int64(id-1) / bucketSize }

func (id TrackID) slot() int { return int(id-1) % bucketSize }

func (c chunk) masks() (values, spreads uint64) {
	return binary.LittleEndian.Uint64(c), binary.LittleEndian.Uint64(c[8:])
}

func (c chunk) valid() bool {
	if len(c) < chunkHeader {
		return false
	}
	values, spreads := c.masks()
	return len(c) == chunkHeader+floatSize*(bits.OnesCount64(values)+bits.OnesCount64(spreads))
}

func (c chunk) has(slot int) bool { return c != nil && binary.LittleEndian.Uint64(c)>>slot&1 == 1 }

// at returns a slot's value and spread, each NaN if it is absent.
func (c chunk) at(slot int) (value, spread float64) {
	values, spreads := c.masks()
	bit := uint64(1) << slot
	value, spread = math.NaN(), math.NaN()
	if values&bit != 0 {
		value = floatAt(c[chunkHeader:], bits.OnesCount64(values&(bit-1)))
	}
	if spreads&bit != 0 {
		spread = floatAt(c[chunkHeader:], bits.OnesCount64(values)+bits.OnesCount64(spreads&(bit-1)))
	}
	return value, spread
}

// slots is a chunk unpacked for editing. NaN marks what is absent.
type slots struct{ values, spreads [bucketSize]float64 }

func unpack(c chunk) *slots {
	if c == nil {
		c = make(chunk, chunkHeader)
	}
	s := new(slots)
	for i := range bucketSize {
		s.values[i], s.spreads[i] = c.at(i)
	}
	return s
}

func (s *slots) pack() chunk {
	c := make(chunk, chunkHeader, chunkHeader+bucketSize*floatSize)
	for half, values := range []*[bucketSize]float64{&s.values, &s.spreads} {
		var mask uint64
		for i, v := range values {
			if !math.IsNaN(v) {
				mask |= 1 << i
				c = appendFloat(c, v)
			}
		}
		binary.LittleEndian.PutUint64(c[half*8:], mask)
	}
	return c
}

func (tx *DropTx) updateChunks(run *Run, withdrawn, added []Result) error {
	edited := map[int64]*slots{}
	for _, r := range slices.Concat(withdrawn, added) {
		bucket := r.Track.Bucket()
		if edited[bucket] == nil {
			c, err := tx.readChunk(bucket, run)
			if err != nil {
				return err
			}
			edited[bucket] = unpack(c)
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
		if err := tx.writeChunk(bucket, run, edited[bucket].pack()); err != nil {
			return err
		}
	}
	return nil
}

func (tx *DropTx) readChunk(bucket int64, run *Run) (chunk, error) {
	if run.Results == 0 {
		return nil, nil
	}
	data, err := first(tx.ctx, tx.db, oneColumn[[]byte],
		`SELECT data FROM chunks WHERE bucket = ? AND time = ? AND run_id = ?`, bucket, run.Time, run.ID)
	if data != nil && !chunk(data).valid() {
		return nil, errDamaged
	}
	return data, err
}

func (tx *DropTx) writeChunk(bucket int64, run *Run, c chunk) error {
	if len(c) == chunkHeader {
		return tx.exec(`DELETE FROM chunks WHERE bucket = ? AND time = ? AND run_id = ?`, bucket, run.Time, run.ID)
	}
	return tx.exec(`INSERT OR REPLACE INTO chunks VALUES (?, ?, ?, ?)`, bucket, run.Time, run.ID, []byte(c))
}
