package page

import (
	"net/http"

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

func (s *Site) runs(r *http.Request) (view, error) {
	body := struct {
		Search search
		// Base is the base of a comparison, if one was chosen on another page.
		Base       *ledger.Run
		BaseListed bool
		Rows       []runRow
		Pager      pager
	}{Search: searchOf(r), Base: byID(s.Ledger.Runs(), "r", r.URL.Query().Get("base"))}
	notes, err := s.Ledger.Notes(r.Context())
	var runs []*ledger.Run
	runs, body.Pager = paginate(r, newestFirst(where(s.Ledger.Runs(), func(run *ledger.Run) bool {
		return !run.Empty() && body.Search.matches(run.ID.String(), run.Suite, run.Branch, branchName(run.Branch), run.Commit, run.Tag, run.Subject, run.Toolchain, run.Machine)
	})), runsPerPage)
	shards := gather.CountShards(s.Ledger.Runs(), notes)
	for _, run := range runs {
		body.Rows = append(body.Rows, runRow{run, notes[run.ID], shards[run.ID]})
		body.BaseListed = body.BaseListed || body.Base != nil && body.Base.ID == run.ID
	}
	return view{template: "runs", Title: "Runs", Section: "runs", Body: body}, err
}
