package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/parsers/result"
)

// Regressions counts the rows in which a head is slower than the base, and that are not accepted.
func (r *Report) Regressions() (n int) {
	for _, c := range r.againstBase() {
		for _, row := range c.Rows {
			if row.Verdict == Slower && !row.Accepted {
				n++
			}
		}
	}
	return n
}

// Accept marks the regressions of a workload as intended. The name is the workload's, or a
// row's as it is printed. The report warns of a name that no row has.
func (r *Report) Accept(name string) {
	known := false
	for _, c := range r.againstBase() {
		for i := range c.Rows {
			if row := &c.Rows[i]; row.Workload == name || row.Name() == name {
				known, row.Accepted = true, row.Verdict == Slower
			}
		}
	}
	if !known {
		r.Warnings = append(r.Warnings, fmt.Sprintf("there is no workload %q to accept", name))
	}
}

// ErrCannotJudge is in the error of [Report.Inconclusive] if the results are all there, and prove too little.
var ErrCannotJudge = errors.New("cannot judge")

// Incomplete returns an error that says what a side lacks, or nil if all are complete.
func (r *Report) Incomplete() error {
	for _, side := range r.Sides {
		if side.Incomplete != "" {
			return fmt.Errorf("%s is incomplete: %s", side.Name, side.Incomplete)
		}
	}
	return nil
}

// Inconclusive returns an error if finding no regression would prove nothing, and
// else nil. A head that lacks half or more of the base's rows is taken to be a
// partial run, unless subset says that this is intended.
func (r *Report) Inconclusive(subset bool) (cannotJudge error) {
	if err := r.Incomplete(); err != nil {
		return err
	}
	for _, c := range r.againstBase() {
		base, head, n := r.Sides[c.Base], r.Sides[c.Head], c.Counts
		switch unjudged, of := c.unjudged(); {
		case n.paired() == 0:
			return fmt.Errorf("%s and %s have no workload and measure in common", base.Name, head.Name)
		case n.Missing >= n.paired() && !subset:
			return fmt.Errorf("%s lacks %d of the %d results of %s (see --subset)", head.Name, n.Missing, n.Missing+n.paired(), base.Name)
		case n.Missing > 0 && len(head.Skipped) > 0 && !subset:
			// Such a file may be all that a harness wrote before it crashed.
			return fmt.Errorf("%s lacks %d of the results of %s, and has none in %s (see --subset)", head.Name, n.Missing, base.Name, display.Some(head.Skipped, maxWarnings))
		case head.sharesRun(base):
			return fmt.Errorf("%s and %s have a run in common", base.Name, head.Name)
		case 2*unjudged >= of:
			cannotJudge = cmp.Or(cannotJudge, fmt.Errorf("%w %s in %d of %s: %s", ErrCannotJudge, head.Name, unjudged, display.Count(of, "result"), c.remedy()))
		}
	}
	return cannotJudge
}

func (c Comparison) remedy() string {
	if slices.ContainsFunc(c.Rows, func(row Row) bool { return row.Reason == reasonMachines }) {
		return "measure both sides on one machine, or name their machines with machine= or, for files, --across-machines"
	}
	return "it takes more repetitions, reruns or a history"
}

// unjudged returns how many rows of the time measure are unjudged, and out of how
// many. With no such rows, it counts all measures. Times count alone so that exact
// counters cannot get a run through the gate when its times prove nothing.
func (c Comparison) unjudged() (n, of int) {
	var times Counts
	for _, row := range c.Rows {
		if row.Measure == result.Time {
			*times.of(row.Verdict)++
		}
	}
	if times.paired() == 0 {
		return c.Counts.Unjudged, c.Counts.paired()
	}
	return times.Unjudged, times.paired()
}
