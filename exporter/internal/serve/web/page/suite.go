package page

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	workloadsPerPage = 24
	maxMovers        = 10
)

type suiteBody struct {
	Name                            string
	Search                          search
	Branch, Measure, Phase, Commits choice
	// Runners has a menu of toolchains and one of machines, if there are several to compare.
	Runners []sideMenu
	// Moved counts the trends that have moved, and Movers has the largest of them.
	Movers, Cards []trend
	Moved         int
	Pager         pager
	Abandoned     bool
	Warnings      []history.Warning
}

func (s *Site) suite(r *http.Request) (view, error) {
	name := r.URL.Query().Get("name")
	runs := where(s.Ledger.Runs(), func(run *ledger.Run) bool { return run.Suite == name && run.Results > 0 })
	if len(runs) == 0 {
		return view{}, notFound("suite", name)
	}
	body := suiteBody{Name: name, Search: searchOf(r), Branch: s.chooseBranch(r, runs)}
	tracks := where(s.Ledger.Tracks(), func(t *ledger.Track) bool { return t.Suite == name && t.Branch == body.Branch.Value })
	measures := map[string]bool{}
	for _, t := range tracks {
		measures[t.Measure] = true
	}
	body.Measure = choose(r, "measure", "Measure", result.Time, slices.Sorted(maps.Keys(measures))...)
	past := s.History.View()
	branch, live, commits := past.Branch(name, body.Branch.Value), past.Liveness(), 0
	body.Commits, commits = chooseRange(r, "30")
	window := branch.Last(commits)
	body.Abandoned, body.Warnings = branch.Abandoned(), where(past.Warnings(), func(w history.Warning) bool { return w.Suite == name })
	body.Runners = sideMenus(where(runs, func(run *ledger.Run) bool { return run.Branch == body.Branch.Value }), ",branch="+body.Branch.Value)

	tracks = where(tracks, func(t *ledger.Track) bool { return t.Measure == body.Measure.Value })
	topLevel := topLevelTracks(tracks)
	if body.Phase = choosePhase(r, tracks); body.Phase.Value != result.TotalPhase {
		topLevel = where(tracks, func(t *ledger.Track) bool { return t.Phase == body.Phase.Value })
	}
	keys := map[result.Key]bool{}
	for _, t := range topLevel {
		keys[t.Key] = true
	}
	found := func(t *ledger.Track) bool { return body.Search.matches(t.Group, t.Workload, t.Toolchain, t.Machine) }
	// Only the ends of each line are kept here: a large suite has a million points.
	var trends []trend
	alike := map[result.Key]int{}
	if err := branch.Read(r.Context(), where(topLevel, found), window, func(series *history.Series) error {
		if alike[series.Track.Key]++; slices.ContainsFunc(series.Tracks, found) {
			t := s.trendOf(line{series.Track, series, series.Points}, len(keys))
			t.Ended, t.line = live.End(t.Track, t.points[len(t.points)-1].Run) != history.Never, line{Track: t.Track}
			trends = append(trends, t)
		}
		return nil
	}); err != nil {
		return view{}, err
	}
	slices.SortFunc(trends, func(a, b trend) int { return compareTracks(a.Track, b.Track) })
	for i, t := range trends {
		if alike[t.Key] > 1 {
			trends[i].Runner = runner(t.Toolchain, t.Machine)
		}
	}
	movers := where(trends, func(t trend) bool { return t.moved && !t.Ended })
	slices.SortStableFunc(movers, func(a, b trend) int {
		return cmp.Compare(change.Size(b.Before, b.Newest), change.Size(a.Before, a.Newest))
	})
	body.Movers, body.Moved = firstOf(movers, maxMovers), len(movers)
	body.Cards, body.Pager = paginate(r, trends, workloadsPerPage)
	return view{
		template: "suite", Title: name, Section: "suites", Body: &body,
		Grafana: s.dashboard(series.SuiteDashboard, "var-"+series.Suite, name, "var-"+series.Branch, body.Branch.Value, "var-"+series.Measure, body.Measure.Value),
	}, s.drawSuite(r.Context(), &body, branch, window)
}

// chooseBranch returns the menu of branches. There may be thousands of pull
// requests, so it lists one only if it was asked for, or if the suite has nothing
// else.
func (s *Site) chooseBranch(r *http.Request, runs []*ledger.Run) choice {
	branches := map[string]bool{}
	for _, run := range runs {
		if !ledger.IsPullRequest(run.Branch) || run.Branch == r.URL.Query().Get("branch") {
			branches[run.Branch] = true
		}
	}
	if len(branches) == 0 {
		branches[runs[len(runs)-1].Branch] = true
	}
	return choose(r, "branch", "Branch", s.History.View().Trunk(runs[0].Suite), slices.SortedFunc(maps.Keys(branches), compareNames)...)
}

// choosePhase returns the menu of phases. The total stands for each workload as a whole.
func choosePhase(r *http.Request, tracks []*ledger.Track) choice {
	phases := map[string]bool{}
	for _, t := range tracks {
		phases[t.Phase] = true
	}
	delete(phases, result.TotalPhase)
	return choose(r, "phase", "Phase", result.TotalPhase, append([]string{result.TotalPhase}, slices.SortedFunc(maps.Keys(phases), compareNames)...)...)
}

// topLevelTracks returns the tracks that represent each workload: its total or, if
// it has none, its top-level timers.
func topLevelTracks(tracks []*ledger.Track) []*ledger.Track {
	totals := map[result.Track]bool{}
	for _, t := range tracks {
		if t.Phase == result.TotalPhase {
			totals[t.Track] = true
		}
	}
	return where(tracks, func(t *ledger.Track) bool {
		total := t.Track
		total.Phase, total.ParentPhase = result.TotalPhase, ""
		return t.Phase == result.TotalPhase || !totals[total] && (t.ParentPhase == "" || t.ParentPhase == result.TotalPhase)
	})
}

func (s *Site) drawSuite(ctx context.Context, body *suiteBody, b *history.Branch, w history.Window) error {
	for i, mover := range body.Movers {
		lines, err := read(ctx, b, []*ledger.Track{mover.Track}, w)
		if err != nil {
			return err
		}
		if len(lines) > 0 {
			body.Movers[i].Chart = sparkline(lines[0])
		}
	}
	for i, card := range body.Cards {
		phases := where(s.workloadOf(card.Track), func(t *ledger.Track) bool { return isPhaseOf(t, card.Track) })
		lines, err := read(ctx, b, append([]*ledger.Track{card.Track}, phases...), w)
		if err != nil {
			return err
		}
		if len(lines) > 0 {
			body.Cards[i].Chart = s.draw(plot{line: lines[0], phases: lines[1:], small: true})
		}
	}
	return nil
}
