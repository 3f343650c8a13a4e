package compare

import (
	"fmt"

	"github.com/benchtail/benchtail/parsers/result"
)

// Regressions counts the rows in which a head is slower than the base.
func (r *Report) Regressions() (n int) {
	for _, c := range r.Comparisons[:len(r.Sides)-1] {
		n += c.Counts.Slower
	}
	return n
}

// Incomplete returns what a side lacks, or nil.
func (r *Report) Incomplete() error {
	for _, side := range r.Sides {
		if side.Incomplete != "" {
			return fmt.Errorf("%s is incomplete: %s", side.Name, side.Incomplete)
		}
	}
	return nil
}

// Doubt returns why a lack of regressions would prove nothing, or nil. A head
// that lacks half of the base's rows is half a run, unless it is meant as a subset.
func (r *Report) Doubt(subset bool) error {
	if err := r.Incomplete(); err != nil {
		return err
	}
	for _, c := range r.Comparisons[:len(r.Sides)-1] {
		switch base, head, n := r.Sides[c.Base].Name, r.Sides[c.Head].Name, c.Counts; {
		case n.paired() == 0:
			return fmt.Errorf("%s and %s have no workload and measure in common", base, head)
		case n.Missing >= n.paired() && !subset:
			return fmt.Errorf("%s lacks %d of the %d results of %s (see --subset)", head, n.Missing, n.Missing+n.paired(), base)
		case n.judged() == 0 || !c.judgesTime():
			return fmt.Errorf("cannot judge %s: it takes more repetitions, reruns or a history", head)
		}
	}
	return nil
}

// judgesTime reports whether any time has a verdict, if there are times. Exact
// counts beside them must not pass a run whose times say nothing.
func (c Comparison) judgesTime() bool {
	unjudged := false
	for _, row := range c.Rows {
		if row.Measure == result.Time && (row.moved() || row.Verdict == Unchanged) {
			return true
		}
		unjudged = unjudged || row.Measure == result.Time && row.Verdict == Unjudged
	}
	return !unjudged
}
