package projection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// A file can warn of every line, and each warning is a series.
	maxWarnings      = 10
	maxWarningLength = 200

	sharedHardwareWarning = "the machine is shared with other jobs, so times may be noisy"
)

// A Fact is a sample about a run as a whole, at the run's time.
type Fact struct {
	Labels labels.Labels
	Value  float64
}

// Facts returns the samples that describe a run, given its drops' warnings in order.
func Facts(r *ledger.Run, warnings []string) []Fact {
	return slices.Concat(FactsOf(r, series.RunInfo, nil), FactsOf(r, series.RunTimestamp, nil), FactsOf(r, series.RunWarning, warnings))
}

// FactsOf returns those of [Facts] that are of one family.
func FactsOf(r *ledger.Run, family string, warnings []string) (facts []Fact) {
	fact := func(value float64, warning string) Fact {
		return Fact{Series(family,
			series.Branch, r.Branch, series.Commit, r.Commit, series.Machine, r.Machine, series.RunID, r.ID.String(),
			series.Suite, r.Suite, series.Tag, r.Tag, series.Toolchain, r.Toolchain, series.URL, r.URL, series.Warning, warning,
		), value}
	}
	switch family {
	case series.RunInfo:
		return []Fact{fact(1, "")}
	case series.RunTimestamp:
		return []Fact{fact(float64(r.Time)/1000, "")}
	}
	if r.SharedHardware {
		facts = append(facts, fact(1, sharedHardwareWarning))
	}
	for _, w := range warnings[:min(len(warnings), maxWarnings)] {
		facts = append(facts, fact(1, fmt.Sprintf("%.*s", maxWarningLength, strings.ToValidUTF8(w, "?"))))
	}
	// Two warnings may differ only in what was cut off.
	return slices.CompactFunc(facts, func(a, b Fact) bool { return labels.Equal(a.Labels, b.Labels) })
}
