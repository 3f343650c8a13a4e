package page

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	phasesPerPage = 100
	mostElsewhere = 12
)

type workloadBody struct {
	*ledger.Track
	Commits      choice
	Chart, Stack *chart
	Steps        []stepRow
	Rows         []phaseRow
	Pager        pager
	// Elsewhere is the same phase and measure on other branches, toolchains and machines.
	Elsewhere []*ledger.Track
}

type stepRow struct {
	step
	At *ledger.Run
}

type phaseRow struct {
	trend
	// Name is the last part of a phase that is Depth below the total.
	Name  string
	Depth int
}

// workload shows one track large, and the other phases and measures of its workload below.
func (s *Site) workload(r *http.Request) (view, error) {
	track := byID(s.Ledger.Tracks(), "", r.PathValue("id"))
	if track == nil {
		return view{}, notFound("track", r.PathValue("id"))
	}
	body := workloadBody{Track: track}
	var span ledger.Span
	body.Commits, span = chooseRange(r, where(s.Ledger.Runs(), func(run *ledger.Run) bool { return run.Results > 0 && gives(run, track) }), "100")
	lines, err := s.read(r.Context(), s.siblings(track), span)
	if err != nil {
		return view{}, err
	}

	var marked []*ledger.Step
	for _, st := range s.Ledger.Steps() {
		if st.Track == track.ID && st.State != ledger.StateRetired {
			body.Steps = append(body.Steps, stepRow{step{st, track, stepDelta(st)}, s.Ledger.Run(st.Run)})
		}
	}
	slices.SortFunc(body.Steps, func(a, b stepRow) int { return cmp.Compare(b.At.Time, a.At.Time) })
	for _, row := range slices.Backward(body.Steps) {
		if span.Holds(row.At.Time) {
			marked = append(marked, row.Step)
		}
	}
	if i := slices.IndexFunc(lines, func(l line) bool { return l.ID == track.ID }); i >= 0 {
		body.Chart = s.draw(plot{line: lines[i], steps: marked})
		if phases := where(lines, func(l line) bool { return isPhaseOf(l.Track, track) }); len(phases) > 0 {
			body.Stack = s.draw(plot{line: lines[i], phases: phases})
		}
	}

	var shown []line
	shown, body.Pager = paginate(r, lines, phasesPerPage)
	for _, l := range shown {
		row := phaseRow{trend: s.trendOf(l, len(lines)), Name: strings.TrimPrefix(l.Phase, l.ParentPhase+"/")}
		if row.Chart = spark(l); l.ParentPhase != "" {
			row.Depth = min(1+strings.Count(strings.TrimSuffix(l.Phase, row.Name), "/"), 4)
		}
		body.Rows = append(body.Rows, row)
	}
	elsewhere := where(s.Ledger.TracksOf(track.Workload), func(t *ledger.Track) bool {
		return t.Key == track.Key && t.Suite == track.Suite && t.ID != track.ID && !ledger.IsPullRequest(t.Branch)
	})
	slices.Reverse(elsewhere)
	body.Elsewhere = firstOf(elsewhere, mostElsewhere)
	return view{template: "workload", Title: display.Track(track.Track), Section: "suites", Grafana: s.trackDashboard(track), Body: body}, nil
}
