package gather

import (
	"cmp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

func isPullRequest(r *ledger.Run) bool { return strings.HasPrefix(r.Branch, result.PullRequestPrefix) }

func isOnDefaultBranch(r *ledger.Run) bool { return r.Branch == result.DefaultBranch }

// A revision is the runs of one commit in one suite or, with no commit, those of one job.
type revision []*ledger.Run

func (r revision) has(commit string) bool { return sameCommit(r[0].Commit, commit) }

// A place sorts commits: by their index in git, and without one by time.
type place struct {
	index int
	time  int64
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.index, q.index), cmp.Compare(p.time, q.time))
}

// placeOf puts a commit that log lacks after the last one that was made by its time.
func placeOf(log *gitlog.Log, commit string, ms int64) place {
	if log == nil {
		return place{time: ms}
	}
	if i, found := log.Find(commit); found {
		return place{index: i}
	}
	i := len(log.Commits) - 1
	for i >= 0 && log.Commits[i].Time.UnixMilli() > ms {
		i--
	}
	return place{i, ms}
}

func (r revision) place(log *gitlog.Log) place {
	if isPullRequest(r[0]) {
		// A push may bring an older commit, or bring one back.
		return place{time: int64(r[len(r)-1].ID)}
	}
	return placeOf(log, r[0].Commit, r[0].Time)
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
	places := make(map[ledger.RunID]place, len(all))
	for _, r := range all {
		places[r[0].ID] = r.place(log)
	}
	slices.SortStableFunc(all, func(a, b revision) int { return places[a[0].ID].compare(places[b[0].ID]) })
	return all
}
