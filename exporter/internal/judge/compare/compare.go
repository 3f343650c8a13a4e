// Package compare tests which results differ between a base and one or more heads,
// and formats the report as text or Markdown.
//
// Each workload and measure gets a t-test. Its noise is estimated from the track's
// history and reruns where there are enough, and else from repetitions or the
// harness's spread. The tests are corrected for their number, so that the chance
// of any false change in a report is set at [change.FalseAlarms]. A result with
// too little data is reported as [Unjudged], never as unchanged.
//
// The package reads no files and knows nothing of the ledger. docs/compare.md
// gives the method, and the error rates measured in trials.
package compare

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/parsers/result"
)

// Sides compares every pair of sides. The first side is the base, and the others
// are heads. It fails only if ctx ends.
func Sides(ctx context.Context, sides ...Side) (*Report, error) {
	lines := align(sides)
	r := &Report{Warnings: append(suiteWarnings(sides, lines), sideWarnings(sides)...)}
	for _, side := range sides {
		r.Sides = append(r.Sides, side.Source)
	}
	for base := range sides {
		for head := base + 1; head < len(sides); head++ {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c, inflation := compareTwo(lines, base, head, change.FalseAlarms/float64(len(sides)-1), sides[base].NamesMachine && sides[head].NamesMachine)
			r.Comparisons = append(r.Comparisons, c)
			if base == 0 {
				r.addRowWarnings(c, inflation)
			}
		}
	}
	for _, l := range lines {
		if len(sides) > 2 && l.parent == "" {
			r.Variants = append(r.Variants, l.variant())
		}
	}
	slices.SortStableFunc(r.Variants, func(a, b Variant) int { return timeFirst(a.Measure, b.Measure) })
	return r, nil
}

func (l *line) variant() Variant {
	v := Variant{Subject: l.Subject, Values: make([]*float64, len(l.series))}
	for i, s := range l.series {
		if s != nil {
			v.Values[i] = &s.summary().Value
		}
	}
	return v
}

// compareTwo compares two sides, with a chance of alpha of any false change. It
// also returns the inflation factor from [judge].
func compareTwo(lines []*line, base, head int, alpha float64, comparesMachines bool) (Comparison, float64) {
	var (
		rows  = make([]Row, len(lines))
		tests []*test
		rowOf = map[*test]*Row{}
		trees = map[result.Track][]phase{}
	)
	for i, l := range lines {
		row := &rows[i]
		*row = Row{Subject: l.Subject, Base: l.series[base].summary(), Head: l.series[head].summary()}
		if l.parent != "" {
			trees[l.tree()] = append(trees[l.tree()], phase{l.parent, l.outside, row})
		}
		switch {
		case row.Base == nil && row.Head == nil:
		case row.Base == nil:
			row.Verdict = New
		case row.Head == nil:
			row.Verdict = Missing
		default:
			if row.Delta = relative(row.Base.Value, row.Head.Value); l.parent == "" || l.worthJudging(row, base) {
				t := newTest(l.Subject, onOneMachine(l.series[base], l.series[head], comparesMachines))
				tests, rowOf[t] = append(tests, t), row
			}
		}
	}
	inflation := judgeBothWays(tests, rowOf, alpha)

	c := Comparison{Base: base, Head: head, Rows: []Row{}}
	for i, l := range lines {
		if row := rows[i]; l.parent == "" && row.Verdict != "" {
			if row.moved() || row.Verdict == Unjudged {
				row.Phases = explain(&row, trees[l.tree()])
			}
			c.Rows = append(c.Rows, row)
			if !row.moved() {
				c.Rows = append(c.Rows, movedBelow(row.Phase, trees[l.tree()])...)
			}
		}
	}
	c.Geomeans = geomeans(c.Rows)
	slices.SortStableFunc(c.Rows, worstFirst)
	for _, row := range c.Rows {
		*c.Counts.of(row.Verdict)++
	}
	return c, inflation
}

// judgeBothWays judges rows as measured and, where they share noise, without that too. It returns what [judge] does.
func judgeBothWays(tests []*test, rowOf map[*test]*Row, alpha float64) (inflation float64) {
	shared := withoutSharedNoise(tests)
	// The second tests get a share of the false alarms that grows with their number.
	share := float64(len(shared)) / float64(max(len(shared)+len(tests), 1))
	inflation = judge(tests, alpha*(1-share))
	for _, t := range tests {
		t.report(rowOf[t])
	}
	second := make([]*test, len(shared))
	for i, t := range shared {
		second[i] = t.test
	}
	judge(second, alpha*share)
	for _, t := range shared {
		if row := rowOf[t.measured]; t.settles() {
			// Only the measured values rule out a change of all workloads, and only a large one.
			if t.report(row); row.Verdict == Unchanged {
				row.Threshold = max(row.Threshold, maxThreshold)
			}
		} else if row.Verdict == Unjudged && row.Reason == reasonFew && t.Reruns > 0 {
			row.Reruns = min(cmp.Or(row.Reruns, t.Reruns), t.Reruns)
		}
	}
	return inflation
}

func relative(base, head float64) *float64 {
	if base == head {
		return new(0.0)
	}
	if delta := (head - base) / math.Abs(base); finite(delta) {
		return &delta
	}
	return nil
}

func (r *Row) moved() bool { return r.Verdict == Slower || r.Verdict == Faster || r.Verdict == Changed }

var verdicts = []Verdict{Slower, Changed, Faster, Unjudged, Missing, New, Unchanged}

func (c *Counts) of(v Verdict) *int {
	return []*int{&c.Slower, &c.Changed, &c.Faster, &c.Unjudged, &c.Missing, &c.New, &c.Unchanged}[slices.Index(verdicts, v)]
}

func worstFirst(a, b Row) int {
	if a.Verdict != b.Verdict {
		return cmp.Compare(slices.Index(verdicts, a.Verdict), slices.Index(verdicts, b.Verdict))
	}
	// A measure with a direction matters more than a counter that has none.
	if (a.Better == "") != (b.Better == "") {
		return cmp.Compare(b.Better, a.Better)
	}
	return cmp.Compare(b.size(), a.size())
}

func (r *Row) size() float64 {
	if r.Base == nil || r.Head == nil {
		return 0
	}
	return change.Size(r.Base.Value, r.Head.Value)
}

func timeFirst(a, b string) int {
	switch {
	case (a == result.Time) == (b == result.Time):
		return 0
	case a == result.Time:
		return -1
	}
	return 1
}

func geomeans(rows []Row) []Geomean {
	var means []Geomean
	for _, row := range rows {
		if row.Phase != result.TotalPhase || row.Base == nil || row.Head == nil || row.Base.Value <= 0 || row.Head.Value <= 0 {
			continue
		}
		i := slices.IndexFunc(means, func(g Geomean) bool { return g.Measure == row.Measure && g.Unit == row.Unit })
		if i < 0 {
			i, means = len(means), append(means, Geomean{Measure: row.Measure, Unit: row.Unit})
		}
		means[i].Workloads++
		means[i].Base += math.Log(row.Base.Value)
		means[i].Head += math.Log(row.Head.Value)
	}
	for i := range means {
		g, n := &means[i], float64(means[i].Workloads)
		g.Base, g.Head, g.Delta = math.Exp(g.Base/n), math.Exp(g.Head/n), math.Expm1((g.Head-g.Base)/n)
	}
	slices.SortStableFunc(means, func(a, b Geomean) int { return timeFirst(a.Measure, b.Measure) })
	// The mean of a single workload would only repeat its row.
	return slices.DeleteFunc(means, func(g Geomean) bool { return g.Workloads < 2 || !finite(g.Base+g.Head+g.Delta) })
}
