package page

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	workloadsPerPage = 24
	mostMovers       = 10
)

type suiteBody struct {
	Name                     string
	Search                   search
	Branch, Measure, Commits choice
	// Movers are the first of Moved.
	Movers, Cards []trend
	Moved         int
	Pager         pager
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
	var span ledger.Span
	body.Commits, span = chooseRange(r, where(runs, func(run *ledger.Run) bool { return run.Branch == body.Branch.Value }), "30")

	heads := headsOf(where(tracks, func(t *ledger.Track) bool { return t.Measure == body.Measure.Value }))
	// Only the ends of each line are kept here: a large suite has a million points.
	var trends []trend
	if err := s.Ledger.Points(r.Context(), where(heads, func(t *ledger.Track) bool {
		return body.Search.finds(t.Group, t.Workload, t.Toolchain, t.Machine)
	}), span, func(t *ledger.Track, points []ledger.Point) error {
		tr := s.trendOf(line{t, points}, len(heads))
		tr.points = nil
		trends = append(trends, tr)
		return nil
	}); err != nil {
		return view{}, err
	}
	slices.SortFunc(trends, func(a, b trend) int { return compareTracks(a.Track, b.Track) })
	alike := map[result.Key]int{}
	for _, t := range heads {
		alike[t.Key]++
	}
	for i, t := range trends {
		if alike[t.Key] > 1 {
			trends[i].Runner = runner(t.Toolchain, t.Machine)
		}
	}
	movers := where(trends, func(t trend) bool { return t.moved })
	slices.SortStableFunc(movers, func(a, b trend) int { return cmp.Compare(size(b.Before, b.Newest), size(a.Before, a.Newest)) })
	body.Movers, body.Moved = firstOf(movers, mostMovers), len(movers)
	body.Cards, body.Pager = paginate(r, trends, workloadsPerPage)
	return view{
		template: "suite", Title: name, Section: "suites", Body: &body,
		Grafana: s.dashboard(series.SuiteDashboard, "var-"+series.Suite, name, "var-"+series.Branch, body.Branch.Value, "var-"+series.Measure, body.Measure.Value),
	}, s.drawSuite(r.Context(), &body, span)
}

// chooseBranch offers no pull requests, of which there may be thousands, unless it has to.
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
	return choose(r, "branch", "Branch", s.Config.DefaultBranch(), slices.SortedFunc(maps.Keys(branches), compareNames)...)
}

// headsOf returns the track that stands for each workload: its total or, with none, its timers.
func headsOf(tracks []*ledger.Track) []*ledger.Track {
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

func (s *Site) drawSuite(ctx context.Context, body *suiteBody, span ledger.Span) error {
	for i, mover := range body.Movers {
		lines, err := s.read(ctx, []*ledger.Track{mover.Track}, span)
		if err != nil {
			return err
		}
		if len(lines) > 0 {
			body.Movers[i].Chart = spark(lines[0])
		}
	}
	for i, card := range body.Cards {
		phases := where(s.siblings(card.Track), func(t *ledger.Track) bool { return isPhaseOf(t, card.Track) })
		lines, err := s.read(ctx, append([]*ledger.Track{card.Track}, phases...), span)
		if err != nil {
			return err
		}
		if len(lines) > 0 {
			body.Cards[i].Chart = s.draw(plot{line: lines[0], phases: lines[1:], small: true})
		}
	}
	return nil
}
