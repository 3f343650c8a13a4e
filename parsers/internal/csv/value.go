package csv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// A value is a cell that holds a result.
type value struct {
	column            *column
	workload, measure string
	unit              unit.Unit
	number            float64
}

func (r *reader) findTimeStem() string {
	for _, stem := range slices.Insert(slices.Clone(timeStems), 1, "") {
		if slices.ContainsFunc(r.values, func(c *column) bool {
			return c.heading.Stem == stem && (c.heading.Unit.Base == result.Seconds || !c.heading.HasUnit())
		}) {
			return stem
		}
	}
	return result.Time
}

// read returns the values of a row.
func (r *reader) read(row table.Row) ([]value, error) {
	var values []value
	for _, c := range r.values {
		cell := row.Cell(c.index)
		if cell == "" {
			continue
		}
		v, written, err := quantity(row, c.index)
		if errors.Is(err, table.ErrNotNumber) && !strings.ContainsAny(cell, "0123456789") || missing.MatchString(cell) {
			r.out.Warnf("left out %s of %s, which is %.40q", c.name, cmp.Or(r.cell(row, workloadRole), "a row"), cell)
			continue
		} else if err != nil {
			return nil, err
		}
		if err := r.checkClock(c, cell); err != nil {
			return nil, err
		}
		val, err := r.describe(c, row, written)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(values, func(g value) bool { return g.workload == val.workload && g.measure == val.measure }); i >= 0 {
			return nil, unsuref("the columns %q and %q both give the measure %q: remove or rename one", values[i].column.name, c.name, val.measure)
		}
		val.number = v
		values = append(values, val)
	}
	err := applyDirection(values, r.cell(row, betterRole))
	for i, val := range values {
		if val.unit.Base == result.UnknownUnit {
			values[i].unit = r.impliedUnit(val)
		}
	}
	return values, err
}

// impliedUnit returns the unit of a value that has none written.
func (r *reader) impliedUnit(val value) unit.Unit {
	u, seen := r.implied[val.measure]
	if !seen {
		if u = unit.Unknown; knownRate.MatchString(val.measure) {
			u = unit.ItemsPerSecond
		} else if timeLast.MatchString(val.measure) {
			r.out.Warnf("%q has no unit, so it is not judged as a time: name it as in %s_ms", val.measure, val.measure)
		}
		r.out.Memory.Take(100 + len(val.measure))
		r.implied[val.measure] = u
	}
	u.Better = cmp.Or(val.unit.Better, u.Better)
	return u
}

// checkClock looks for a time of day in a column whose heading does not say that it
// holds durations. A stopwatch seldom shows hours with two digits, and a clock often.
func (r *reader) checkClock(c *column, cell string) error {
	if !strings.Contains(cell, ":") || c.heading.HasUnit() || duration.MatchString(c.key) || !clock.MatchString(cell) {
		return nil
	}
	if strings.Count(cell, ":") == 2 && cell[2] == ':' {
		return unsuref("%q in the column %q may be a time of day: call the column elapsed if it is a duration, and else add a date", cell, c.name)
	}
	if !strings.Contains(cell, ".") {
		r.out.Warnf("the column %q was read as durations, not as times of day: call it elapsed to say so", c.name)
	}
	return nil
}

// describe returns the workload, measure and unit of a cell. written is the unit in
// the cell itself, if any.
func (r *reader) describe(c *column, row table.Row, written string) (value, error) {
	h, named := c.heading, r.cell(row, measureRole)
	// The unit and measure columns apply only to values whose heading does not give those.
	described := c.role == valueRole || r.single[valueRole] < 0 && (len(r.values) == 1 || !h.HasUnit() && (isTime(h.Stem) || extreme.MatchString(h.Stem)))
	switch {
	case c.role == valueRole:
		h.Stem = ""
	case !described:
		named = ""
	}
	if described {
		written = cmp.Or(written, r.cell(row, unitRole))
	}
	if named != "" {
		m, seen := r.measures[named]
		if !seen {
			r.out.Memory.Take(200 + 2*len(named))
			named = strings.Clone(named)
			m = heading.Parse(named)
			r.measures[named] = m
		}
		if c.role != valueRole && h.Stem != r.timeStem && len(r.values) > 1 {
			m.Stem += "_" + h.Stem
		}
		if h.Stem = m.Stem; !h.HasUnit() {
			h.Unit = m.Unit
		}
	}
	h, err := withUnit(h, written)
	if err != nil {
		return value{}, fmt.Errorf("column %q: %w", c.name, err)
	}
	if !h.HasUnit() && isTime(h.Stem) {
		return value{}, unsuref("%q has no unit: name it as in %s_ms or \"%[2]s (s)\", or add a column named unit", cmp.Or(named, c.name), h.Stem)
	}
	if named == "" && h.Stem == r.timeStem && h.Unit.Base == result.Seconds {
		h.Stem = result.Time
	}
	val := value{column: c, workload: r.cell(row, workloadRole), measure: h.Measure(), unit: h.Unit}
	if val.workload == "" {
		if named == "" {
			h.Stem = cmp.Or(c.heading.Stem, h.Stem)
		}
		val.workload, val.measure = h.Alone()
	}
	return val, nil
}

// withUnit applies a unit that is written apart from the heading.
func withUnit(h heading.Heading, written string) (heading.Heading, error) {
	u, known := heading.Unit(written)
	switch {
	case written == "":
	case h.HasUnit() && u.Base != h.Unit.Base:
		return h, fmt.Errorf("%q is not a unit of %s", written, h.Unit.Base)
	case !known && (h.Stem == result.Time || h.Stem == result.CPUTime):
		return h, fmt.Errorf("%q is not a unit of time: write ns, us, ms or s", written)
	case !known:
		h.Stem = strings.TrimPrefix(h.Stem+"_"+written, "_")
	case u.Base != result.Seconds && isTime(h.Stem):
		// A heading such as "mean" may be of any quantity. A measure has one unit, so
		// the unit names it.
		return heading.Heading{Unit: u}, nil
	default:
		h.Unit = u
	}
	return h, nil
}

// applyDirection applies a cell of the column better.
func applyDirection(values []value, cell string) error {
	word, _, _ := strings.Cut(heading.Key(cell), "_") // As in "lower is better".
	if cell != "" && !unit.ApplyDirection(word, values, func(val *value) *unit.Unit { return &val.unit }) {
		return fmt.Errorf("better is %.40q, and must be lower, higher or neither", cell)
	}
	return nil
}
