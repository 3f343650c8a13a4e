package alerting

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// missedCommits is how many a regular workload must be absent from to have vanished.
const missedCommits = 3

// findVanished looks for workloads that were in each of their runner's commits,
// and are in none of its last few, nor in any other runner's.
func (al *Alerter) findVanished(firing map[string]ledger.Alert, view *history.View, now time.Time) {
	type runner struct {
		*history.Branch
		history.Environment
	}
	commits := map[runner][]*ledger.Run{} // a run for each, in order
	for _, b := range view.Branches() {
		for _, run := range b.Runs {
			r := runner{b, view.Environment(&run.Labels)}
			if n := len(commits[r]); n == 0 || b.Rank(commits[r][n-1].ID) != b.Rank(run.ID) {
				commits[r] = append(commits[r], run)
			}
		}
	}

	type workload struct{ suite, branch, group, name string }
	last := map[workload]*ledger.Track{} // its track that ran on the latest commit
	lastRank := func(track *ledger.Track) int {
		return view.Branch(track.Suite, track.Branch).Rank(al.ledger.State(track.ID).LastRun)
	}
	for _, track := range al.ledger.Tracks() {
		key := workload{track.Suite, track.Branch, track.Group, track.Workload}
		if al.ledger.State(track.ID).Judged() && (last[key] == nil || lastRank(track) > lastRank(last[key])) {
			last[key] = track
		}
	}

	gone, appearedAt := groups{}, sync.OnceValue(al.firstResults)
	for _, track := range slices.SortedFunc(maps.Values(last), func(a, b *ledger.Track) int { return cmp.Compare(a.ID, b.ID) }) {
		s, b := al.ledger.State(track.ID), view.Branch(track.Suite, track.Branch)
		runs := commits[runner{b, view.EnvironmentOf(track)}]
		index := func(run ledger.RunID) int {
			i, _ := slices.BinarySearchFunc(runs, b.Rank(run), func(r *ledger.Run, rank int) int { return cmp.Compare(b.Rank(r.ID), rank) })
			return i
		}
		end := index(s.LastRun)
		if s.StreakRun == 0 || end+missedCommits >= len(runs) || end-index(s.StreakRun) >= ledger.Streak || !al.isNews(runs[end+missedCommits], now) {
			continue
		}
		if judging := al.judgingOf(track); !judging.OneOff {
			item := strings.TrimSpace(track.Group + " " + track.Workload)
			if rule := al.renameRule(track, appearedAt()[runs[end+1].Time]); rule != "" {
				item += " (if it was renamed, this rule keeps its history: " + rule + ")"
			}
			gone.add(track, judging.AlertLabels, item)
		}
	}
	al.fire(firing, gone, series.AlertVanished, series.VanishedWorkloads, "workload", "stopped giving results")
}
