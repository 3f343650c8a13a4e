package page

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// runsBrowsed allows for people opening many runs, in none of which noise should have a colour.
const runsBrowsed = 10

type runBody struct {
	runRow
	// Removed reports that its commit is no longer on its branch.
	Removed bool
	// Previous is the newest run that any row's previous result comes from.
	Previous *ledger.Run
	// Target is the branch to compare it with, if it is a pull request's run, and Push the side that names its push.
	Target, Push string
	Retractions  []ledger.Retraction
	Profiles     []compare.Profile
	Search       search
	Columns      map[string]column
	Rows         []resultRow
	Pager        pager
}

type resultRow struct {
	*ledger.Track
	Value  float64
	Spread string
	// Before is the track's last result before this one, if Delta is set.
	Before   float64
	Delta    delta
	previous ledger.RunID
	// Moved reports that the change is not within the noise that the track is known to have.
	Moved bool
}

func (row resultRow) change() float64 {
	if row.Before == 0 {
		return 0
	}
	return (row.Value - row.Before) / math.Abs(row.Before)
}

var resultOrders = map[string]order[resultRow]{
	"workload": {"Workload", func(a, b resultRow) int { return compareTracks(a.Track, b.Track) }, false},
	"phase":    {"Phase", func(a, b resultRow) int { return compareNames(a.Phase, b.Phase) }, false},
	"measure":  {"Measure", func(a, b resultRow) int { return compareNames(a.Measure, b.Measure) }, false},
	"value":    {"Value", func(a, b resultRow) int { return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Value, b.Value)) }, true},
	"change":   {"Change", func(a, b resultRow) int { return cmp.Compare(a.change(), b.change()) }, true},
}

func (s *Site) run(r *http.Request) (view, error) {
	run := byID(s.Ledger.Runs(), "r", r.PathValue("id"))
	if run == nil {
		return view{}, notFound("run", r.PathValue("id"))
	}
	notes, notesErr := s.Ledger.Notes(r.Context())
	retractions, retractionsErr := s.Retractions(r.Context())
	results, err := s.Ledger.Measurements(r.Context(), run.ID)
	if err := cmp.Or(err, notesErr, retractionsErr); err != nil {
		return view{}, err
	}
	past := s.History.View()
	body := runBody{runRow: runRow{run, notes[run.ID], gather.CountShards(s.Ledger.Runs(), notes)[run.ID]}, Search: searchOf(r), Removed: past.Removed(run.ID)}
	if ledger.IsPullRequest(run.Branch) {
		if body.Target, body.Push = past.Target(run), run.ID.String(); run.Commit != "" {
			body.Push = run.Branch + ",commit=" + run.Commit
		}
	}
	if body.Profiles, err = functions.List(r.Context(), s.Ledger.Results, run); err != nil {
		return view{}, err
	}
	body.Retractions = where(retractions, func(x ledger.Retraction) bool { return slices.Contains(x.Runs, run.ID) })

	for _, res := range results {
		if t := s.Ledger.Track(res.Track); t != nil && body.Search.matches(t.Group, t.Workload, t.Phase, t.Measure) {
			row := resultRow{Track: t, Value: res.Value}
			if res.HasSpread {
				row.Spread = margin(res.Spread)
			}
			body.Rows = append(body.Rows, row)
		}
	}
	slices.SortFunc(body.Rows, func(a, b resultRow) int { return compareTracks(a.Track, b.Track) })
	// To sort by change takes every row's previous result. Any other order needs only those of one page.
	byChange := strings.HasSuffix(r.URL.Query().Get("sort"), "change")
	if byChange {
		err = s.findBefore(r.Context(), past, &body)
	}
	body.Columns = sortRows(r, body.Rows, resultOrders)
	if body.Rows, body.Pager = paginate(r, body.Rows, resultsPerPage); !byChange {
		err = s.findBefore(r.Context(), past, &body)
	}
	if err == nil && slices.ContainsFunc(body.Rows, func(row resultRow) bool { return row.Moved }) {
		err = s.judgeRows(r.Context(), &body)
	}
	return view{template: "run", Title: "Run " + run.ID.String() + " of " + run.Suite, Section: "runs", Body: body}, err
}

// findBefore finds each row's previous result in its series, and sets
// body.Previous to the newest of their runs.
func (s *Site) findBefore(ctx context.Context, past *history.View, body *runBody) error {
	b, tracks := past.BranchOf(body.Run), make([]*ledger.Track, len(body.Rows))
	rows := map[*ledger.Track]*resultRow{}
	for i, row := range body.Rows {
		tracks[i], rows[row.Track] = row.Track, &body.Rows[i]
	}
	lines, err := read(ctx, b, tracks, b.WindowBefore(b.Rank(body.ID), past.Environment(&body.Labels), change.NoiseRuns))
	for _, l := range lines {
		if i := slices.IndexFunc(l.points, func(p history.Point) bool { return p.Run == body.ID }); i > 0 {
			row, before := rows[l.Track], l.points[i-1]
			row.Before, row.previous, row.Delta = before.Value, before.Run, newDelta(before.Value, row.Value, "")
			_, row.Moved = s.judgeChange(l.series.Track, row.Before, row.Value, runsBrowsed*body.Results)
			if body.Previous == nil || before.Rank > b.Rank(body.Previous.ID) {
				body.Previous = past.Runs()[before.Run-1]
			}
		}
	}
	return err
}

// judgeRows colours the rows by their verdicts in a comparison with the previous run, if the
// change that a row shows is also beyond that row's own noise.
func (s *Site) judgeRows(ctx context.Context, body *runBody) error {
	stored := gather.Stored{Ledger: s.Ledger, Config: s.Config, History: s.History}
	sides, err := stored.Runs(ctx, body.Previous, body.Run)
	if err != nil {
		return err
	}
	report, err := compare.Sides(ctx, sides...)
	if err != nil {
		return err
	}
	tones := map[result.Key]string{}
	for _, row := range report.Comparisons[0].Rows {
		// The noise within a run is often less than that between runs, so it is no ground for a colour.
		if row.P != nil && row.Basis != compare.ByHistory {
			continue
		}
		key := result.Key{Group: row.Group, Workload: row.Workload, Phase: row.Phase, Measure: row.Measure}
		tones[key] = verdictTone(row.Verdict)
		for _, p := range row.Phases {
			key.Phase = p.Phase
			tones[key] = verdictTone(row.Verdict)
		}
	}
	for i, row := range body.Rows {
		key := row.Key
		if key.ParentPhase = ""; row.previous == body.Previous.ID && row.Moved {
			body.Rows[i].Delta.Tone = tones[key]
		}
	}
	return nil
}
