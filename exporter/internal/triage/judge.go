package triage

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

// recoveredShare is how much of a step may be left for it to count as undone.
const recoveredShare = 0.25

// A judgement is what a track's history shows now.
type judgement struct {
	steps    []ledger.Step
	baseline ledger.Baseline
}

// A history is a track's points, with the reruns of a commit pooled into one.
type history struct {
	points []steps.Point
	// first has the first run behind each of points.
	first []ledger.Point
}

func pool(runs []*ledger.Run, points []ledger.Point) history {
	h := history{points: make([]steps.Point, 0, len(points)), first: make([]ledger.Point, 0, len(points))}
	// A rerun with no commit time may come long after the commit's first run.
	places, reruns := make(map[string]int, len(points)), map[int][]steps.Point{}
	for _, p := range points {
		point := steps.Point{Value: p.Value}
		if !math.IsNaN(p.Spread) {
			point.Spread = p.Spread
		}
		commit := runs[p.Run-1].Commit
		if i, rerun := places[commit]; rerun && commit != "" {
			reruns[i] = append(reruns[i], point)
			continue
		}
		places[commit] = len(h.points)
		h.points, h.first = append(h.points, point), append(h.first, p)
	}
	for i, more := range reruns {
		h.points[i].Value = steps.Level(append(more, h.points[i]))
	}
	return h
}

// judge finds a track's steps. Those that are among known keep their ids.
func judge(l *ledger.Ledger, track *ledger.Track, points []ledger.Point, known []*ledger.Step) judgement {
	h := pool(l.Runs(), points)
	found := steps.Detect(h.points)
	better := l.Measures()[ledger.MeasureKey{Suite: track.Suite, Measure: track.Measure}].Better

	var j judgement
	for i, s := range found {
		j.steps = append(j.steps, ledger.Step{
			Track: track.ID, BaseRun: h.first[s.Index-1].Run, Run: h.first[s.Index].Run,
			Before: s.Before, After: s.After, Verdict: verdict(s, better), State: state(s, found[i+1:]),
		})
	}
	identify(l, h, found, j.steps, known)

	// The newest level is the baseline, unless it is in doubt or a regression.
	level := len(found)
	for level > 0 && !accepted(j.steps[level-1]) {
		level--
	}
	from, to := 0, len(h.points)
	if level > 0 {
		from = found[level-1].Index
	}
	if level < len(found) {
		to = found[level].Index
	}
	j.baseline = ledger.Baseline{Level: steps.Level(h.points[from:to]), Since: h.first[from].Time}
	return j
}

func accepted(s ledger.Step) bool {
	return s.State != series.StateSuspected && s.Verdict != series.VerdictRegression
}

func verdict(s steps.Step, better result.Direction) string {
	switch {
	case better == result.UnknownDirection:
		return series.VerdictChange
	case (s.After < s.Before) == (better == result.Lower):
		return series.VerdictImprovement
	}
	return series.VerdictRegression
}

func state(s steps.Step, later []steps.Step) string {
	undoes := func(t steps.Step) bool { return t.Confirmed && (t.After-s.Before)/(s.After-s.Before) <= recoveredShare }
	switch {
	case !s.Confirmed:
		return series.StateSuspected
	case slices.ContainsFunc(later, undoes):
		return series.StateRecovered
	}
	return series.StateOpen
}
