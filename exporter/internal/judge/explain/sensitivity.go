package explain

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A Remedy is what would most improve a track's sensitivity.
type Remedy string

// The remedies.
const (
	MoreCommits     Remedy = "more commits"
	MoreRepetitions Remedy = "more repetitions"
	QuieterMachine  Remedy = "a quieter machine"
	Reruns          Remedy = "reruns"
)

const (
	// A track that shows goodSensitivity needs no remedy.
	goodSensitivity = 0.05
	// With fewer degrees of freedom than shortHistory, it is the history that is lacking.
	shortHistory = 20
	// A source of noise is the main one if it makes mainShare of the variance.
	mainShare = 0.5
)

// A Row is a track with its noise.
type Row struct {
	*ledger.Track
	ledger.Variation
	// WithinRun is the part of its variance that the spread of its repetitions explains.
	WithinRun float64
	// Remedy is empty if it needs none.
	Remedy Remedy
}

// Sensitivity returns a row for each of tracks that is live and judged, the least sensitive first.
// Those that cannot alert at all come before them.
func (e Explainer) Sensitivity(ctx context.Context, tracks []*ledger.Track) (rows []Row, err error) {
	live, newest := e.History.View().Liveness(), map[ledger.RunID]map[ledger.TrackID]ledger.Result{}
	for _, t := range tracks {
		state := e.Ledger.State(t.ID)
		if !state.Judged() || live.End(t, state.LastRun) != history.Never {
			continue
		}
		if newest[state.LastRun] == nil {
			results, err := e.Ledger.Measurements(ctx, state.LastRun)
			if err != nil {
				return nil, err
			}
			newest[state.LastRun] = map[ledger.TrackID]ledger.Result{}
			for _, m := range results {
				newest[state.LastRun][m.Track] = m
			}
		}
		rows = append(rows, newRow(t, state.Variation, newest[state.LastRun][t.ID]))
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Compare(cmp.Or(b.Sensitivity, math.Inf(1)), cmp.Or(a.Sensitivity, math.Inf(1)))
	})
	return rows, nil
}

func newRow(t *ledger.Track, v ledger.Variation, newest ledger.Result) Row {
	row := Row{Track: t, Variation: v}
	if n := len(newest.Repetitions); n > 1 && v.Noise > 0 {
		// The variance of a median is π/2 times that of a mean.
		row.WithinRun = min(math.Pi/2*newest.Spread*newest.Spread/float64(n)/(v.Noise*v.Noise), 1-v.SharedNoise)
	}
	switch {
	case v.Sensitivity > 0 && v.Sensitivity <= goodSensitivity:
	case v.DF < shortHistory:
		row.Remedy = MoreCommits
	case v.Sensitivity == 0:
	case row.WithinRun >= mainShare:
		row.Remedy = MoreRepetitions
	case v.SharedNoise >= mainShare:
		row.Remedy = QuieterMachine
	default:
		row.Remedy = Reruns
	}
	return row
}

// Advice returns a sentence for each remedy that rows call for, the most needed first.
func Advice(rows []Row) (advice []string) {
	type tally struct {
		Remedy
		n, within, shared float64
	}
	tallies := []tally{{Remedy: MoreCommits}, {Remedy: MoreRepetitions}, {Remedy: QuieterMachine}, {Remedy: Reruns}}
	for _, row := range rows {
		if i := slices.IndexFunc(tallies, func(t tally) bool { return t.Remedy == row.Remedy }); i >= 0 {
			tallies[i] = tally{row.Remedy, tallies[i].n + 1, tallies[i].within + row.WithinRun, tallies[i].shared + row.SharedNoise}
		}
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return cmp.Compare(b.n, a.n) })
	for _, t := range slices.DeleteFunc(tallies, func(t tally) bool { return t.n == 0 }) {
		var because string
		switch t.Remedy {
		case MoreCommits:
			because = fmt.Sprintf("it takes about %d to know the noise", shortHistory)
		case MoreRepetitions:
			because = fmt.Sprintf("%s of the variance is within a run, and four times as many would cut the noise by %s",
				display.Share(t.within/t.n), display.Share(1-math.Sqrt(1-0.75*t.within/t.n)))
		case QuieterMachine:
			because = display.Share(t.shared/t.n) + " of the variance comes from runs that are slow or fast as a whole, which can be taken out only in part"
		case Reruns:
			because = "the noise is between runs and little of it is shared, so two runs of each commit would cut it by up to 29%"
		}
		advice = append(advice, fmt.Sprintf("For %.0f of %s, %s would help: %s.", t.n, display.Count(len(rows), "result"), t.Remedy, because))
	}
	return advice
}
