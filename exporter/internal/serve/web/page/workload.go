package page

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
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
	// Adjusted is the same track without the noise that its runs share, if there is any.
	Adjusted *chart
	// Why says whether it alerts, and what that would take.
	Why   []string
	Form  muteForm
	Steps []stepRow
	Rows  []phaseRow
	Pager pager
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

func (s *Site) trackOf(id string) (*ledger.Track, error) {
	n, _ := strconv.ParseInt(id, 10, 64)
	if track := s.Ledger.Track(ledger.TrackID(n)); track != nil {
		return track, nil
	}
	return nil, notFound("workload", id)
}

func (s *Site) showWorkload(w http.ResponseWriter, r *http.Request) {
	var v view
	track, err := s.trackOf(r.PathValue("id"))
	if err == nil {
		v, err = s.workload(w, r, track, "")
	}
	s.write(w, r, http.StatusOK, v, err)
}

// workload shows a large chart of one track, and lists the other phases and
// measures of its workload. Refusal says why its form was just refused.
func (s *Site) workload(w http.ResponseWriter, r *http.Request, track *ledger.Track, refusal string) (view, error) {
	body, b, commits := workloadBody{Track: track, Form: s.muteFormOf(w, r, track, refusal)}, s.branchOf(track), 0
	body.Commits, commits = chooseRange(r, "100")
	window, own := b.Last(commits), []*ledger.Track{track}
	in, err := s.Triage.Inspect(r.Context(), track)
	if in.Series != nil {
		window, own = line{points: in.Series.Points}.lastCommits(commits), in.Series.Tracks
	}
	body.Why = s.Explainer.Track(track, in, time.Now())
	lines, linesErr := read(r.Context(), b, s.workloadOf(track), window)
	if err := cmp.Or(err, linesErr); err != nil {
		return view{}, err
	}

	var marked []*ledger.Step
	for _, st := range s.Ledger.Steps() {
		if of := s.Ledger.Track(st.Track); st.State != ledger.StateRetired && slices.Contains(own, of) {
			body.Steps = append(body.Steps, stepRow{step{Step: st, Of: of, Delta: stepDelta(st)}, s.Ledger.Run(st.Run)})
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
			body.Stack = s.draw(plot{line: lines[i], phases: phases, commits: body.Commits.Value})
		}
		body.Adjusted = s.draw(plot{line: line{track, in.Series, where(in.Adjusted, func(p history.Point) bool { return window.Holds(p.Rank) })}})
	}

	var shown []line
	shown, body.Pager = paginate(r, lines, phasesPerPage)
	for _, l := range shown {
		row := phaseRow{trend: s.trendOf(l, len(lines)), Name: phaseName(strings.TrimPrefix(l.Phase, l.ParentPhase+"/"))}
		if row.Chart = sparkline(l); l.ParentPhase != "" {
			row.Depth = min(1+strings.Count(strings.TrimSuffix(l.Phase, strings.TrimPrefix(l.Phase, l.ParentPhase+"/")), "/"), 4)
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
