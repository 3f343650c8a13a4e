package deploy_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A board is the part of a dashboard that asks questions.
type board struct {
	Panels      []panel
	Templating  struct{ List []variable }
	Annotations struct{ List []struct{ Target target } }
}

type panel struct {
	Targets []target
	// Panels are those of a collapsed row.
	Panels []panel
}

type target struct {
	Expr    string
	Instant bool
}

type variable struct {
	Name, Type, Query, AllValue string
	Multi, IncludeAll           bool
	Current                     struct{ Value string }
}

func targetsOf(panels []panel) (targets []target) {
	for _, p := range panels {
		targets = slices.Concat(targets, p.Targets, targetsOf(p.Panels))
	}
	return targets
}

// A selection is what a viewer has picked in some of the variables.
type selection map[string][]string

// selections show every panel and annotation something, and meet every awkward name.
var selections = []selection{
	{},
	{"workload": {"take[(512, 7, 4)]"}},
	{"workload": {"take[(512, 7, 4)]"}, "group": {"front|end"}, "toolchain": {"clang-19+O2 (lto)"}, "phase": {"emit"}},
	{"workload": {"take[(512, 7, 4)]"}, "branch": {"releases"}},
	{"workload": {"a|b"}, "group": {"back", "front|end"}, "machine": {"bench-01", "bench-02"}},
	{"workload": {"a|b"}, "measure": {"rss_bytes"}},
	{"suite": {"runtime"}, "workload": {`x\y`}},
	{"suite": {"runtime"}, "workload": {"f('q')"}, "measure": {"score"}},
	{"suite": {"runtime"}, "workload": {"µ"}, "machine": {"pi 5"}},
	{"suite": {"upgraded"}},
}

var (
	reference   = regexp.MustCompile(`\$\{[a-z_]\w*(:\w+)?\}|\$[a-z_]\w*`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	regexSyntax = regexp.MustCompile(`[$^*{}\[\]'+?.()|]`)
)

// A scope gives the text that Grafana puts in place of each reference.
type scope map[string]string

func (s scope) fill(t *testing.T, query string) string {
	t.Helper()
	return reference.ReplaceAllStringFunc(query, func(ref string) string {
		text, ok := s[ref]
		if !ok {
			t.Fatalf("cannot fill in %s in %s", ref, query)
		}
		return text
	})
}

// choose gives v the picked values, or else the one that Grafana starts on.
func (s scope) choose(v variable, options, picked []string) {
	switch {
	case picked != nil:
	case v.IncludeAll:
		s["$"+v.Name] = v.AllValue
		return
	case slices.Contains(options, v.Current.Value):
		picked = []string{v.Current.Value}
	case len(options) > 0:
		picked = options[:1]
	}
	s["${"+v.Name+":raw}"] = strings.Join(picked, ",")
	if !v.Multi && !v.IncludeAll {
		return // Only the raw form matches every name, so no other is filled in.
	}
	var escaped []string
	for _, value := range picked {
		escaped = append(escaped, regexSyntax.ReplaceAllString(strings.ReplaceAll(value, `\`, `\\\\`), `\\$0`))
	}
	if s["$"+v.Name] = strings.Join(escaped, "|"); len(escaped) > 1 {
		s["$"+v.Name] = "(" + s["$"+v.Name] + ")"
	}
}

// testDashboards asks what Grafana would on showing a year of each selection.
func (p *pair) testDashboards(t *testing.T) {
	files, err := filepath.Glob("grafana/dashboards/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("no dashboards: %v", err)
	}
	for _, file := range files {
		var b board
		decode(t, readFile(t, file), &b)
		hadData := map[string]bool{}
		for _, picks := range selections {
			p.show(t, b, picks, hadData)
		}
		if len(hadData) == 0 {
			t.Errorf("%s has no queries", file)
		}
		for query, had := range hadData {
			if !had {
				t.Errorf("%s: no selection has data for %s", file, query)
			}
		}
	}
}

func (p *pair) show(t *testing.T, b board, picks selection, hadData map[string]bool) {
	t.Helper()
	ask := func(query string, q question) answer {
		a := p.agree(t, q)
		if a.Status != http.StatusOK {
			t.Errorf("%v: %+v", q, a)
		}
		hadData[query] = hadData[query] || !a.empty()
		return a
	}

	s := scope{"$__range": "31536000s"}
	for _, v := range b.Templating.List {
		if v.Type != "query" {
			continue
		}
		m := labelValues.FindStringSubmatch(v.Query)
		if m == nil {
			t.Fatalf("variable %s: cannot read %q", v.Name, v.Query)
		}
		options := ask(v.Query, lookup("label/"+m[2]+"/values", p.now, s.fill(t, m[1]))).Names
		for _, value := range picks[v.Name] {
			if !slices.Contains(options, value) {
				t.Errorf("%v: variable %s offers %q, and not %q", picks, v.Name, options, value)
			}
		}
		s.choose(v, options, picks[v.Name])
	}

	targets := targetsOf(b.Panels)
	for _, a := range b.Annotations.List {
		targets = append(targets, a.Target)
	}
	shown := false
	for _, target := range targets {
		if !target.Instant {
			t.Fatalf("cannot tell the step of the range query %s", target.Expr)
		}
		shown = !ask(target.Expr, instant(s.fill(t, target.Expr), p.now)).empty() || shown
	}
	if !shown {
		t.Errorf("%v: the dashboard is blank", picks)
	}
}
