package codspeed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tinylib/msgp/msgp"

	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

const timestampsName = "ExecutionTimestamps.msgpack"

// A window is the time in which a benchmark was measured, and what it allocated.
type window struct {
	uri        string
	start, end uint64

	peak, total, count float64
}

type timestamps struct {
	URIs    []announcement `json:"uri_by_ts"`
	Markers []struct {
		SampleStart, SampleEnd *uint64
	} `json:"markers"`
}

// An announcement records which benchmark an integration ran, and when.
type announcement struct {
	time uint64
	uri  string
}

func (a *announcement) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var pair [2]jsontext.Value
	if err := json.UnmarshalDecode(dec, &pair); err != nil {
		return err
	}
	return cmp.Or(json.Unmarshal(pair[0], &a.time), json.Unmarshal(pair[1], &a.uri))
}

// readWindows returns the windows of src's benchmarks, in the order of time.
func readWindows(src *source.File) ([]window, error) {
	file, err := src.Beside(timestampsName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: the %s that names the benchmarks is not beside it", result.ErrIncomplete, timestampsName)
	} else if err != nil {
		return nil, err
	}
	windows, err := decodeWindows(file.Raw)
	if err != nil {
		return nil, source.InFile(file.Name, err)
	}
	return windows, nil
}

func decodeWindows(raw []byte) ([]window, error) {
	// The file is small, and msgp decodes into structs only by generated code.
	var asJSON bytes.Buffer
	if _, err := msgp.Skip(raw); err != nil {
		return nil, describe(err)
	}
	if _, err := msgp.UnmarshalAsJSON(&asJSON, raw); err != nil {
		return nil, describe(err)
	}
	var t timestamps
	if err := json.Unmarshal(asJSON.Bytes(), &t); err != nil {
		return nil, fmt.Errorf("not a list of benchmarks and markers: %w", err)
	}

	var windows []window
	var start *uint64
	for _, m := range t.Markers {
		if m.SampleStart != nil {
			start = m.SampleStart
		} else if m.SampleEnd != nil && start != nil {
			windows, start = append(windows, window{start: *start, end: *m.SampleEnd}), nil
		}
	}
	if len(windows) == 0 {
		return nil, errors.New("no benchmark has a SampleStart and a SampleEnd")
	}
	slices.SortFunc(windows, func(a, b window) int { return cmp.Compare(a.start, b.start) })
	slices.SortStableFunc(t.URIs, func(a, b announcement) int { return cmp.Compare(a.time, b.time) })

	for i, w := range windows {
		if w.end < w.start || i > 0 && w.start < windows[i-1].end {
			return nil, errors.New("the samples overlap in time, so allocations cannot be told apart")
		}
		// With as many names as samples, pair them in order: a name may come before its
		// sample or after.
		at := i
		if len(windows) != len(t.URIs) {
			at, _ = slices.BinarySearchFunc(t.URIs, w.start, func(a announcement, time uint64) int { return cmp.Compare(a.time, time) })
		}
		if at < len(t.URIs) {
			windows[i].uri = t.URIs[at].uri
		}
	}
	return windows, nil
}
