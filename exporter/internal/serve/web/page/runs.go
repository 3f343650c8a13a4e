package page

import (
	"cmp"
	"math"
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

func (s *Site) runs(r *http.Request) (view, error) {
	body := struct {
		Search search
		// Base has been chosen on another page.
		Base       *ledger.Run
		BaseListed bool
		Rows       []runRow
		Pager      pager
	}{Search: searchOf(r), Base: byID(s.Ledger.Runs(), "r", r.URL.Query().Get("base"))}
	notes, err := s.Ledger.Notes(r.Context())
	var runs []*ledger.Run
	runs, body.Pager = paginate(r, newestFirst(where(s.Ledger.Runs(), func(run *ledger.Run) bool {
		return !run.Empty() && body.Search.finds(run.ID.String(), run.Suite, run.Branch, branchName(run.Branch), run.Commit, run.Tag, run.Subject, run.Toolchain, run.Machine)
	})), runsPerPage)
	shards := gather.CountShards(s.Ledger.Runs(), notes)
	for _, run := range runs {
		body.Rows = append(body.Rows, runRow{run, notes[run.ID], shards[run.ID]})
		body.BaseListed = body.BaseListed || body.Base != nil && body.Base.ID == run.ID
	}
	return view{template: "runs", Title: "Runs", Section: "runs", Body: body}, err
}

type runBody struct {
	runRow
	// Previous is the last run before it with the same branch, toolchain and machine.
	Previous *ledger.Run
	// Target is the branch to compare it with, if it is of a pull request.
	Target      string
	Retractions []ledger.Retraction
	Search      search
	Rows        []resultRow
	Pager       pager
}

type resultRow struct {
	*ledger.Track
	Value  float64
	Spread string
	// Before is the track's last result before this one, if Delta is set.
	Before float64
	Delta  delta
}

func (s *Site) run(r *http.Request) (view, error) {
	run := byID(s.Ledger.Runs(), "r", r.PathValue("id"))
	if run == nil {
		return view{}, notFound("run", r.PathValue("id"))
	}
	notes, err := s.Ledger.Notes(r.Context())
	retractions, retractionsErr := s.Retractions(r.Context())
	body := runBody{runRow: runRow{run, notes[run.ID], gather.CountShards(s.Ledger.Runs(), notes)[run.ID]}, Search: searchOf(r), Previous: s.previous(run)}
	if ledger.IsPullRequest(run.Branch) {
		body.Target = gather.TargetOf(run, s.Ledger.Runs(), s.Config.DefaultBranch())
	}
	body.Retractions = where(retractions, func(x ledger.Retraction) bool { return slices.Contains(x.Runs, run.ID) })
	lines, readErr := s.read(r.Context(), where(s.Ledger.Tracks(), func(t *ledger.Track) bool {
		return gives(run, t) && body.Search.finds(t.Group, t.Workload, t.Phase, t.Measure)
	}), ledger.Span{From: run.Time, To: run.Time})
	if err := cmp.Or(err, retractionsErr, readErr); err != nil {
		return view{}, err
	}
	slices.SortFunc(lines, func(a, b line) int { return compareTracks(a.Track, b.Track) })
	lines, body.Pager = paginate(r, lines, resultsPerPage)

	var tracks []*ledger.Track
	for _, l := range lines {
		tracks = append(tracks, l.Track)
	}
	earlier := map[ledger.TrackID]float64{}
	err = s.Ledger.Newest(r.Context(), inOrderOfID(tracks), ledger.Span{From: math.MinInt64, To: run.Time - 1}, func(t *ledger.Track, p []ledger.Point) error {
		earlier[t.ID] = p[0].Value
		return nil
	})
	for _, l := range lines {
		row := resultRow{Track: l.Track, Value: l.points[0].Value}
		if spread := l.points[0].Spread; !math.IsNaN(spread) {
			row.Spread = margin(spread)
		}
		if before, ok := earlier[l.ID]; ok {
			row.Before = before
			row.Delta, _ = s.move(l.Track, before, row.Value, run.Results)
		}
		body.Rows = append(body.Rows, row)
	}
	return view{template: "run", Title: "Run " + run.ID.String() + " of " + run.Suite, Section: "runs", Body: body}, err
}

func (s *Site) previous(run *ledger.Run) (previous *ledger.Run) {
	for _, o := range s.Ledger.Runs() {
		alike := o.Suite == run.Suite && o.Branch == run.Branch && o.Toolchain == run.Toolchain && o.Machine == run.Machine
		if alike && o.Results > 0 && o.Time < run.Time && (previous == nil || o.Time > previous.Time) {
			previous = o
		}
	}
	return previous
}
