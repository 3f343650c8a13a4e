package triage

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// worthMentioning is how far short of an alert the evidence for a pending change may be.
const worthMentioning = 5

// An Inspection is what the judging of a track's series sees now, beyond its steps.
type Inspection struct {
	// Series is nil if the track has no results on its branch.
	Series *history.Series
	// Commits counts those of the series, and LevelCommits those since its last step.
	Commits, LevelCommits int
	// Clamped reports that its newest level has self time that was clamped at 0.
	Clamped bool
	// Pending is a change at its end that is not yet proven, if there is one.
	Pending *Pending
	// Adjusted has its last commits with the machines' offsets and the noise that it shares with
	// its peers taken out. It is nil if there is neither.
	Adjusted []history.Point
}

// A Pending is a change that the rank test has too little evidence for.
type Pending struct {
	// Commits counts those at the new level, and Change is its relative size.
	Commits int
	Change  float64
	// MoreCommits estimates how many more at that level would prove it.
	MoreCommits int
}

// Inspect judges a track's series once more, and stores nothing.
func (t *Triage) Inspect(ctx context.Context, track *ledger.Track) (in Inspection, err error) {
	view := t.history.View()
	b, r := view.Branch(track.Suite, track.Branch), t.newRound(ctx, view, time.Now(), decisions{})
	err = r.eachSeries(ctx, b, []*ledger.Track{track}, b.All(), func(d detection) {
		if !slices.Contains(d.Tracks, track) {
			return
		}
		bounds := d.levelBounds(0)
		last := bounds[len(bounds)-2]
		in = Inspection{Series: d.Series, Commits: len(d.points), LevelCommits: len(d.points) - last, Pending: d.pending(last), Adjusted: d.adjustedPoints(track.ID)}
		in.Clamped = slices.ContainsFunc(d.at[max(len(d.at)-change.SensitivityCommits, 0):], func(p history.Point) bool { return change.Clamped(track.Phase, p.Value) })
	})
	return in, err
}

// NeededEvidence returns how much a step of each suite needs to alert by itself.
func (t *Triage) NeededEvidence() map[string]float64 {
	needed := map[string]float64{}
	for suite, tracks := range countWatched(t.ledger.Findings, t.history.View(), nil) {
		needed[suite] = steps.NeededEvidence(tracks)
	}
	return needed
}

// pending returns the strongest recent change in the level that begins at an index.
func (d detection) pending(from int) *Pending {
	r := d.recent
	if r == nil {
		return nil
	}
	needed := steps.NeededEvidence(r.tracks)
	s, ok := r.Strongest(r.position(from), len(r.indexes), r.tracks, needed-worthMentioning)
	commits := len(r.indexes) - s.Index
	if !ok || commits > 2*change.SensitivityCommits {
		return nil
	}
	return &Pending{commits, math.Expm1(s.Size), s.CommitsToProve(commits, needed)}
}

// adjustedPoints returns [Inspection.Adjusted], at the level of a track's environment.
func (d detection) adjustedPoints(track ledger.TrackID) (points []history.Point) {
	add := func(i int, value float64) {
		p := d.at[i]
		p.Value = d.measured(value, track)
		points = append(points, p)
	}
	if r := d.recent; r != nil && r.Adjusted != nil {
		for i, x := range r.Adjusted {
			add(r.indexes[i], math.Exp(x))
		}
	} else if d.Machines > 1 {
		for i, p := range d.points {
			add(i, p.Value)
		}
	}
	return points
}
