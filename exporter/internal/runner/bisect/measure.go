package bisect

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/parsers/result"
)

// measured has the results of one commit.
type measured struct {
	runs  int
	byKey map[result.Key][]compare.Run
}

// portable leaves out of a key what depends on the machine, or follows from the rest.
func portable(k result.Key) result.Key {
	return result.Key{Group: k.Group, Workload: history.WithoutProcessors(k.Workload), Phase: k.Phase, Measure: k.Measure}
}

func keyOf(s api.Step) result.Key {
	return portable(result.Key{Group: s.Group, Workload: s.Workload, Phase: s.Phase, Measure: s.Measure})
}

func (m *measured) has(s api.Step) bool { return len(m.byKey[keyOf(s)]) > 0 }

func (m *measured) level(s api.Step) float64 {
	if !m.has(s) {
		return math.NaN()
	}
	var values []float64
	for _, run := range m.byKey[keyOf(s)] {
		values = append(values, run.Value)
	}
	return change.Median(values)
}

// runUpTo measures a commit until it has some number of runs.
func (s *Search) runUpTo(ctx context.Context, commit, runs int) error {
	if s.results[commit] == nil {
		s.results[commit] = &measured{byKey: map[result.Key][]compare.Run{}}
	}
	for m := s.results[commit]; m.runs < runs; m.runs++ {
		found, err := s.Measure(ctx, s.Commits[commit])
		if err != nil {
			return err
		}
		for _, run := range found {
			for _, sample := range run.Samples {
				// Repetitions are left out, since they miss the noise between runs.
				m.byKey[portable(sample.Key)] = append(m.byKey[portable(sample.Key)], compare.Run{Value: sample.Value})
			}
		}
		if !slices.ContainsFunc(s.Steps, m.has) {
			return fmt.Errorf("%w for %s", ErrSkip, nameOf(s.Steps[0]))
		}
	}
	return nil
}

func (s *Search) change(step, from, to int) Change {
	return Change{s.Steps[step], s.results[from].level(s.Steps[step]), s.results[to].level(s.Steps[step])}
}

// size is how far two commits differ in the direction of a step.
func (s *Search) size(step, from, to int) float64 {
	c := s.change(step, from, to)
	return (c.After - c.Before) * math.Copysign(1, c.Step.After-c.Step.Before)
}

// judge compares two commits, taking the direction of a step for the worse one.
func (s *Search) judge(ctx context.Context, step, from, to int) compare.Row {
	st, better := s.Steps[step], result.Lower
	if st.After < st.Before {
		better = result.Higher
	}
	side := func(commit int) compare.Side {
		track := result.Track{Key: result.Key{Workload: st.Workload, Phase: result.TotalPhase, Measure: st.Measure}}
		return compare.Side{Series: []compare.Series{{Track: track, Unit: st.Unit, Better: better, Runs: s.results[commit].byKey[keyOf(st)]}}}
	}
	if s.results[from].has(st) && s.results[to].has(st) {
		if report, err := compare.Sides(ctx, side(from), side(to)); err == nil { // The next run meets a cancellation too.
			return report.Comparisons[0].Rows[0]
		}
	}
	return compare.Row{Verdict: compare.Missing}
}

// shows reports whether two commits differ in a step's direction beyond their noise, and by at least some size.
func (s *Search) shows(ctx context.Context, step, from, to int, least float64) bool {
	return s.judge(ctx, step, from, to).Verdict == compare.Slower && s.size(step, from, to) >= least
}

// rulesOut reports whether more runs are of no use, since half the step would have shown.
func (s *Search) rulesOut(ctx context.Context, step, good, bad int) bool {
	row := s.judge(ctx, step, good, bad)
	return row.Verdict == compare.Missing || row.Verdict != compare.Unjudged && row.Threshold*math.Abs(row.Base.Value) <= s.expected(step, good)/2
}

// Environment returns the variables that tell a command which workloads matter. With no steps, all do.
func Environment(steps []api.Step) []string {
	var names, functions []string
	for _, s := range steps {
		name := keyOf(s).Workload
		function, _, _ := strings.Cut(name, "/")
		names, functions = append(names, name), append(functions, regexp.QuoteMeta(function))
	}
	distinct := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	pattern := "^(" + strings.Join(distinct(functions), "|") + ")($|/)"
	// Systems limit the length of a variable, and so many workloads are most of a suite anyway.
	const maxBytes = 30_000
	if len(steps) == 0 || len(strings.Join(distinct(names), "\n")) > maxBytes {
		names, pattern = nil, "."
	}
	return []string{"BENCHTAIL_WORKLOADS=" + strings.Join(distinct(names), "\n"), "BENCHTAIL_FILTER=" + pattern}
}
