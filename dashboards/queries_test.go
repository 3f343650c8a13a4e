package dashboards_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/benchtail/benchtail/exporter/series"
)

const nameLabel = "__name__"

var (
	// reference matches $name and ${name:format}, but not Grafana's own $__name.
	reference   = regexp.MustCompile(`\$\{?([a-z]\w*)`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	queryResult = regexp.MustCompile(`^query_result\((.+)\)$`)
	durations   = regexp.MustCompile(`\$__range\b`)
	numbers     = regexp.MustCompile(`\$__\w+|\$\{[\w:]+\}`)
)

func TestVariablesAreDefinedBeforeUse(t *testing.T) {
	eachBoard(t, func(t *testing.T, b board) {
		defined := map[string]bool{}
		check := func(where, text string) {
			for _, m := range reference.FindAllStringSubmatch(text, -1) {
				if !defined[m[1]] {
					t.Errorf("%s uses $%s, which is not defined by then", where, m[1])
				}
			}
		}
		for _, v := range b.Templating.List {
			check("variable "+v.Name, v.Query+v.Datasource.UID)
			defined[v.Name] = true
		}
		check("the dashboard", string(b.raw))
	})
}

func TestLinksLeadToDashboardsAndTheirVariables(t *testing.T) {
	variables := map[string][]string{}
	eachBoard(t, func(_ *testing.T, b board) {
		for _, v := range b.Templating.List {
			if !v.SkipURLSync {
				variables[b.UID] = append(variables[b.UID], v.Name)
			}
		}
	})
	link := regexp.MustCompile(`"/d/([\w-]+)([^"]*)"`)
	parameter := regexp.MustCompile(`var-(\w+)=|\$\{(\w+):queryparam\}`)
	eachBoard(t, func(t *testing.T, b board) {
		reached := map[string]bool{b.UID: true}
		for _, l := range link.FindAllStringSubmatch(string(b.raw), -1) {
			reached[l[1]] = true
			for _, p := range parameter.FindAllStringSubmatch(l[2], -1) {
				if name := p[1] + p[2]; !slices.Contains(variables[l[1]], name) {
					t.Errorf("%s sets $%s, which a link cannot set there", l[0], name)
				}
			}
		}
		if got, want := slices.Sorted(maps.Keys(reached)), slices.Sorted(maps.Keys(variables)); !slices.Equal(got, want) {
			t.Errorf("links lead to %v, want %v", got, want)
		}
	})
}

func TestDashboardQueries(t *testing.T) {
	eachBoard(t, func(t *testing.T, b board) {
		check := func(where string, ds datasource, q target) {
			if ds.UID != "${datasource}" {
				t.Errorf("%s asks data source %q, not the chosen one", where, ds.UID)
			}
			if q.Instant == q.Range || q.Range && q.Interval == "" {
				t.Errorf("%s is neither an instant query nor one with a step of its own, and would miss sparse samples", where)
			}
			checkQuery(t, numbers.ReplaceAllString(durations.ReplaceAllString(q.Expr, "1y"), "1"))
		}
		for _, p := range b.Panels {
			for _, q := range p.Targets {
				check(p.Title, p.Datasource, q)
			}
		}
		for _, a := range b.Annotations.List {
			check(a.Name, a.Datasource, a.Target)
		}
		for _, v := range b.Templating.List {
			if v.Type != "query" {
				continue
			}
			m := labelValues.FindStringSubmatch(v.Query)
			if m == nil {
				m = queryResult.FindStringSubmatch(v.Query)
			}
			if m == nil {
				t.Fatalf("variable %s: cannot read %q", v.Name, v.Query)
			}
			check(v.Name, v.Datasource, target{Expr: m[1], Instant: true})
		}
	})
}

// checkQuery checks that a query parses, and that each of its selectors names
// metrics that exist and labels that they have.
func checkQuery(t *testing.T, query string) {
	t.Helper()
	expr, err := parser.NewParser(parser.Options{}).ParseExpr(query)
	if err != nil {
		t.Errorf("%s: %v", query, err)
		return
	}
	for _, matchers := range parser.ExtractSelectors(expr) {
		fits := func(f series.Family) bool {
			for _, m := range matchers {
				if m.Name == nameLabel && !m.Matches(f.Name) ||
					m.Name != nameLabel && !slices.Contains(f.Labels, m.Name) {
					return false
				}
			}
			return true
		}
		// These series are not in Families: the scraper adds "up", and a histogram has a
		// sum and a count.
		implied := []series.Family{{Name: "up"}, {Name: series.QueryDuration + "_sum"}, {Name: series.QueryDuration + "_count"}}
		if !slices.ContainsFunc(append(series.Families(), implied...), fits) {
			t.Errorf("%s: no family fits %v", query, matchers)
		}
	}
}

func TestOnlyHiddenVariablesFollowTheTimeRange(t *testing.T) {
	const onLoad, onRangeChange = 1, 2
	eachBoard(t, func(t *testing.T, b board) {
		for _, v := range b.Templating.List {
			if want := map[bool]int{false: onLoad, true: onRangeChange}[v.SkipURLSync]; v.Type == "query" && v.Refresh != want {
				t.Errorf("$%s has the refresh %d, want %d", v.Name, v.Refresh, want)
			}
		}
	})
}

func TestLinksToCompareKeepTheMeasureAndThePhase(t *testing.T) {
	eachBoard(t, func(t *testing.T, b board) {
		for _, link := range regexp.MustCompile(`"/d/`+series.CompareDashboard+`\?[^"]*"`).FindAllString(string(b.raw), -1) {
			if !strings.Contains(link, "var-measure=") || !strings.Contains(link, "var-phase=") {
				t.Error(link)
			}
		}
	})
}
