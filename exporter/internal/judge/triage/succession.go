package triage

import (
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// handoverPoints is the most that is compared on either side of a handover.
	handoverPoints = 30
	// longestOverlap is how many commits both may have been run on.
	longestOverlap = 10
)

// Tracks are kin if they differ only in toolchain or machine.
type kin struct {
	history.Line
	key result.Key
}

func kinOf(t *ledger.Track) kin { return kin{history.Line{Suite: t.Suite, Branch: t.Branch}, t.Key} }

// A succession gathers the two ends of the tracks that have kin.
type succession struct {
	size  map[kin]int
	ends  map[kin][]*ends
	order []*ends
}

type ends struct {
	track *ledger.Track
	// head is the start of its first level, and tail the end of its last.
	head, tail  timeline
	first, last int // ranks
	steps       []steps.Step
	findings    []*finding
	// heir is the track that took over from it.
	heir *ends
}

func newSuccession(tracks []*ledger.Track) *succession {
	s := &succession{size: map[kin]int{}, ends: map[kin][]*ends{}}
	for _, t := range tracks {
		s.size[kinOf(t)]++
	}
	return s
}

func (s *succession) note(track *ledger.Track, h timeline, detected []steps.Step, findings []*finding) {
	key, n := kinOf(track), len(h.points)
	if s.size[key] < 2 {
		return
	}
	firstLevelEnd, lastLevelStart := n, 0
	for _, step := range detected {
		if step.Confirmed {
			firstLevelEnd, lastLevelStart = min(firstLevelEnd, step.Index), step.Index
		}
	}
	e := &ends{
		track: track, first: h.at[0].rank, last: h.at[n-1].rank, steps: detected, findings: findings,
		head: h.slice(0, min(firstLevelEnd, handoverPoints)), tail: h.slice(max(lastLevelStart, n-handoverPoints), n),
	}
	s.ends[key], s.order = append(s.ends[key], e), append(s.order, e)
}

// predecessor returns the track that ended last as e began, or nil. One that ended
// long before had been taken over by another, if any ran on meanwhile.
func (s *succession) predecessor(e *ends) (old *ends) {
	kin := s.ends[kinOf(e.track)]
	for _, other := range kin {
		if other.first < e.first && other.last < e.last && other.last <= e.first+longestOverlap && (old == nil || other.last > old.last) {
			old = other
		}
	}
	if old != nil && slices.ContainsFunc(kin, func(o *ends) bool {
		return o != old && o.first < e.first && o.last > old.last && old.last+longestOverlap < e.first
	}) {
		return nil
	}
	return old
}

// judgeSuccession finds the steps between tracks and those that they took over from.
func (r *round) judgeSuccession(all *succession) {
	for _, e := range all.order {
		old := all.predecessor(e)
		if old == nil {
			continue
		}
		if e.last >= old.last+leastLevel {
			old.heir = e
		}
		joined := timeline{slices.Concat(old.tail.points, e.head.points), slices.Concat(old.tail.at, e.head.at)}
		detected, judging := steps.Detect(joined.points), r.JudgingOf(e.track)
		i := slices.IndexFunc(detected, func(s steps.Step) bool {
			// One that is further from the handover is a commit's.
			return max(s.Index-len(old.tail.points), len(old.tail.points)-s.Index) <= 1 && matters(s, judging)
		})
		if i < 0 {
			continue
		}
		s := detected[i]
		// The old one may only be lagging behind.
		s.Confirmed = s.Confirmed && e.last >= old.last+leastLevel

		var known *ledger.Step
		if k := slices.IndexFunc(r.known[e.track.ID], func(k ledger.Step) bool { return k.Verdict == series.VerdictEnvironment }); k >= 0 {
			known = &r.known[e.track.ID][k]
		}
		f := r.newFinding(e.track, known, s, old.tail.at[len(old.tail.at)-1].run, e.head.at[0].run)
		atStart := s
		atStart.Index = 0
		f.Verdict, f.Drift, f.State = series.VerdictEnvironment, false, state(atStart, e.steps, f.Decision)
		if change.Verdict(s.Before, s.After, judging.Better) != series.VerdictImprovement {
			r.weigh(f, s, joined, e.track.Suite)
		}
		r.found, e.findings = append(r.found, f), append(e.findings, f)
	}
	r.settleEnded(all)
}

// settleEnded lets the steps of a track that has ended recover in its heirs.
// It has no baseline any more, nor a budget to keep.
func (r *round) settleEnded(all *succession) {
	for _, e := range all.order {
		for heir := e.heir; heir != nil; heir = heir.heir {
			delete(r.standings, e.track.ID)
			for _, f := range e.findings {
				if len(heir.tail.points) >= leastLevel && f.State != series.StateDismissed &&
					remaining(steps.Level(heir.tail.points), f.Before, f.After) <= recoveredShare {
					f.State = series.StateRecovered
				}
			}
		}
	}
}
