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

// A figure is a cell that holds a result.
type figure struct {
	column            *column
	workload, measure string
	unit              unit.Unit
	value             float64
}

func (r *reader) findHeadline() string {
	for _, stem := range slices.Insert(slices.Clone(headlines), 1, "") {
		if slices.ContainsFunc(r.figures, func(c *column) bool {
			return c.heading.Stem == stem && (c.heading.Unit.Base == result.Seconds || !c.heading.HasUnit())
		}) {
			return stem
		}
	}
	return result.Time
}

// read returns the figures of a row.
func (r *reader) read(row table.Row) ([]figure, error) {
	var figures []figure
	for _, c := range r.figures {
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
		f, err := r.describe(c, row, written)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(figures, func(g figure) bool { return g.workload == f.workload && g.measure == f.measure }); i >= 0 {
			return nil, fmt.Errorf("the columns %q and %q both give the measure %q: remove or rename one", figures[i].column.name, c.name, f.measure)
		}
		f.value = v
		figures = append(figures, f)
	}
	return figures, direct(figures, r.cell(row, betterRole))
}

// describe names a cell's figure. Its own unit, if any, is written.
func (r *reader) describe(c *column, row table.Row, written string) (figure, error) {
	h, named := c.heading, r.cell(row, measureRole)
	// A column of units or of measures is about the figures that do not speak for themselves.
	described := c.role == valueRole || r.single[valueRole] < 0 && (len(r.figures) == 1 || !h.HasUnit() && (isTime(h.Stem) || extreme.MatchString(h.Stem)))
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
			m = heading.Parse(named)
			r.measures[named] = m
		}
		if c.role != valueRole && h.Stem != r.headline && len(r.figures) > 1 {
			m.Stem += "_" + h.Stem
		}
		if h.Stem = m.Stem; !h.HasUnit() {
			h.Unit = m.Unit
		}
	}
	h, err := withUnit(h, written)
	if err != nil {
		return figure{}, fmt.Errorf("column %q: %w", c.name, err)
	}
	if !h.HasUnit() && isTime(h.Stem) {
		return figure{}, fmt.Errorf("%q has no unit: name it as in %s_ms or \"%[2]s (s)\", or add a column named unit", cmp.Or(named, c.name), h.Stem)
	}
	if named == "" && h.Stem == r.headline && h.Unit.Base == result.Seconds {
		h.Stem = result.Time
	}
	f := figure{column: c, workload: r.cell(row, workloadRole), measure: h.Measure(), unit: h.Unit}
	if f.workload == "" {
		if named == "" {
			h.Stem = cmp.Or(c.heading.Stem, h.Stem)
		}
		f.workload, f.measure = h.Alone()
	}
	return f, nil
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
		// A mean may be of anything, and a measure has one unit.
		return heading.Heading{Unit: u}, nil
	default:
		h.Unit = u
	}
	return h, nil
}

// direct applies a cell of the column better.
func direct(figures []figure, cell string) error {
	word, _, _ := strings.Cut(heading.Key(cell), "_") // As in "lower is better".
	if cell != "" && !unit.Direct(word, figures, func(f *figure) *unit.Unit { return &f.unit }) {
		return fmt.Errorf("better is %.40q, and must be lower, higher or neither", cell)
	}
	return nil
}
