package page

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

type compareBody struct {
	Base, Suite string
	Heads       []string
	Suites      []string
	Runners     []sideMenu
	Search      search
	// Error says why there is no Report, if one was asked for.
	Error string
	*compare.Report
	Pairs []pair
	// Pair is the comparison that Rows belong to.
	Pair      pair
	Columns   map[string]column
	Rows      []compareRow
	Functions []*functionsView
	Pager     pager
}

type pair struct {
	compare.Comparison
	Number     int
	Name, Link string
}

type compareRow struct {
	compare.Row
	Link   string
	Change delta
	// Values has an entry for each side. It is set only if there are several heads.
	Values []*float64
}

var comparisonOrders = map[string]order[compare.Row]{
	"workload": {"Workload", func(a, b compare.Row) int { return compareNames(a.Name(), b.Name()) }, false},
	"measure":  {"Measure", func(a, b compare.Row) int { return compareNames(a.Measure, b.Measure) }, false},
	"verdict":  {"Verdict", func(a, b compare.Row) int { return cmp.Compare(a.Verdict, b.Verdict) }, false},
	"change":   {"Change", func(a, b compare.Row) int { return cmp.Compare(*cmp.Or(a.Delta, new(0.0)), *cmp.Or(b.Delta, new(0.0))) }, true},
}

// A sideMenu offers the toolchains or the machines of some runs as the sides of a comparison.
type sideMenu struct {
	Label string
	// Terms narrow each side further.
	Terms string
	// Names has the most recently used first.
	Names []string
}

// sideMenus returns a menu for each of the two labels that has several values.
func sideMenus(runs []*ledger.Run, terms string) []sideMenu {
	const most = 30 // Machines may have another name in every run.
	menus := []sideMenu{{Label: series.Toolchain, Terms: terms}, {Label: series.Machine, Terms: terms}}
	for _, run := range newestFirst(runs) {
		for i, name := range []string{run.Toolchain, run.Machine} {
			if m := &menus[i]; name != "" && len(m.Names) < most && !slices.Contains(m.Names, name) {
				m.Names = append(m.Names, name)
			}
		}
	}
	return where(menus, func(m sideMenu) bool { return len(m.Names) > 1 })
}

func (s *Site) showComparison(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	body := compareBody{Base: strings.TrimSpace(query.Get("base")), Suite: query.Get("suite"), Search: searchOf(r)}
	for _, head := range query["head"] {
		if head = strings.TrimSpace(head); head != "" {
			body.Heads = append(body.Heads, head)
		}
	}
	suites := map[string]bool{}
	runs := where(s.Ledger.Runs(), func(run *ledger.Run) bool { return run.Results > 0 })
	for _, run := range runs {
		suites[run.Suite] = true
	}
	body.Suites = slices.SortedFunc(maps.Keys(suites), compareNames)

	status := http.StatusOK
	if body.Base != "" || len(body.Heads) > 0 {
		if report, failure, err := s.Compare(r.Context(), body.Suite, body.Base, body.Heads); err != nil {
			status, body.Error = failure, err.Error()
		} else {
			s.layOut(r, &body, report)
		}
	}
	if body.Report == nil {
		body.Runners = sideMenus(where(runs, func(run *ledger.Run) bool { return body.Suite == "" || run.Suite == body.Suite }), "")
	}
	s.write(w, r, status, view{template: "compare", Title: cmp.Or(body.Pair.Name, "Compare"), Section: "compare", Body: body}, nil)
}

func (s *Site) layOut(r *http.Request, body *compareBody, report *compare.Report) {
	body.Report = report
	for i, c := range report.Comparisons {
		name := report.Sides[c.Head].Name + " against " + report.Sides[c.Base].Name
		body.Pairs = append(body.Pairs, pair{c, i, name, here(r, "pair", strconv.Itoa(i), "page", "")})
	}
	n, _ := strconv.Atoi(r.URL.Query().Get("pair"))
	body.Pair = body.Pairs[min(max(n, 0), len(body.Pairs)-1)]
	for i, d := range body.Pair.Profiles {
		body.Functions = append(body.Functions, newFunctionsView(d, report.Sides[body.Pair.Base].Profiles, report.Sides[body.Pair.Head].Profiles, i == 0))
	}

	rows := where(body.Pair.Rows, func(row compare.Row) bool {
		return body.Search.matches(row.Name(), row.Measure, string(row.Verdict), verdictTone(row.Verdict))
	})
	body.Columns = sortRows(r, rows, comparisonOrders)
	rows, body.Pager = paginate(r, rows, resultsPerPage)
	values := map[compare.Subject][]*float64{}
	for _, v := range report.Variants {
		values[v.Subject] = v.Values
	}
	for _, row := range rows {
		shown := compareRow{Row: row, Change: delta{minus(row.Change()), verdictTone(row.Verdict)}}
		if row.Delta == nil && row.Base != nil && row.Head != nil {
			shown.Change = newDelta(row.Base.Value, row.Head.Value, shown.Change.Tone)
		}
		if len(report.Sides) > 2 {
			shown.Values = make([]*float64, len(report.Sides))
			copy(shown.Values, values[row.Subject])
		}
		// Prefer the base's track: if the head is a pull request, only the base has a history.
		shown.Link = cmp.Or(s.linkTo(row.Subject, report.Sides[body.Pair.Base]), s.linkTo(row.Subject, report.Sides[body.Pair.Head]))
		body.Rows = append(body.Rows, shown)
	}
}

func verdictTone(v compare.Verdict) string {
	switch v {
	case compare.Slower:
		return worse
	case compare.Faster:
		return better
	}
	return ""
}

// linkTo returns the URL of a subject's track on one side, or "" if it has none there.
func (s *Site) linkTo(subject compare.Subject, side compare.Source) string {
	for _, t := range s.Ledger.TracksOf(subject.Workload) {
		wanted := result.Track{
			Key:   result.Key{Group: subject.Group, Workload: t.Workload, Phase: subject.Phase, ParentPhase: t.ParentPhase, Measure: subject.Measure},
			Suite: cmp.Or(subject.Suite, t.Suite), Branch: t.Branch, Toolchain: cmp.Or(subject.Toolchain, t.Toolchain), Machine: cmp.Or(subject.Machine, t.Machine),
		}
		if wanted == t.Track && slices.ContainsFunc(side.RunIDs, func(id string) bool {
			run := byID(s.Ledger.Runs(), "r", id)
			return run != nil && sameRunLabels(run, t)
		}) {
			return trackLink(t)
		}
	}
	return ""
}
