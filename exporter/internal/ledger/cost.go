package ledger

import (
	"math"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// Cost returns the size of a step as a fraction of its whole workload, so that a small phase
// which doubles ranks below a large one which grows a little. A rise from 0 counts as 1.
func (l Findings) Cost(s *Step) float64 {
	track, whole := l.Track(s.Track), math.Abs(s.Before)
	for _, t := range l.TracksOf(track.Workload) {
		if track.Phase != result.TotalPhase && t.Phase == result.TotalPhase && t.Suite == track.Suite && t.Branch == track.Branch &&
			t.Group == track.Group && t.Measure == track.Measure && l.State(t.ID).Judged() {
			if whole = max(math.Abs(s.Before), math.Abs(l.State(t.ID).Baseline)); t.Runner() == track.Runner() {
				break
			}
		}
	}
	if whole == 0 {
		return 1
	}
	return math.Abs(s.After-s.Before) / whole
}

// CostOf returns the sum, over the workloads of some steps, of each one's costliest step. Improvements cost nothing.
func (l Findings) CostOf(steps []*Step) (sum float64) {
	// A phase can move by more than its total, which is all that the workload has gained.
	totals := map[[3]string]bool{}
	for _, s := range steps {
		if t := l.Track(s.Track); s.State != StateRetired && t.Phase == result.TotalPhase {
			totals[[3]string{t.Group, t.Workload, t.Measure}] = true
		}
	}
	costs := map[[2]string]float64{}
	for _, s := range steps {
		t := l.Track(s.Track)
		if covered := t.Phase != result.TotalPhase && totals[[3]string{t.Group, t.Workload, t.Measure}]; !covered && s.State != StateRetired && s.Verdict != series.VerdictImprovement {
			key, cost := [2]string{t.Group, t.Workload}, l.Cost(s)
			sum, costs[key] = sum+max(cost-costs[key], 0), max(cost, costs[key])
		}
	}
	return sum
}
