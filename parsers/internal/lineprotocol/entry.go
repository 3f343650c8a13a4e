package lineprotocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// An entry is what a point means.
type entry struct {
	labels          result.Labels
	time            time.Time
	group, workload string
	// hidesMeasurement is set if neither group nor workload is the measurement.
	hidesMeasurement bool
	phase            phase.Phase
	values           []value
	ignored          []string // fields that are neither numbers nor labels
}

type value struct {
	measure string
	unit    unit.Unit
	number  float64
}

// keys are the tags and string fields that have a meaning of their own.
type keys struct {
	run                                                   label.Set
	group, workload, phase, parent, measure, unit, better string
}

// add takes the pair if its key has a meaning, and reports whether it has.
func (k *keys) add(p pair) bool {
	switch strings.ToLower(p.key) {
	case "group":
		k.group = p.value
	case "workload":
		k.workload = p.value
	case "phase":
		k.phase = p.value
	case "parent_phase":
		k.parent = p.value
	case "measure":
		k.measure = p.value
	case "unit":
		k.unit = p.value
	case "better":
		k.better = p.value
	default:
		return k.run.Add(p.key, p.value)
	}
	return true
}

func newEntry(p *point) (e entry, err error) {
	if err := checkUnique(p); err != nil {
		return e, err
	}
	var k keys
	var parameters []pair
	for _, tag := range p.tags {
		if !k.add(tag) {
			parameters = append(parameters, tag)
		}
	}
	for _, field := range p.texts {
		if !k.add(field) {
			e.ignored = append(e.ignored, field.key)
		}
	}

	e.group, e.workload = k.group, p.measurement
	if k.workload != "" {
		e.group, e.workload, e.hidesMeasurement = cmp.Or(k.group, p.measurement), k.workload, k.group != ""
	}
	slices.SortFunc(parameters, func(a, b pair) int { return strings.Compare(a.key, b.key) })
	for _, tag := range parameters {
		e.workload += "/" + tag.key + "=" + tag.value
	}

	if e.labels, err = k.run.Labels(); err != nil {
		return e, err
	}
	if e.time, err = p.time(); err != nil {
		return e, err
	}
	if e.phase, err = k.resolvePhase(); err != nil {
		return e, err
	}
	e.values, err = k.values(p.numbers)
	return e, err
}

// checkUnique rejects a key that is given twice, since the last would silently win.
func checkUnique(p *point) error {
	names := make([]string, 0, 16)
	for _, pairs := range [][]pair{p.tags, p.texts} {
		for _, pair := range pairs {
			names = append(names, strings.ToLower(pair.key))
		}
	}
	if name, ok := duplicate(names); ok {
		return fmt.Errorf("the line gives %q twice", name)
	}
	return nil
}

// duplicate returns a name that is there twice. It sorts names.
func duplicate(names []string) (string, bool) {
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return names[i], true
		}
	}
	return "", false
}

func (k *keys) resolvePhase() (phase.Phase, error) {
	path := cmp.Or(k.phase, result.TotalPhase)
	if k.parent == "-" {
		return phase.Outside(path), nil
	}
	p, err := phase.Parse(path)
	if err == nil && k.parent != "" && k.parent != p.Parent {
		err = fmt.Errorf("parent_phase=%s is not the parent of phase=%s: write the whole path in phase, and leave parent_phase out", k.parent, path)
	}
	return p, err
}

func (k *keys) values(numbers []number) ([]value, error) {
	if len(numbers) == 0 {
		return nil, errors.New("the line has no field that is a number")
	}
	values := make([]value, len(numbers))
	names := make([]string, 0, 16)
	hasValue := false
	for i, n := range numbers {
		val := &values[i]
		val.number = n.value
		if strings.EqualFold(n.key, "value") {
			var err error
			if val.measure, val.unit, err = k.valueMeasure(); err != nil {
				return nil, err
			}
			hasValue = true
		} else if val.measure, val.unit = unit.Split(n.key); val.unit == unit.Unknown && isTime(n.key) {
			return nil, fmt.Errorf("field %q has no unit: name it %[1]s_ns, %[1]s_us, %[1]s_ms or %[1]s_seconds", n.key)
		}
		if isTime(val.measure) && val.unit.Base == result.Seconds {
			val.measure = strings.ToLower(val.measure)
		}
		names = append(names, val.measure)
	}
	if !hasValue && (k.measure != "" || k.unit != "") {
		return nil, errors.New(`the tags measure and unit describe the field "value", which the line does not have`)
	}
	if name, ok := duplicate(names); ok {
		return nil, fmt.Errorf("two fields of the line give the measure %q", name)
	}
	if k.better != "" && !unit.ApplyDirection(k.better, values, func(val *value) *unit.Unit { return &val.unit }) {
		return nil, fmt.Errorf("better=%s must be lower, higher or neither", k.better)
	}
	return values, nil
}

func isTime(measure string) bool {
	return strings.EqualFold(measure, result.Time) || strings.EqualFold(measure, result.CPUTime)
}

// valueMeasure returns what the tags say of the field "value".
func (k *keys) valueMeasure() (string, unit.Unit, error) {
	u, known := unit.Lookup(k.unit)
	if u == unit.ItemsPerSecond && k.measure != "" {
		u, known = heading.Unit(k.unit) // The measure's name will not show the scale of kops/s.
	}
	switch {
	case !known && isTime(k.measure):
		return "", u, fmt.Errorf("measure=%s needs a unit of time: add unit=ns, unit=us, unit=ms or unit=seconds", k.measure)
	case !known && k.measure != "" && k.unit != "":
		return k.measure + "_" + k.unit, unit.Unknown, nil
	case !known:
		return cmp.Or(k.measure, k.unit, "value"), unit.Unknown, nil
	case k.measure != "":
		return k.measure, u, nil
	default:
		measure, _ := unit.Split(k.unit)
		return measure, u, nil
	}
}
