package alerting

import (
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func (al *Alerter) findOverBudget(firing map[string]ledger.Alert, now time.Time) {
	if !slices.ContainsFunc(al.Config.Policies(), func(p config.Policy) bool { return p.Budget != nil }) {
		return
	}
	over := groups{}
	for _, track := range al.ledger.Tracks() {
		judging := al.judgingOf(track)
		s := al.ledger.State(track.ID)
		if judging.Budget == nil || !s.Judged() || !al.isNews(al.ledger.Run(s.LastRun), now) || al.muted(track.ID, now) {
			continue
		}
		if budget := *judging.Budget; s.Newest != budget && (s.Newest > budget) != (judging.Better == result.Higher) {
			over.add(track, judging.AlertLabels, fmt.Sprintf("%s is %s against a budget of %s",
				display.Track(track.Track), display.Quantity(s.Newest, track.Unit), display.Quantity(budget, track.Unit)))
		}
	}
	al.fire(firing, over, series.AlertBudget, series.OverBudgetTracks, "result", "past budget")
}
