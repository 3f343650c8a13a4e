package projection

import (
	"math"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Kind is one of the series that a result becomes.
type Kind int

// The kinds.
const (
	// WithCommit is a series for each commit of a track.
	WithCommit Kind = iota
	// WithoutCommit is the same values as one series.
	WithoutCommit
	// Spread is the spread of the repetitions, where a result has one.
	Spread
)

// The names are joined once, and not for each of a million series.
var resultNames, trackNames = namesOf(series.Result), namesOf(series.Track)

func namesOf(p series.Prefix) map[result.Unit]string {
	names := map[result.Unit]string{}
	for _, u := range series.Units() {
		names[u] = p.In(u)
	}
	return names
}

// Family returns the name of the kind's metric for tracks of a unit.
func (k Kind) Family(unit result.Unit) string {
	switch k {
	case WithCommit:
		return resultNames[unit]
	case WithoutCommit:
		return trackNames[unit]
	}
	return series.Spread
}

// Labels returns those of the series that holds a track's result for a commit. Any
// more are given as names and values in turn.
func (k Kind) Labels(t *ledger.Track, commit string, more ...string) labels.Labels {
	if k == WithCommit {
		more = append([]string{series.Commit, commit}, more...)
	}
	return OfTrack(t, k.Family(t.Unit), more...)
}

// Value returns a result's sample, and whether it has one of this kind.
func (k Kind) Value(p ledger.Point) (float64, bool) {
	if k == Spread {
		return p.Spread, !math.IsNaN(p.Spread)
	}
	return p.Value, true
}
