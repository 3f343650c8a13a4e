// Package explain says why a step or a track has not alerted, how small a regression
// each track would alert on, and what would make that smaller.
//
// The command line and the page both show these sentences. The package changes nothing.
package explain

import (
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// An Explainer answers for one ledger.
type Explainer struct {
	Ledger  ledger.Findings
	Config  *config.Config
	History *history.History
	Triage  *triage.Triage
}

func (e Explainer) judgingOf(t *ledger.Track) config.Judging {
	return e.Config.JudgingOf(&t.Track, e.Ledger.MeasureOf(t).Better)
}
