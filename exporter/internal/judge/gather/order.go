package gather

import (
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
)

// A revision is the runs of one commit in one suite or, with no commit, those of one job.
type revision []*ledger.Run

func (r revision) has(commit string) bool { return selector.Commit(commit).Matches(r[0].Commit) }

func (r revision) place(log *gitlog.Log) gitlog.Place {
	if ledger.IsPullRequest(r[0].Branch) {
		// A push may bring an older commit, or bring one back.
		return gitlog.Place{Time: int64(r[len(r)-1].ID)}
	}
	return log.Place(r[0].Commit, r[0].Time)
}

// revisions sorts the runs of one suite, which are in order of id, into revisions, oldest first.
func revisions(runs []*ledger.Run, log *gitlog.Log) []revision {
	type key struct {
		commit, job string
		alone       ledger.RunID
	}
	var (
		all   []revision
		index = map[key]int{}
	)
	for _, run := range runs {
		k := key{commit: run.Commit}
		if run.Commit == "" {
			if k.job = run.RunKey; k.job == "" {
				k.alone = run.ID
			}
		}
		if _, seen := index[k]; !seen {
			index[k], all = len(all), append(all, nil)
		}
		all[index[k]] = append(all[index[k]], run)
	}
	places := make(map[ledger.RunID]gitlog.Place, len(all))
	for _, r := range all {
		places[r[0].ID] = r.place(log)
	}
	slices.SortStableFunc(all, func(a, b revision) int { return places[a[0].ID].Compare(places[b[0].ID]) })
	return all
}
