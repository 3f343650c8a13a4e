package dashboards_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/benchtail/benchtail/exporter/series"
)

const nameLabel = "__name__"

var (
	// reference matches $name and ${name:format}, but not Grafana's own $__name.
	reference   = regexp.MustCompile(`\$\{?([a-z]\w*)`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	timeRange   = regexp.MustCompile(`\$__range\b`)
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

func TestDashboardQueries(t *testing.T) {
	eachBoard(t, func(t *testing.T, b board) {
		check := func(where string, ds datasource, q target) {
			if ds.UID != "${datasource}" {
				t.Errorf("%s asks data source %q, not the chosen one", where, ds.UID)
			}
			if !q.Instant || q.Range {
				t.Errorf("%s is a range query, which misses sparse samples", where)
			}
			checkQuery(t, timeRange.ReplaceAllString(q.Expr, "1y"))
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
		// The scraper adds up.
		if !slices.ContainsFunc(append(series.Families(), series.Family{Name: "up"}), fits) {
			t.Errorf("%s: no family fits %v", query, matchers)
		}
	}
}
