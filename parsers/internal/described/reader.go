package described

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/history"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// A reader hands the records of one file to the builder.
type reader struct {
	*Description
	defaults record
	out      *builder.File
	runs     *history.Runs
	// seen is set if a track that comes again is another benchmark, and not a repetition.
	seen map[track]int
}

type track struct {
	run                             *builder.Run
	group, workload, phase, measure string
}

// blame names the description in an error, since the fault may as well lie there as in the file.
func (r *reader) blame(err error) error {
	if err == nil {
		return nil
	}
	located := result.Error{Line: r.out.Line, Err: err}
	if inner, ok := errors.AsType[*result.Error](err); ok {
		located = *inner
	}
	located.Err = fmt.Errorf("format %q: %w", r.Name, located.Err)
	return &located
}

func (r *reader) add(rec *record) error {
	if rec.warning != "" {
		r.out.Warnf("%s", rec.title(rec.warning))
	}
	if len(r.OK) > 0 && len(rec.values) > 0 && !slices.ContainsFunc(r.OK, func(ok string) bool { return strings.EqualFold(ok, rec.status) }) {
		rec.failure = fmt.Sprintf("left out, since its status is %.40q", rec.status)
	}
	switch {
	case rec.failure != "":
		r.out.WarnOfFailuref("%s", rec.title(rec.failure))
		return nil
	case len(rec.values) == 0:
		return nil
	case rec.workload == "":
		return errors.New("it has no workload")
	case rec.stdDev != nil && (len(rec.values) > 1 || len(rec.values[0].numbers) > 1):
		return errors.New("stddev needs exactly one number beside it")
	}
	labels, labelErr := rec.labels.Labels()
	at, phaseErr := phase.Parse(cmp.Or(rec.phase, result.TotalPhase))
	if err := cmp.Or(labelErr, phaseErr); err != nil {
		return err
	}
	labels.Machine = cmp.Or(labels.Machine, label.Machine(rec.host))
	t := track{run: r.runs.Of(labels, rec.time), group: rec.group, workload: rec.workload + naming.Params(rec.params), phase: at.Path}
	for _, v := range rec.values {
		name, u, err := r.measure(rec, v)
		if err != nil {
			return err
		}
		t.measure = name
		w, m := t.run.Workload(t.group, r.distinct(t)), r.out.Measure(name, u)
		if rec.stdDev == nil {
			for _, n := range v.numbers {
				w.Add(at, m, n)
			}
			continue
		}
		deviation := rec.stdDev.numbers[0]
		if written := rec.stdDev.unit; written != "" {
			own, _ := lookupUnit(written)
			if own.Base != u.Base {
				return fmt.Errorf("stddev is in %q, which is no unit of %s", written, name)
			}
			deviation = own.ToBase(deviation) / u.ToBase(1)
		}
		w.Set(at, m, builder.Summary{Value: v.numbers[0], StdDev: deviation, N: 2})
	}
	return nil
}

// distinct returns the workload's name, with a number if it is another benchmark's too.
func (r *reader) distinct(t track) string {
	if r.seen == nil {
		return t.workload
	}
	r.out.Memory.Take(200 + len(t.workload))
	if r.seen[t]++; r.seen[t] == 1 {
		return t.workload
	}
	r.out.Warnf("several benchmarks are named %q, and were numbered in their order", t.workload)
	return fmt.Sprintf("%s#%d", t.workload, r.seen[t])
}

// measure returns the name and the unit of a value. What the file says of the unit
// comes before what the description does, but must be of the same kind.
func (r *reader) measure(rec *record, v value) (name string, u unit.Unit, err error) {
	if name = v.field; name == valueField {
		name = rec.measure
	}
	declared := r.Measures[name]
	written := cmp.Or(v.unit, declared.Unit, rec.unit)
	if v.field == valueField {
		written = cmp.Or(v.unit, rec.unit, declared.Unit)
	}
	u, known := lookupUnit(written)
	if name == "" {
		name, _ = unit.Split(cmp.Or(written, valueField))
	} else if !known && written != "" && declared.Unit == "" && !isTime(name) {
		name += "_" + written // Another unit is then another track.
	}
	switch want, _ := lookupUnit(declared.Unit); {
	case written == "":
		return "", u, fmt.Errorf("%s has no unit: give one, or value if it has none", name)
	case isTime(name) && u.Base != result.Seconds:
		return "", u, fmt.Errorf("%s is in %.20q, which is no unit of time", name, written)
	case declared.Unit != "" && (u.Base != want.Base || !known):
		return "", u, fmt.Errorf("%s is in %.20q, which cannot be converted to %s", name, written, declared.Unit)
	}
	u.Better, err = direction(cmp.Or(declared.Better, rec.better), u.Better)
	return name, u, err
}

func isTime(measure string) bool { return measure == result.Time || measure == result.CPUTime }

// direction reads the word for a direction. With none, it returns the usual one.
func direction(word string, usual result.Direction) (result.Direction, error) {
	switch d := result.Direction(strings.ToLower(word)); d {
	case "":
		return usual, nil
	case result.Neither:
		return result.UnknownDirection, nil
	case result.Lower, result.Higher:
		return d, nil
	}
	return "", fmt.Errorf("better is %.20q, and must be lower, higher or neither", word)
}
