package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// readLatest reads each track's newest value as of every moment, until the track ended.
func (e *Engine) readLatest(ctx context.Context, s *selection) error {
	return e.history.View().Liveness().Latest(ctx, e.tracks(ctx, s), s.span, s.depth != allSamples, func(t *ledger.Track, points []ledger.Point, end int64) error {
		return s.emitUntil(projection.OfTrack(t, s.family.Name), points, end)
	})
}

// levelReader returns a reader of one value from each track's level. It leaves out NaN.
func (e *Engine) levelReader(value func(ledger.Level) float64) func(context.Context, *selection) error {
	return func(ctx context.Context, s *selection) error {
		live := e.history.View().Liveness()
		for _, t := range e.tracks(ctx, s) {
			if state := e.ledger.State(t.ID); state.Judged() && !math.IsNaN(value(state.Level)) {
				point := ledger.Point{Time: state.Since, Value: value(state.Level)}
				if err := s.emitUntil(projection.OfTrack(t, s.family.Name), []ledger.Point{point}, live.End(t, state.LastRun)); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func knownNoise(l ledger.Level) float64 { return cmp.Or(l.Noise, math.NaN()) }

func knownSensitivity(l ledger.Level) float64 { return cmp.Or(l.Sensitivity, math.NaN()) }

func flaky(l ledger.Level) float64 {
	if l.Flaky == "" {
		return math.NaN()
	}
	return 1
}

// readMeasures reads the measures of each suite. A pull request's is used only if
// the suite's branches have none of that name.
func (e *Engine) readMeasures(_ context.Context, s *selection) error {
	measures, shown := e.ledger.Measures(), map[ledger.MeasureKey]bool{}
	for _, key := range slices.SortedFunc(maps.Keys(measures), func(a, b ledger.MeasureKey) int { return cmp.Compare(a.PullRequest, b.PullRequest) }) {
		m := measures[key]
		if key.PullRequest = ""; shown[key] {
			continue
		}
		shown[key] = true
		l := projection.Series(s.family.Name,
			series.Suite, key.Suite, series.Measure, key.Measure, series.Unit, string(m.Unit), series.Better, string(m.Better))
		if err := s.emitState(l, 0, 1); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) readLastRuns(_ context.Context, s *selection) error {
	view, last := e.history.View(), map[result.Track]*ledger.Run{}
	for _, run := range e.ledger.Runs() {
		key := run.Runner()
		if run.Results > 0 && (last[key] == nil || run.ArrivedAt.After(last[key].ArrivedAt)) {
			last[key] = run
		}
	}
	for key, run := range last {
		l := projection.Series(s.family.Name,
			series.Suite, key.Suite, series.Toolchain, key.Toolchain, series.Machine, key.Machine, series.Branch, key.Branch)
		arrived := run.ArrivedAt.UnixMilli()
		if err := s.emitUntil(l, []ledger.Point{{Time: min(arrived, run.Time), Value: seconds(arrived)}}, view.RunnerEnd(run)); err != nil {
			return err
		}
	}
	return nil
}

func seconds(ms int64) float64 { return float64(ms) / 1000 }
