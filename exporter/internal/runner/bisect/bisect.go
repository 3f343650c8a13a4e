// Package bisect finds the commit that made a step, by measuring commits on this machine.
//
// A commit is run again until package compare can tell it from one end of the range,
// and the commit that is found is then tested against the one before it, in turns.
// So a wrong turn all but always ends in an error, and not in the blame of an innocent commit.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// minRuns is the least that two commits are each run to tell that they differ.
	// One in the middle needs a run less, since the ends have shown the noise.
	minRuns = 3
	// A step shows if it is at least shownShare of its size on the runners, and a
	// commit has made it if it accounts for ownShare of that.
	shownShare, ownShare = 0.25, 0.4
	// It has not made it alone if the commits before it, or those after, show restShare of it.
	restShare = 0.2
)

// ErrSkip is wrapped by the error of a commit that cannot be measured.
var ErrSkip = errors.New("it gave no results")

// A Search is one bisection.
type Search struct {
	// Commits are the last one that was good, and then the range, oldest first.
	Commits []string
	// Steps have that range. The first that shows on this machine leads the search.
	Steps []api.Step
	// Measure runs the benchmarks once.
	Measure func(ctx context.Context, commit string) ([]result.Run, error)
	// MaxRuns limits the runs of one commit.
	MaxRuns int
	Report  func(format string, args ...any)

	results map[int]*measured
}

// A Finding is a range of the commits that is as short as could be measured.
type Finding struct {
	// Good and Bad are indexes. Those between them gave no results.
	Good, Bad int
	// Changes are those of the steps that this range has made.
	Changes []Change
	// Parts are those of the steps that it has made only in part, and Remainders say where the rest lies.
	Parts      []Change
	Remainders []Remainder
}

// A Remainder is what a step changed by between two commits outside of a [Finding]'s range.
type Remainder struct {
	Change
	From, To int
}

// A Change is a step's levels on this machine.
type Change struct {
	Step          api.Step
	Before, After float64
}

func (c Change) String() string {
	s := c.Step
	return fmt.Sprintf("%s %s → %s (%s)", nameOf(s), display.Quantity(c.Before, s.Unit), display.Quantity(c.After, s.Unit), display.Change(c.Before, c.After))
}

func nameOf(s api.Step) string {
	return display.Printable(display.Track(result.Track{Key: keyOf(s)}))
}

// Run does the search.
func (s *Search) Run(ctx context.Context) (Finding, error) {
	s.results = map[int]*measured{}
	first, last := 0, len(s.Commits)-1
	lead, err := s.measureEnds(ctx, first, last)
	if err != nil {
		return Finding{}, err
	}
	s.Report("It shows here: %s", s.change(lead, first, last))

	f := Finding{Good: first, Bad: last}
	for skipped := map[int]bool{}; ; {
		next := middle(f.Good, f.Bad, skipped)
		if next < 0 {
			break
		}
		switch bad, err := s.isBad(ctx, lead, first, next, last); {
		case errors.Is(err, ErrSkip):
			skipped[next] = true
			s.Report("%s is skipped: %v", display.Commit(s.Commits[next]), err)
		case err != nil:
			return f, err
		case bad:
			f.Bad = next
		default:
			f.Good = next
		}
	}

	sizes := map[int]float64{}
	for step := range s.Steps {
		if step == lead || s.showsAtEnds(ctx, step, first, last) {
			sizes[step] = s.size(step, first, last)
		}
	}
	ends := map[int]*measured{first: s.results[first], last: s.results[last]}
	// The runs that led here would also bear out a wrong turn, so the test takes new ones.
	if f.Bad-f.Good < last-first {
		s.Report("Testing %s against %s", display.Commit(s.Commits[f.Bad]), display.Commit(s.Commits[f.Good]))
		clear(s.results)
	}
	made := func(step int) bool { return sizes[step] > 0 && s.shows(ctx, step, f.Good, f.Bad, ownShare*sizes[step]) }
	if err := s.inTurns(ctx, f.Good, f.Bad, func() bool { return made(lead) }); err != nil {
		return f, err
	} else if !made(lead) {
		return f, fmt.Errorf("the search led to %s, but that gives only %s: the step built up over several commits, or this machine is too noisy (see --max-runs)",
			display.Commit(s.Commits[f.Bad]), s.change(lead, f.Good, f.Bad))
	}
	for step := range s.Steps {
		if made(step) {
			f.Changes = append(f.Changes, s.change(step, f.Good, f.Bad))
		} else {
			delete(sizes, step)
		}
	}
	maps.Copy(s.results, ends)
	for _, side := range [][2]int{{first, f.Good}, {f.Bad, last}} {
		if err := s.findRemainders(ctx, &f, sizes, side[0], side[1]); err != nil {
			return f, err
		}
	}
	return f, nil
}

// findRemainders moves a finding's changes to its parts, where their steps also show between two other commits.
func (s *Search) findRemainders(ctx context.Context, f *Finding, sizes map[int]float64, from, to int) error {
	showing := func() []int {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(sizes)), func(step int) bool { return !s.shows(ctx, step, from, to, restShare*sizes[step]) })
	}
	if from == to || len(showing()) == 0 {
		return ctx.Err()
	}
	// The two were run at different times, so the machine itself may have changed.
	s.Report("Testing %s against %s", display.Commit(s.Commits[to]), display.Commit(s.Commits[from]))
	delete(s.results, from)
	delete(s.results, to)
	if err := s.inTurns(ctx, from, to, func() bool { return len(showing()) > 0 }); err != nil {
		return err
	}
	for _, step := range showing() {
		f.Remainders = append(f.Remainders, Remainder{s.change(step, from, to), from, to})
		if i := slices.IndexFunc(f.Changes, func(c Change) bool { return c.Step.ID == s.Steps[step].ID }); i >= 0 {
			f.Parts = append(f.Parts, f.Changes[i])
			f.Changes = slices.Delete(f.Changes, i, i+1)
		}
	}
	return ctx.Err()
}

// middle returns the index between two others that is nearest to their middle and not skipped, or -1.
func middle(good, bad int, skipped map[int]bool) int {
	best, off := -1, func(i int) int { return max(i-good, bad-i) }
	for i := good + 1; i < bad; i++ {
		if !skipped[i] && (best < 0 || off(i) < off(best)) {
			best = i
		}
	}
	return best
}

// measureEnds returns the first step that shows between two commits.
func (s *Search) measureEnds(ctx context.Context, good, bad int) (lead int, err error) {
	absent := false
	err = s.inTurns(ctx, good, bad, func() bool {
		absent = true
		for step := range s.Steps {
			if lead = step; s.showsAtEnds(ctx, step, good, bad) {
				return true
			}
			absent = absent && s.rulesOut(ctx, step, good, bad)
		}
		lead = -1
		return absent
	})
	if err != nil || lead >= 0 {
		return lead, err
	}
	step := slices.IndexFunc(s.Steps, func(step api.Step) bool { return s.results[good].has(step) && s.results[bad].has(step) })
	why := "the regression does not show on this machine"
	if !absent {
		why += fmt.Sprintf(" in %d runs of each end, which may be too few for its noise (see --max-runs)", s.MaxRuns)
	}
	if step < 0 {
		return 0, errors.New("the two ends of the range have results for no workload in common")
	}
	return 0, fmt.Errorf("%s: %s, where the runners have %s", why, s.change(step, good, bad), display.Change(s.Steps[step].Before, s.Steps[step].After))
}

// inTurns runs two commits in turns, so that a machine's drift meets both, until done or the limit.
func (s *Search) inTurns(ctx context.Context, a, b int, done func() bool) error {
	for runs := 1; runs <= s.MaxRuns; runs++ {
		for _, commit := range []int{a, b} {
			if err := s.runUpTo(ctx, commit, runs); err != nil {
				return fmt.Errorf("%s: %w", display.Commit(s.Commits[commit]), err)
			}
		}
		if runs >= minRuns && done() {
			break
		}
	}
	return nil
}

// isBad runs a commit until it is on one end's side of the middle, and differs from the other end.
func (s *Search) isBad(ctx context.Context, step, good, commit, bad int) (isBad bool, err error) {
	for runs := minRuns - 1; runs <= s.MaxRuns; runs++ {
		if err := s.runUpTo(ctx, commit, runs); err != nil {
			return false, err
		} else if !s.results[commit].has(s.Steps[step]) {
			return false, fmt.Errorf("%w for %s", ErrSkip, nameOf(s.Steps[step]))
		}
		isBad = s.size(step, good, commit) > s.size(step, good, bad)/2
		if isBad && s.shows(ctx, step, good, commit, 0) || !isBad && s.shows(ctx, step, commit, bad, 0) {
			break
		}
	}
	verdict := map[bool]string{false: "good", true: "bad"}[isBad]
	s.Report("%s is %s after %s: %s", display.Commit(s.Commits[commit]), verdict, display.Count(s.results[commit].runs, "run"), s.change(step, good, commit))
	return isBad, nil
}

// expected returns the size that a step should have here, given its size on the runners.
func (s *Search) expected(step, good int) float64 {
	st := s.Steps[step]
	if st.Before == 0 {
		return math.Abs(st.After)
	}
	return math.Abs((st.After/st.Before - 1) * s.results[good].level(st))
}

func (s *Search) showsAtEnds(ctx context.Context, step, good, bad int) bool {
	return s.shows(ctx, step, good, bad, shownShare*s.expected(step, good))
}
