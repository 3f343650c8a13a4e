package query

import (
	"context"
	"math"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// readLatest gives each track the value that was its newest at every time.
func (e *Engine) readLatest(ctx context.Context, s *selection) error {
	tracks := e.tracks(s)
	emit := func(t *ledger.Track, points []ledger.Point) error { return s.emit(t.Series(s.family.Name), points) }
	if s.depth != allSamples {
		return e.ledger.Newest(ctx, tracks, ledger.Span{From: math.MinInt64, To: s.span.To}, emit)
	}

	return e.ledger.Levels(ctx, tracks, s.span, emit)
}

func (e *Engine) readBaselines(_ context.Context, s *selection) error {
	for _, t := range e.tracks(s) {
		if b, ok := e.ledger.State(t.ID); ok {
			if err := s.emitState(t.Series(s.family.Name), b.Since, b.Baseline); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Engine) readNoise(_ context.Context, s *selection) error {
	for _, t := range e.tracks(s) {
		if b, _ := e.ledger.State(t.ID); b.Noise > 0 {
			if err := s.emitState(t.Series(s.family.Name), b.Since, b.Noise); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Engine) readMeasures(_ context.Context, s *selection) error {
	for key, m := range e.ledger.Measures() {
		l := ledger.Series(s.family.Name,
			series.Suite, key.Suite, series.Measure, key.Measure, series.Unit, string(m.Unit), series.Better, string(m.Better))
		if err := s.emitState(l, 0, 1); err != nil {
			return err
		}
	}
	return nil
}

// A runner is what the runs of a track have in common.
type runner struct{ suite, toolchain, machine, branch string }

func runnerOf(run *ledger.Run) runner {
	return runner{run.Suite, run.Toolchain, run.Machine, run.Branch}
}

func (e *Engine) readLastRuns(_ context.Context, s *selection) error {
	last := map[runner]*ledger.Run{}
	for _, run := range e.ledger.Runs() {
		key := runnerOf(run)
		if run.Results > 0 && (last[key] == nil || run.ArrivedAt.After(last[key].ArrivedAt)) {
			last[key] = run
		}
	}
	for key, run := range last {
		l := ledger.Series(s.family.Name,
			series.Suite, key.suite, series.Toolchain, key.toolchain, series.Machine, key.machine, series.Branch, key.branch)
		arrived := run.ArrivedAt.UnixMilli()
		if err := s.emitState(l, min(arrived, run.Time), seconds(arrived)); err != nil {
			return err
		}
	}
	return nil
}

func seconds(ms int64) float64 { return float64(ms) / 1000 }
