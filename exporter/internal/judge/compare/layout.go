package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

// A table holds the cells that both the text and the Markdown output are made from.
type table struct {
	columns []column
	rows    [][]string
}

type column struct {
	title string
	// names marks a column whose text comes from result files, and so must be escaped.
	// numbers marks one that is aligned right.
	names, numbers bool
}

// withoutEmptyColumns removes the columns that are empty in every row.
func (t table) withoutEmptyColumns() table {
	for i := len(t.columns) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(t.rows, func(row []string) bool { return row[i] != "" }) {
			t.columns = slices.Delete(t.columns, i, i+1)
			for j := range t.rows {
				t.rows[j] = slices.Delete(t.rows[j], i, i+1)
			}
		}
	}
	return t
}

func (r *Report) title(c Comparison) (head, base string) {
	return r.Sides[c.Head].Name, r.Sides[c.Base].Name
}

// split returns the rows that have changed, and the rest.
func (c Comparison) split() (notable, rest []Row) {
	n := c.Counts.Slower + c.Counts.Changed + c.Counts.Faster
	return c.Rows[:n], c.Rows[n:]
}

// largeChange is the smallest change that is shown prominently even if it cannot be judged.
const largeChange = 0.1

// splitUncertain separates the missing rows, and the large changes that cannot be
// judged, from the rest. It takes at most limit of each of the two kinds.
func splitUncertain(rows []Row, limit int) (taken, rest []Row) {
	var n Counts
	for _, row := range rows {
		if (row.Verdict == Missing || row.Verdict == Unjudged && row.size() >= math.Log1p(largeChange)) && *n.of(row.Verdict) < limit {
			*n.of(row.Verdict)++
			taken = append(taken, row)
		} else {
			rest = append(rest, row)
		}
	}
	return taken, rest
}

func rowTable(rows []Row) table {
	t := table{columns: []column{
		{title: "Verdict"}, {title: "Workload", names: true}, {title: "Measure", names: true},
		{title: "Base", numbers: true}, {title: "Head", numbers: true}, {title: "Change", numbers: true}, {title: "Adjusted", numbers: true},
		{title: "Threshold", numbers: true}, {title: "Samples", numbers: true}, {title: "Phases", names: true},
	}}
	for _, row := range rows {
		var base, head, threshold, samples string
		if row.Base != nil {
			base = display.Fine.Quantity(row.Base.Value, row.Unit)
		}
		if row.Head != nil {
			head = display.Fine.Quantity(row.Head.Value, row.Unit)
		}
		if row.Base != nil && row.Head != nil {
			samples = fmt.Sprint(row.Base.Samples, "+", row.Head.Samples)
		}
		if row.Threshold >= 10 {
			threshold = ">1000%"
		} else if row.Threshold > 0 {
			threshold = fmt.Sprintf("%.1f%%", 100*row.Threshold)
		}
		var phases []string
		for _, p := range row.Phases {
			phases = append(phases, p.Phase+" "+display.PhaseShare(p.Share))
		}
		t.rows = append(t.rows, []string{row.Outcome(), row.Name(), row.Measure, base, head, row.Change(), row.AdjustedChange(), threshold, samples, strings.Join(phases, ", ")})
	}
	return t.withoutEmptyColumns()
}

func geomeanTable(c Comparison) table {
	t := table{columns: []column{
		{title: "Geometric mean", names: true}, {title: "Workloads", numbers: true},
		{title: "Base", numbers: true}, {title: "Head", numbers: true}, {title: "Change", numbers: true},
	}}
	for _, g := range c.Geomeans {
		t.rows = append(t.rows, []string{g.Measure, strconv.Itoa(g.Workloads), display.Quantity(g.Base, g.Unit), display.Quantity(g.Head, g.Unit), g.Change()})
	}
	return t
}

func (r *Report) variantTable() table {
	t := table{columns: []column{{title: "Workload", names: true}, {title: "Measure", names: true}}}
	for _, side := range r.Sides {
		t.columns = append(t.columns, column{title: side.Name, numbers: true})
	}
	for _, v := range r.Variants {
		row := []string{v.Name(), v.Measure}
		for _, value := range v.Values {
			if row = append(row, ""); value != nil {
				row[len(row)-1] = display.Fine.Quantity(*value, v.Unit)
			}
		}
		t.rows = append(t.rows, row)
	}
	return t
}

// notes returns sentences on where the noise estimates come from, and why rows are unjudged.
func (c Comparison) notes() (notes []string) {
	var (
		thresholds []float64
		bases      []string
		reasons    = map[string]int{}
	)
	for _, row := range c.Rows {
		reasons[row.Reason]++
		if row.P != nil {
			thresholds = append(thresholds, row.Threshold)
		}
		if row.Basis != "" && !slices.Contains(bases, string(row.Basis)) {
			bases = append(bases, string(row.Basis))
		}
	}
	if slices.Sort(thresholds); len(thresholds) > 0 {
		slices.Sort(bases)
		notes = append(notes, fmt.Sprintf("Noise is known from %s. A typical result must change by %.1f%% to count.",
			strings.Join(bases, " and "), 100*quantile(thresholds, 0.5)))
	}
	for _, reason := range []string{reasonOneSample, reasonShort, reasonFew, reasonNear, reasonSpike, reasonOverlap, reasonMachines} {
		if n := reasons[reason]; n > 0 {
			notes = append(notes, fmt.Sprintf("Cannot judge %s: %s.", display.Count(n, "result"), reason))
		}
	}
	if slices.ContainsFunc(c.Rows, func(row Row) bool { return row.AdjustedDelta != nil }) {
		notes = append(notes, "An adjusted change is the one that was judged. It is without the offset between machines, or the noise that all workloads of a run share.")
	}
	return append(notes, nonEmpty(c.rerunNote())...)
}
