package gather

import (
	"fmt"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/parsers/result"
)

// A builder pools the runs of a side by track.
type builder struct {
	compare.Side
	config *config.Config
	index  map[result.Track]int
}

func newBuilder(name string, c *config.Config) *builder {
	return &builder{Side: compare.Side{Source: compare.Source{Name: name}}, config: c, index: map[result.Track]int{}}
}

func (b *builder) describe(l result.Labels, warnings []string) {
	b.Commits, b.Toolchains, b.Machines = with(b.Commits, l.Commit), with(b.Toolchains, l.Toolchain), with(b.Machines, l.Machine)
	b.SharedHardware = b.SharedHardware || l.SharedHardware
	for _, warning := range warnings {
		b.Warnings = with(b.Warnings, warning)
	}
}

// add takes the machine that is to count as that of the result, and returns the track's series.
func (b *builder) add(t result.Track, s result.Sample, machine string) *compare.Series {
	judging := b.config.JudgingOf(&t, s.Better)
	t.Branch = "" // One commit may have been measured on several.
	if _, seen := b.index[t]; !seen {
		b.index[t] = len(b.Series)
		b.Series = append(b.Series, compare.Series{
			Track: t, Unit: s.Unit, Better: judging.Better,
			MinChange: judging.MinChange, MinAbsoluteChange: judging.MinAbsoluteChange, Ignore: judging.Ignore,
		})
	}
	run := compare.Run{Value: s.Value, Repetitions: s.Repetitions, Machine: machine}
	if s.HasSpread {
		run.Spread = s.Spread
	}
	series := &b.Series[b.index[t]]
	if series.Unit != s.Unit {
		b.Warnings = with(b.Warnings, fmt.Sprintf("left out %s in %s, since it also comes in %s", t.Measure, s.Unit, series.Unit))
		return series
	}
	series.Runs = append(series.Runs, run)
	return series
}

// remember adds to the history of a track, if the side has it.
func (b *builder) remember(t result.Track, p compare.Point) {
	t.Branch = ""
	if i, ok := b.index[t]; ok {
		s := &b.Series[i]
		s.History = append(s.History[max(len(s.History)+1-change.NoiseRuns, 0):], p)
	}
}
