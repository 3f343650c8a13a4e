package ledger

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// A Result is the value of one track in one run. Lists of results are always
// in order of track.
type Result struct {
	Track       TrackID
	Value       float64
	Spread      float64
	HasSpread   bool
	Repetitions []float64
}

// Point returns the result's value and spread as a Point with no run or time.
func (r Result) Point() Point {
	if !r.HasSpread {
		return Point{Value: r.Value, Spread: math.NaN()}
	}
	return Point{Value: r.Value, Spread: r.Spread}
}

func findResult(results []Result, track TrackID) (Result, bool) {
	i, found := slices.BinarySearchFunc(results, track, func(r Result, t TrackID) int { return cmp.Compare(r.Track, t) })
	if !found {
		return Result{}, false
	}
	return results[i], true
}

// without returns results, minus each one for which others has a result of the
// same track and same reports true.
func without(results, others []Result, same func(a, b Result) bool) []Result {
	if len(others) == 0 {
		return results
	}
	var rest []Result
	for _, r := range results {
		if other, found := findResult(others, r.Track); !found || !same(r, other) {
			rest = append(rest, r)
		}
	}
	return rest
}

func withoutTracks(results, others []Result) []Result {
	return without(results, others, func(Result, Result) bool { return true })
}

func withoutEqual(results, others []Result) []Result {
	return without(results, others, func(a, b Result) bool {
		return sameSeries(a, b) && slices.Equal(a.Repetitions, b.Repetitions)
	})
}

// sameSeries reports whether two results of a track look the same in a TSDB.
func sameSeries(a, b Result) bool {
	return a.Value == b.Value && a.HasSpread == b.HasSpread && a.Spread == b.Spread
}

// union joins two lists that share no track.
func union(a, b []Result) []Result {
	if len(a) == 0 {
		return b
	}
	return sortResults(slices.Concat(a, b))
}

func sortResults(results []Result) []Result {
	slices.SortFunc(results, func(a, b Result) int { return cmp.Compare(a.Track, b.Track) })
	return results
}

// encodeResults packs results for storage. Each starts with two varints: its track
// id minus the previous result's, and a header of twice its number of repetitions,
// plus 1 if it has a spread. Its value, its spread if any, and its repetitions
// follow as little-endian float64s.
func encodeResults(results []Result) []byte {
	data := make([]byte, 0, len(results)*10)
	var previous TrackID
	for _, r := range results {
		header := uint64(len(r.Repetitions)) << 1
		if r.HasSpread {
			header |= 1
		}
		data = binary.AppendUvarint(data, uint64(r.Track-previous))
		data = binary.AppendUvarint(data, header)
		data = appendFloat(data, r.Value)
		if r.HasSpread {
			data = appendFloat(data, r.Spread)
		}
		for _, v := range r.Repetitions {
			data = appendFloat(data, v)
		}
		previous = r.Track
	}
	return data
}

func decodeResults(data []byte) ([]Result, error) {
	results := make([]Result, 0, len(data)/10)
	var track TrackID
	for len(data) > 0 {
		gap, n := binary.Uvarint(data)
		if n <= 0 {
			return nil, errDamaged
		}
		header, m := binary.Uvarint(data[n:])
		floats := 1 + header&1 + header>>1
		if m <= 0 || floats > uint64(len(data)-n-m)/floatSize {
			return nil, errDamaged
		}
		data = data[n+m:]
		track += TrackID(gap)
		r := Result{Track: track, Value: floatAt(data, 0), HasSpread: header&1 == 1}
		if r.HasSpread {
			r.Spread = floatAt(data, 1)
		}
		for i := 1 + header&1; i < floats; i++ {
			r.Repetitions = append(r.Repetitions, floatAt(data, int(i)))
		}
		data = data[floats*floatSize:]
		results = append(results, r)
	}
	return results, nil
}

const floatSize = 8

func appendFloat(data []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
}

func floatAt(data []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(data[i*floatSize:]))
}
