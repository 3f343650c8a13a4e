package gbench

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	realTime       = "real_time"
	cpuTime        = "cpu_time"
	bytesPerSecond = "bytes_per_second"
	itemsPerSecond = "items_per_second"
)

// What can keep a benchmark from having a result.
const (
	failed  = "failed"
	skipped = "was skipped"
)

// A row is one repetition of a benchmark, or one statistic of them all.
type row struct {
	name        string // of the benchmark, without an aggregate's suffix
	hasRunName  bool
	described   bool // whether the row says if it is an aggregate, which old versions do not
	isAggregate bool
	aggregate   string // such as "median"
	ignored     bool   // whether it gives a complexity, or percentages
	rounded     bool   // whether its times have few decimals
	line        int    // 0 in JSON
	iterations  int
	repetitions int
	failure     string // failed or skipped
	message     string
	timeUnit    unit.Unit
	values      []value
}

// A value is a time or a counter.
type value struct {
	key    string
	number float64
}

// decode reads a row member by member, because any member that is
// not the library's own is a counter.
func (r *row) decode(dec *jsontext.Decoder) error {
	if open, err := dec.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '{' {
		return errors.New("a row must be an object")
	}
	r.timeUnit, r.values = unit.Nanoseconds, make([]value, 0, 2)
	key := make([]byte, 0, 64)
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		key = append(key[:0], jsondoc.Bytes(name)...) // The next read invalidates name.
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := r.set(key, value); err != nil {
			return err
		}
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	if !r.hasRunName && r.aggregate != "" {
		r.name = strings.TrimSuffix(r.name, "_"+r.aggregate)
	}
	// Old files do not mark the row that gives a complexity's error.
	r.ignored = r.ignored || len(r.values) == 1 && r.values[0].key == "rms"
	if r.name == "" {
		return errors.New("the row has no name")
	}
	return nil
}

func (r *row) set(key []byte, value jsontext.Value) error {
	switch string(key) {
	case realTime:
		return r.addValue(realTime, value)
	case cpuTime:
		return r.addValue(cpuTime, value)
	case "family_index", "per_family_instance_index", "repetition_index", "threads":
	case "iterations":
		if r.iterations == 0 {
			r.iterations, _ = strconv.Atoi(string(value)) // 0 is unknown.
		}
	case "repetitions":
		if r.repetitions == 0 {
			r.repetitions, _ = strconv.Atoi(string(value)) // 0 is unknown.
		}
	case "error_occurred":
		r.failIf(value, failed)
	case "skipped":
		r.failIf(value, skipped)
	default:
		if jsondoc.IsNumber(value) {
			return r.addValue(string(key), value)
		}
		if value.Kind() == '"' {
			return r.setText(key, jsondoc.Bytes(value))
		}
	}
	return nil
}

func (r *row) setText(key, text []byte) error {
	switch string(key) {
	case "name":
		if !r.hasRunName {
			r.name = string(text)
		}
	case "run_name":
		if r.hasRunName = true; r.name != string(text) {
			r.name = string(text)
		}
	case "run_type":
		r.isAggregate = r.isAggregate || string(text) == "aggregate"
		r.described = r.described || !r.isAggregate
	case "aggregate_name":
		r.aggregate, r.isAggregate, r.described = string(text), true, true
		r.ignored = r.ignored || r.aggregate == "BigO" || r.aggregate == "RMS"
	case "big_o":
		r.ignored = true
	case "error_message", "skip_message":
		r.message = string(text)
	case "time_unit":
		u, ok := unit.Lookup(string(text))
		if !ok || u.Base != result.Seconds {
			return fmt.Errorf("%q is not a unit of time", text)
		}
		r.timeUnit = u
	}
	return nil
}

func (r *row) failIf(value jsontext.Value, failure string) {
	if value.Kind() == 't' {
		r.failure = failure
	}
}

func (r *row) addValue(key string, raw jsontext.Value) error {
	v, err := jsondoc.Float(raw)
	r.values = append(r.values, value{key, v})
	return err
}

type rows []*row

// UnmarshalJSONFrom avoids the cost of reflection for each row, and rejects null.
func (rs *rows) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if open, err := dec.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '[' {
		return errors.New("the rows must be an array")
	}
	for dec.PeekKind() != ']' {
		r := new(row)
		if err := r.decode(dec); err != nil {
			return err
		}
		*rs = append(*rs, r)
	}
	_, err := dec.ReadToken()
	return err
}
