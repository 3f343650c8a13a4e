package page

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	phasesPerPage = 100
	maxElsewhere  = 12
)

type workloadBody struct {
	*ledger.Track
	Commits      choice
	Chart, Stack *chart
	Steps        []stepRow
	Rows         []phaseRow
	Pager        pager
	// Joined reports that the chart spans several toolchains or machines.
	Joined bool
	// Elsewhere is the same phase and measure on other branches, toolchains and machines.
	Elsewhere []*ledger.Track
}

type stepRow struct {
	step
	At *ledger.Run
}

type phaseRow struct {
	trend
	// Name is the phase's name without its parent's, and Depth how many levels it is
	// below the total.
	Name  string
	Depth int
}

// workload shows a large chart of one track, and lists the other phases and
// measures of its workload.
func (s *Site) workload(r *http.Request) (view, error) {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	track := s.Ledger.Track(ledger.TrackID(id))
	if track == nil {
		return view{}, notFound("track", r.PathValue("id"))
	}
	body, b, commits := workloadBody{Track: track}, s.branchOf(track), 0
	body.Commits, commits = chooseRange(r, "100")
	window, own := b.Last(commits), []*ledger.Track{track}
	whole, err := read(r.Context(), b, own, b.All())
	if len(whole) > 0 {
		window, own = whole[0].lastCommits(commits), whole[0].series.Tracks
	}
	lines, linesErr := read(r.Context(), b, s.workloadOf(track), window)
	if err := cmp.Or(err, linesErr); err != nil {
		return view{}, err
	}

	var marked []*ledger.Step
	for _, st := range s.Ledger.Steps() {
		if of := s.Ledger.Track(st.Track); st.State != ledger.StateRetired && slices.Contains(own, of) {
			body.Steps = append(body.Steps, stepRow{step{st, of, stepDelta(st)}, s.Ledger.Run(st.Run)})
		}
	}
	slices.SortFunc(body.Steps, func(x, y stepRow) int { return cmp.Compare(b.Rank(y.Run), b.Rank(x.Run)) })
	for _, row := range slices.Backward(body.Steps) {
		if window.Holds(b.Rank(row.Run)) {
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
		if row.Chart = sparkline(l); l.ParentPhase != "" {
			row.Depth = min(1+strings.Count(strings.TrimSuffix(l.Phase, row.Name), "/"), 4)
		}
		body.Rows = append(body.Rows, row)
	}
	elsewhere := where(s.Ledger.TracksOf(track.Workload), func(t *ledger.Track) bool {
		return t.Key == track.Key && t.Suite == track.Suite && !slices.Contains(own, t) && !ledger.IsPullRequest(t.Branch)
	})
	slices.Reverse(elsewhere)
	body.Joined = len(own) > 1
	body.Elsewhere = firstOf(elsewhere, maxElsewhere)
	return view{template: "workload", Title: display.Track(track.Track), Section: "suites", Grafana: s.trackDashboard(track), Body: body}, nil
}
