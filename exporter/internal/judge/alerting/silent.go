package alerting

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// A runner has a schedule once it has run minRuns times over minSpan.
	// Its last scheduleRuns show it.
	minRuns      = 6
	minSpan      = 48 * time.Hour
	scheduleRuns = 60
	// minSilence is the shortest time in which a runner can be overdue.
	minSilence = 3 * time.Hour
)

// findSilent looks for machines that are overdue by their usual schedule in a suite.
func (al *Alerter) findSilent(firing map[string]ledger.Alert, view *history.View, now time.Time) {
	type runner struct{ suite, machine string }
	runs := map[runner][]*ledger.Run{}
	for _, run := range al.ledger.Runs() {
		if run.Results > 0 && run.Branch != result.ReleaseBranch && !ledger.IsPullRequest(run.Branch) {
			r := runner{run.Suite, view.Environment(&run.Labels).Machine()}
			runs[r] = append(runs[r], run)
		}
	}
	for _, own := range runs {
		slices.SortFunc(own, func(a, b *ledger.Run) int { return cmp.Or(madeAt(a).Compare(madeAt(b)), cmp.Compare(a.ID, b.ID)) })
	}
	for r, own := range runs {
		judging := al.Config.JudgingOf(&result.Track{Suite: r.suite}, result.UnknownDirection)
		last := own[len(own)-1]
		allowed, regular := allowedSilence(own)
		// One that was dead long before its history was imported is no news.
		if !regular || judging.ExpectEvery > 0 || judging.OneOff || judging.Ignore || !al.isNews(last, now.Add(-allowed)) {
			continue
		}
		heard := slices.MaxFunc(own, func(a, b *ledger.Run) int { return a.ArrivedAt.Compare(b.ArrivedAt) }).ArrivedAt
		replaced := false
		for other, its := range runs {
			replaced = replaced || other.suite == r.suite && other != r && madeAt(its[0]).After(madeAt(last).Add(-allowed))
		}
		if now.Sub(heard) > allowed && !replaced {
			firing[fmt.Sprintf("%s %q", series.AlertSilent, r)] = ledger.Alert{
				Name: series.AlertSilent, Family: series.RunnerSilent, Value: 1,
				Labels:      withLabels(judging.AlertLabels, series.Suite, r.suite, series.Machine, r.machine),
				Summary:     fmt.Sprintf("%s: no results from %s since %s", r.suite, cmp.Or(r.machine, "its runner"), display.Time(heard)),
				Description: fmt.Sprintf("By its usual schedule it was due within %.0f hours.", allowed.Hours()),
			}
		}
	}
}

// findOverdue looks for suites that have had no run, from any machine, for longer than is configured.
func (al *Alerter) findOverdue(firing map[string]ledger.Alert, now time.Time) {
	heard := map[string]time.Time{}
	for _, run := range al.ledger.Runs() {
		if run.Results > 0 && !ledger.IsPullRequest(run.Branch) && run.ArrivedAt.After(heard[run.Suite]) {
			heard[run.Suite] = run.ArrivedAt
		}
	}
	for suite, at := range heard {
		if judging := al.Config.JudgingOf(&result.Track{Suite: suite}, result.UnknownDirection); judging.ExpectEvery > 0 && now.Sub(at) > judging.ExpectEvery {
			firing[fmt.Sprintf("%s expected %q", series.AlertSilent, suite)] = ledger.Alert{
				Name: series.AlertSilent, Family: series.RunnerSilent, Value: 1, Labels: withLabels(judging.AlertLabels, series.Suite, suite),
				Summary:     fmt.Sprintf("%s: no results since %s", suite, display.Time(at)),
				Description: fmt.Sprintf("By expect_every, a run is due every %s.", model.Duration(judging.ExpectEvery)),
			}
		}
	}
}

// allowedSilence returns how long a runner may be silent, if it has a schedule: twice
// the gap that only one in twenty exceeds, which allows for its weekends.
func allowedSilence(runs []*ledger.Run) (time.Duration, bool) {
	if len(runs) < minRuns || madeAt(runs[len(runs)-1]).Sub(madeAt(runs[0])) < minSpan {
		return 0, false
	}
	// Runs close together are one burst, or a busy day would hide the nights.
	var gaps []time.Duration
	for i := len(runs) - 1; i > 0 && len(gaps) < scheduleRuns; i-- {
		if gap := madeAt(runs[i]).Sub(madeAt(runs[i-1])); gap >= minSilence/2 {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) == 0 {
		return minSilence, true
	}
	slices.Sort(gaps)
	return 2 * gaps[len(gaps)-1-len(gaps)/20], len(gaps) >= minRuns-1 || len(runs) >= scheduleRuns
}
