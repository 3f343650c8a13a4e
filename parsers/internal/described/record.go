package described

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/label"
)

const (
	valueField  = "value"
	stdDevField = "stddev"
	paramPrefix = "param_"
)

// A record is what one result of a jq expression, one line or one row says.
type record struct {
	group, workload, phase   string
	measure, unit, better    string
	status, warning, failure string
	host                     string
	time                     time.Time
	labels                   label.Set
	params                   map[string]string
	values                   []value
	stdDev                   *value
}

// A value is the numbers of one field. Several are repetitions.
type value struct {
	field   string
	numbers []float64
	// unit is what was written after the number, if anything was.
	unit string
}

func (r *record) textField(name string) *string {
	switch name {
	case "group":
		return &r.group
	case "workload":
		return &r.workload
	case "phase":
		return &r.phase
	case "measure":
		return &r.measure
	case "unit":
		return &r.unit
	case "better":
		return &r.better
	case "status":
		return &r.status
	case "warning":
		return &r.warning
	case "failure":
		return &r.failure
	case "host":
		return &r.host
	}
	return nil
}

// isText reports whether [record.set] takes a field.
func isText(name string) bool {
	return new(record).textField(name) != nil || name == "timestamp" || label.IsKey(name) || strings.HasPrefix(name, paramPrefix)
}

func unknownField(name string) error {
	return fmt.Errorf("the field %.40q has no meaning: list it under measures, or call it %s%.40[1]s", name, paramPrefix)
}

// set gives the record a field that is not a number. Empty text changes nothing.
func (r *record) set(name, text string) (err error) {
	if !isText(name) {
		return unknownField(name)
	}
	switch text = strings.TrimSpace(text); {
	case text == "":
	case r.textField(name) != nil:
		*r.textField(name) = text
	case strings.HasPrefix(name, paramPrefix):
		// Records are copies of one another, and so share the map.
		params := map[string]string{}
		maps.Copy(params, r.params)
		params[name[len(paramPrefix):]], r.params = text, params
	case name == "timestamp":
		r.time, err = parseTime(text)
	case label.SameKey(name, "commit_time"):
		var t time.Time
		t, err = parseTime(text)
		r.labels.Add(name, t.Format(time.RFC3339Nano))
	default:
		r.labels.Add(name, text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// setNumbers gives the record a field that holds numbers.
func (r *record) setNumbers(v value) {
	switch {
	case len(v.numbers) == 0:
	case v.field == stdDevField:
		r.stdDev = &v
	default:
		r.values = append(r.values, v)
	}
}

// title names the record in a warning.
func (r *record) title(text string) string {
	if name := cmp.Or(r.workload, r.group); name != "" {
		return name + ": " + text
	}
	return text
}

// parseTime reads a date, or a Unix time between 1990 and 2200 whose size tells its unit.
func parseTime(text string) (time.Time, error) {
	const earliest, latest = 631152000, 7258118400
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		for perSecond := 1.0; perSecond <= 1e9; perSecond *= 1e3 {
			if seconds := n / perSecond; earliest <= seconds && seconds < latest {
				return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), nil
			}
		}
	}
	return label.Time(text)
}
