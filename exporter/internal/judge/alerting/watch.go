package alerting

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// The alerts that are not about steps.

const (
	// missedCommits is how many a regular workload must be absent from to have vanished.
	missedCommits = 3
	// A runner has a rhythm once it has run leastRuns times over leastSpan.
	// Its last rhythmRuns tell it.
	leastRuns  = 6
	leastSpan  = 48 * time.Hour
	rhythmRuns = 60
	// leastSilence is the shortest time in which a runner can be overdue.
	leastSilence = 3 * time.Hour
)

// A roll gathers items into one alert for each suite and set of routing labels.
type roll map[string]*rollEntry

type rollEntry struct {
	labels map[string]string
	first  *ledger.Track
	items  []string
}

func (r roll) add(track *ledger.Track, routing map[string]string, item string) {
	labels := withLabels(routing, series.Suite, track.Suite)
	key := fmt.Sprintf("%q", labels)
	if r[key] == nil {
		r[key] = &rollEntry{labels: labels, first: track}
	}
	r[key].items = append(r[key].items, item)
}

func (t *Alerter) fire(firing map[string]ledger.Alert, r roll, name, family, noun, predicate string) {
	for key, e := range r {
		firing[name+" "+key] = ledger.Alert{
			Name: name, Family: family, Labels: e.labels, Value: float64(len(e.items)), DashboardURL: t.DashboardURL(e.first),
			Summary: fmt.Sprintf("%s: %s %s", e.first.Suite, display.Count(len(e.items), noun), predicate), Description: list(e.items),
		}
	}
}

// isNews reports whether a run was made within the maximum age.
func (t *Alerter) isNews(run *ledger.Run, now time.Time) bool {
	return now.Sub(madeAt(run)) < t.Config.Alerts.MaxAge
}

func madeAt(run *ledger.Run) time.Time { return cmp.Or(run.RunTime, time.UnixMilli(run.Time)) }

func (t *Alerter) findOverBudget(firing map[string]ledger.Alert, now time.Time) {
	if !slices.ContainsFunc(t.Config.Detection, func(p config.Policy) bool { return p.Budget != nil }) {
		return
	}
	over := roll{}
	for _, track := range t.ledger.Tracks() {
		judging := t.judgingOf(track)
		s, judged := t.ledger.State(track.ID)
		if judging.Budget == nil || !judged || !t.isNews(t.ledger.Run(s.LastRun), now) {
			continue
		}
		if budget := *judging.Budget; s.Newest != budget && (s.Newest > budget) != (judging.Better == result.Higher) {
			over.add(track, judging.AlertLabels, fmt.Sprintf("%s is %s against a budget of %s",
				display.Track(track.Track), display.Quantity(s.Newest, track.Unit), display.Quantity(budget, track.Unit)))
		}
	}
	t.fire(firing, over, series.AlertBudget, series.OverBudgetTracks, "result", "past budget")
}

// findVanished looks for workloads that were in each of their runner's commits,
// and are in none of its last few, nor in any other runner's.
func (t *Alerter) findVanished(firing map[string]ledger.Alert, o *history.View, now time.Time) {
	type runner struct {
		history.Line
		toolchain, machine string
	}
	commits := map[runner][]*ledger.Run{} // a run for each, in order
	for key, runs := range o.Lines {
		for _, run := range runs {
			r := runner{key, run.Toolchain, run.Machine}
			if n := len(commits[r]); run.Results > 0 && o.Rank(run.ID) != history.LeftOut && (n == 0 || o.Rank(commits[r][n-1].ID) != o.Rank(run.ID)) {
				commits[r] = append(commits[r], run)
			}
		}
	}

	type workload struct {
		history.Line
		group, name string
	}
	last := map[workload]*ledger.Track{} // its track that ran on the latest commit
	lastRank := func(track *ledger.Track) int {
		s, _ := t.ledger.State(track.ID)
		return o.Rank(s.LastRun)
	}
	for _, track := range t.ledger.Tracks() {
		key := workload{history.Line{Suite: track.Suite, Branch: track.Branch}, track.Group, track.Workload}
		if _, judged := t.ledger.State(track.ID); judged && (last[key] == nil || lastRank(track) > lastRank(last[key])) {
			last[key] = track
		}
	}

	gone := roll{}
	for _, track := range slices.SortedFunc(maps.Values(last), func(a, b *ledger.Track) int { return cmp.Compare(a.ID, b.ID) }) {
		s, _ := t.ledger.State(track.ID)
		runs := commits[runner{history.Line{Suite: track.Suite, Branch: track.Branch}, track.Toolchain, track.Machine}]
		index := func(run ledger.RunID) int {
			i, _ := slices.BinarySearchFunc(runs, o.Rank(run), func(r *ledger.Run, rank int) int { return cmp.Compare(o.Rank(r.ID), rank) })
			return i
		}
		end := index(s.LastRun)
		if s.StreakRun == 0 || end+missedCommits >= len(runs) || end-index(s.StreakRun) >= ledger.Streak || !t.isNews(runs[end+missedCommits], now) {
			continue
		}
		if judging := t.judgingOf(track); !judging.OneOff {
			gone.add(track, judging.AlertLabels, strings.TrimSpace(track.Group+" "+track.Workload))
		}
	}
	t.fire(firing, gone, series.AlertVanished, series.VanishedWorkloads, "workload", "stopped giving results")
}

// findSilent looks for machines that are overdue by their own rhythm in a suite.
func (t *Alerter) findSilent(firing map[string]ledger.Alert, o *history.View, now time.Time) {
	type runner struct{ suite, machine string }
	runs := map[runner][]*ledger.Run{}
	for key, inLine := range o.Lines {
		for _, run := range inLine {
			if r := (runner{run.Suite, run.Machine}); run.Results > 0 && key.Branch != result.ReleaseBranch {
				runs[r] = append(runs[r], run)
			}
		}
	}
	for _, own := range runs {
		slices.SortFunc(own, func(a, b *ledger.Run) int { return cmp.Or(madeAt(a).Compare(madeAt(b)), cmp.Compare(a.ID, b.ID)) })
	}
	for r, own := range runs {
		judging := t.Config.JudgingOf(&result.Track{Suite: r.suite}, result.UnknownDirection)
		last := own[len(own)-1]
		patience, regular := patienceWith(own)
		// One that was dead long before its history was imported is no news.
		if !regular || judging.OneOff || judging.Ignore || !t.isNews(last, now.Add(-patience)) {
			continue
		}
		heard := slices.MaxFunc(own, func(a, b *ledger.Run) int { return a.ArrivedAt.Compare(b.ArrivedAt) }).ArrivedAt
		replaced := false
		for other, its := range runs {
			replaced = replaced || other.suite == r.suite && other != r && madeAt(its[0]).After(madeAt(last).Add(-patience))
		}
		if now.Sub(heard) > patience && !replaced {
			firing[fmt.Sprintf("%s %q", series.AlertSilent, r)] = ledger.Alert{
				Name: series.AlertSilent, Family: series.RunnerSilent, Value: 1,
				Labels:      withLabels(judging.AlertLabels, series.Suite, r.suite, series.Machine, r.machine),
				Summary:     fmt.Sprintf("%s: no results from %s since %s", r.suite, cmp.Or(r.machine, "its runner"), display.Time(heard)),
				Description: fmt.Sprintf("By its usual rhythm it was due within %.0f hours.", patience.Hours()),
			}
		}
	}
}

// patienceWith returns how long a runner may be silent, if it has a rhythm: twice
// the gap that only one in twenty exceeds, which allows for its weekends.
func patienceWith(runs []*ledger.Run) (time.Duration, bool) {
	if len(runs) < leastRuns || madeAt(runs[len(runs)-1]).Sub(madeAt(runs[0])) < leastSpan {
		return 0, false
	}
	// Runs close together are one burst, or a busy day would hide the nights.
	var gaps []time.Duration
	for i := len(runs) - 1; i > 0 && len(gaps) < rhythmRuns; i-- {
		if gap := madeAt(runs[i]).Sub(madeAt(runs[i-1])); gap >= leastSilence/2 {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) == 0 {
		return leastSilence, true
	}
	slices.Sort(gaps)
	return 2 * gaps[len(gaps)-1-len(gaps)/20], len(gaps) >= leastRuns-1 || len(runs) >= rhythmRuns
}
