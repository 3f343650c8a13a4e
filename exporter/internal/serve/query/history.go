package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
)

// trackReader returns a reader for a metric that has one series for each track.
func (e *Engine) trackReader(kind projection.Kind) func(context.Context, *selection) error {
	return func(ctx context.Context, s *selection) error {
		read := e.ledger.Points
		// A track's newest result may lack a spread that older ones have. It is still
		// enough for a lookup of labels with no matchers.
		if s.depth != allSamples && (kind != projection.Spread || s.depth > lastSample && len(s.matchers) == 0) {
			read = e.ledger.Newest
		}
		return read(ctx, e.tracks(ctx, s), s.span, func(t *ledger.Track, points []ledger.Point) error {
			samples := points[:0]
			for _, p := range points {
				if value, ok := kind.Value(p); ok {
					p.Value = value
					samples = append(samples, p)
				}
			}
			if len(samples) == 0 {
				return nil
			}
			return s.emit(kind.Labels(t, ""), samples)
		})
	}
}

// readResults splits each track into a series for each of its commits.
func (e *Engine) readResults(ctx context.Context, s *selection) error {
	if s.depth == eachCommit && len(s.matchers) == 0 {
		return nil // The metrics about runs already list every commit.
	}
	commits := e.indexCommits(s)
	read := e.ledger.Points
	if s.depth == eachTrack && !commits.narrowed {
		read = e.ledger.Newest
	}
	listed := make([]bool, len(commits.names))
	return read(ctx, e.tracks(ctx, s), commits.span, func(t *ledger.Track, points []ledger.Point) error {
		points = slices.DeleteFunc(points, func(p ledger.Point) bool { return commits.of(p) < 0 })
		slices.SortStableFunc(points, func(a, b ledger.Point) int { return commits.of(a) - commits.of(b) })
		for len(points) > 0 {
			commit, n := commits.of(points[0]), 1
			for n < len(points) && commits.of(points[n]) == commit {
				n++
			}
			if s.depth != eachCommit || !listed[commit] {
				if err := s.emit(projection.WithCommit.Labels(t, commits.names[commit]), points[:n:n]); err != nil {
					return err
				}
			}
			listed[commit], points = true, points[n:]
		}
		return nil
	})
}

// A commitIndex numbers the commits that match a selection.
type commitIndex struct {
	names []string
	byRun []int // indexed by run id-1; -1 for a run that does not match
	// span is the smallest span that holds all matching runs.
	span     ledger.Span
	narrowed bool
}

func (e *Engine) indexCommits(s *selection) commitIndex {
	matchers := slices.DeleteFunc(slices.Clone(s.matchers), func(m *labels.Matcher) bool { return m.Name != series.Commit })
	runs := e.ledger.Runs()
	index := commitIndex{byRun: make([]int, len(runs)), span: ledger.Span{From: math.MaxInt64, To: math.MinInt64}, narrowed: len(matchers) > 0}
	var matching []*ledger.Run
	for i, run := range runs {
		index.byRun[i] = -1
		if s.span.Holds(run.Time) && !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches(run.Commit) }) {
			matching = append(matching, run)
		}
	}
	// Number the commits in order of time, so that a track's points need almost no sorting.
	slices.SortFunc(matching, func(a, b *ledger.Run) int { return cmp.Compare(a.Time, b.Time) })
	numbers := map[string]int{}
	for _, run := range matching {
		if _, ok := numbers[run.Commit]; !ok {
			numbers[run.Commit], index.names = len(index.names), append(index.names, run.Commit)
		}
		index.byRun[run.ID-1] = numbers[run.Commit]
		index.span = ledger.Span{From: min(index.span.From, run.Time), To: run.Time}
	}
	return index
}

func (c *commitIndex) of(p ledger.Point) int {
	if int(p.Run) > len(c.byRun) {
		return -1 // The run arrived after the index was built.
	}
	return c.byRun[p.Run-1]
}

func (e *Engine) readRuns(ctx context.Context, s *selection) (err error) {
	var notes map[ledger.RunID]ledger.Notes
	if s.family.Name == series.RunWarning {
		if notes, err = e.ledger.Notes(ctx); err != nil {
			return err
		}
	}
	for _, run := range e.ledger.Runs() {
		if run.Results == 0 || !s.span.Holds(run.Time) || !s.selector().Run(&run.Labels) {
			continue
		}
		for _, fact := range projection.FactsOf(run, s.family.Name, notes[run.ID].Warnings) {
			if err := s.emit(fact.Labels, []ledger.Point{{Run: run.ID, Time: run.Time, Value: fact.Value}}); err != nil {
				return err
			}
		}
	}
	return nil
}
