package history

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// Never is the end of what has not ended.
const Never = math.MaxInt64

// What ends is counted in commits, since a quiet suite has not ended.
const (
	// A track has ended once it has missed missedByTrack commits of its branch, or
	// missedByReplaced if another continues it, or missedInPool if its machine has to wait its turn.
	missedByTrack, missedByReplaced, missedInPool = 10, 3, 30
	// A branch has ended once the trunk has had missedByBranch commits since its last run.
	missedByBranch = 20
	// Either may miss gapFactor times the longest of its last recentGaps, as a nightly job does.
	gapFactor, recentGaps = 3, 20
)

func (s *suite) findAbandoned() {
	if len(s.branches) < 2 {
		return
	}
	var times []int64 // of the trunk's commits
	for _, c := range s.trunk.commits {
		if len(c.runs) > 0 {
			times = append(times, c.time)
		}
	}
	slices.Sort(times)
	for _, b := range s.branches {
		if b == s.trunk || b.Name == result.ReleaseBranch {
			continue
		}
		var before []int // for each run, how many of those came before it
		for _, c := range b.commits {
			for _, run := range c.runs {
				// A rerun has the time of its commit, however much later it came.
				at := max(run.RunTime.UnixMilli(), run.Time+run.ArrivedAt.Sub(c.runs[0].ArrivedAt).Milliseconds(), run.Time)
				before = append(before, sort.Search(len(times), func(i int) bool { return times[i] > at }))
			}
		}
		slices.Sort(before)
		if i := before[len(before)-1] + max(missedByBranch, gapFactor*longestGap(before)) - 1; i < len(times) {
			b.end = times[i]
		}
	}
}

func longestGap(sorted []int) (gap int) {
	for i := max(len(sorted)-recentGaps, 1); i < len(sorted); i++ {
		gap = max(gap, sorted[i]-sorted[i-1])
	}
	return gap
}

// Abandoned reports whether the branch has ended.
func (b *Branch) Abandoned() bool { return b.end != Never }

// End returns when the branch was abandoned, in Unix milliseconds, or [Never].
func (b *Branch) End() int64 { return b.end }

// States returns what [Liveness] needs to know of the series' tracks, for the ledger
// to keep. A replaced track whose name does not last needs nothing.
func (s *Series) States() map[ledger.TrackID]ledger.TrackState {
	b, own := s.Branch, within(s.Points, Window{s.Branch.fork, s.Branch.Len()})
	var (
		measured []int
		streak   ledger.RunID
	)
	for i := len(own) - 1; i >= 0 && len(measured) <= recentGaps; i-- {
		if i == 0 || own[i-1].Rank != own[i].Rank {
			if measured = append(measured, b.at(own[i].Rank).measured); len(measured) == ledger.Streak {
				streak = own[i].Run
			}
		}
	}
	slices.Reverse(measured)
	usual := gapFactor * longestGap(measured)
	if len(own) > 0 && own[len(own)-1].Machine > 0 {
		usual = max(usual, missedInPool)
	}

	states := map[ledger.TrackID]ledger.TrackState{}
	for i := len(own) - 1; i >= 0 && len(states) < len(s.Tracks); i-- {
		p := own[i]
		switch _, seen := states[p.Track]; {
		case seen:
		case i == len(own)-1:
			states[p.Track] = ledger.TrackState{LastRun: p.Run, StreakRun: streak, MaxMissed: max(missedByTrack, usual)}
		case b.view.Environment(&b.view.runs[p.Run-1].Labels).transient():
		case p.Machine > 0 && p.Environment == own[len(own)-1].Environment:
			states[p.Track] = ledger.TrackState{LastRun: p.Run, MaxMissed: usual}
		default:
			states[p.Track] = ledger.TrackState{LastRun: p.Run, MaxMissed: max(missedByReplaced, usual), Replaced: true}
		}
	}
	return states
}

// Liveness tells which tracks have ended, given the alerts that fire now.
type Liveness struct {
	*View
	alerting map[ledger.TrackID]bool
}

// Liveness returns a Liveness that is good for the length of a request.
func (v *View) Liveness() Liveness {
	l := Liveness{v, map[ledger.TrackID]bool{}}
	for _, a := range v.ledger.Alerts() {
		for _, track := range a.Tracks {
			l.alerting[track] = true
		}
	}
	return l
}

// End returns when a track ended whose newest result is of the given run, in Unix
// milliseconds, or [Never]. A track that alerts does not end, nor one of a pull request.
func (l Liveness) End(t *ledger.Track, newest ledger.RunID) int64 {
	p := l.placeOf(newest)
	if p.branch == nil || l.alerting[t.ID] || ledger.IsPullRequest(t.Branch) {
		return Never
	}
	if p.rank == p.branch.Len()-1 {
		return p.branch.end
	}
	mayMiss := l.ledger.State(t.ID).MaxMissed
	if mayMiss == 0 {
		if mayMiss = missedByTrack; l.EnvironmentOf(t).transient() {
			mayMiss = 1
		}
	}
	return p.branch.endAfter(p.rank, mayMiss)
}

// RunnerEnd returns when the labels of a runner's newest run left the present: when
// its branch ended or, if its name does not last, with the next commit. A runner
// that has only fallen silent does not end, since that is worth seeing.
func (v *View) RunnerEnd(newest *ledger.Run) int64 {
	if p := v.placeOf(newest.ID); p.branch != nil && v.Environment(&newest.Labels).transient() {
		return p.branch.endAfter(p.rank, 1)
	}
	return v.BranchOf(newest).end
}

// endAfter returns the time of the nth commit with results after one of the branch's
// own, or the branch's end if that is earlier.
func (b *Branch) endAfter(rank, n int) int64 {
	later := b.commits[rank-b.fork:]
	if i := sort.Search(len(later), func(i int) bool { return later[i].measured >= later[0].measured+n }); i < len(later) {
		return min(later[i].time, b.end)
	}
	return b.end
}

// Latest is like [View.Newest], and also gives each track's end. It leaves out the
// tracks that had ended before span.
func (l Liveness) Latest(ctx context.Context, tracks []*ledger.Track, span ledger.Span, lastOnly bool, visit func(t *ledger.Track, points []ledger.Point, end int64) error) error {
	return l.Newest(ctx, l.withoutTransient(tracks, span.From), span, lastOnly, func(t *ledger.Track, points []ledger.Point) error {
		// A track that gives a result after span has not ended within it.
		last, end := points[len(points)-1].Run, int64(Never)
		if l.placeOf(l.ledger.State(t.ID).LastRun).rank <= l.placeOf(last).rank {
			end = l.End(t, last)
		}
		if end <= span.From {
			return nil
		}
		return visit(t, points, end)
	})
}

// withoutTransient leaves out the tracks of short-lived names that had ended by a
// time. They may be most of a suite's tracks, and are known without reading any.
func (l Liveness) withoutTransient(tracks []*ledger.Track, by int64) []*ledger.Track {
	newest := map[result.Track]ledger.RunID{}
	for _, s := range l.suites {
		for _, b := range s.branches {
			for i := 0; i < len(b.Runs) && len(s.machines)+len(s.toolchains) > 0; i++ {
				newest[b.Runs[i].Runner()] = b.Runs[i].ID
			}
		}
	}
	if len(newest) == 0 {
		return tracks
	}
	return slices.DeleteFunc(slices.Clone(tracks), func(t *ledger.Track) bool {
		end := l.End(t, newest[t.Runner()])
		return end <= by && end != Never
	})
}
