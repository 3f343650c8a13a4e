package page

import (
	"net/http"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	runsPerPage    = 50
	resultsPerPage = 100
)

type runRow struct {
	*ledger.Run
	ledger.Notes
	ShardCount gather.ShardCount
}

// The choices of which runs to list.
const (
	allRuns       = "all"
	retractedRuns = "retracted"
	warnedRuns    = "with warnings"
)

// A tickedRun is a side of a comparison that was chosen on another page of the list.
type tickedRun struct {
	Side string
	*ledger.Run
}

func (s *Site) runs(r *http.Request) (view, error) {
	query := r.URL.Query()
	body := struct {
		Search     search
		Only       choice
		Base, Head string
		Elsewhere  []tickedRun
		Rows       []runRow
		Pager      pager
	}{Search: searchOf(r), Only: choose(r, "only", "Runs", allRuns, allRuns, retractedRuns, warnedRuns), Base: query.Get("base"), Head: query.Get("head")}
	notes, err := s.Ledger.Notes(r.Context())
	var runs []*ledger.Run
	runs, body.Pager = paginate(r, newestFirst(where(s.Ledger.Runs(), func(run *ledger.Run) bool {
		if body.Only.Value == retractedRuns && run.Retracted == 0 || body.Only.Value == warnedRuns && len(notes[run.ID].Warnings) == 0 {
			return false
		}
		return !run.Empty() && body.Search.matches(run.ID.String(), run.Suite, run.Branch, branchName(run.Branch), run.Commit, run.Tag, run.Subject, run.Toolchain, run.Machine)
	})), runsPerPage)
	shards := gather.CountShards(s.Ledger.Runs(), notes)
	for _, run := range runs {
		body.Rows = append(body.Rows, runRow{run, notes[run.ID], shards[run.ID]})
	}
	for _, side := range []string{"base", "head"} {
		if run := byID(s.Ledger.Runs(), "r", query.Get(side)); run != nil && !slices.ContainsFunc(runs, func(listed *ledger.Run) bool { return listed.ID == run.ID }) {
			body.Elsewhere = append(body.Elsewhere, tickedRun{side, run})
		}
	}
	return view{template: "runs", Title: "Runs", Section: "runs", Body: body}, err
}
