package deploy_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// A board holds the parts of a dashboard's JSON that contain queries.
type board struct {
	Panels      []panel
	Templating  struct{ List []variable }
	Annotations struct {
		List []struct {
			Name   string
			Target target
		}
	}
}

type panel struct {
	Title, Repeat string
	Targets       []target
	// Panels holds the panels inside a collapsed row.
	Panels []panel
}

type target struct {
	RefID, Expr, Interval, LegendFormat string
	Instant                             bool
}

type variable struct {
	Name, Type, Query, Regex, AllValue string
	Multi, IncludeAll                  bool
	Sort                               int
	Current                            struct{ Value string }
}

// Grafana's numbers for the orders of a variable's options.
const sortAscending, sortDescending = 7, 8

func readBoard(t *testing.T, uid string) (b board) {
	t.Helper()
	decode(t, readFile(t, "grafana/dashboards/"+uid+".json"), &b)
	for _, row := range b.Panels {
		b.Panels = append(b.Panels, row.Panels...)
	}
	return b
}

// A selection is what a viewer has picked in some of the variables.
type selection map[string][]string

var (
	reference   = regexp.MustCompile(`\$\{[a-z_][\w:]*\}|\$[a-z_]\w*`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	queryResult = regexp.MustCompile(`^query_result\((.+)\)$`)
	regexSyntax = regexp.MustCompile(`[$^*{}\[\]'+?.()|]`)
)

// A viewer imitates Grafana: it makes the requests that Grafana would to show a
// dashboard over a time range.
type viewer struct {
	// The time zone of from is the viewer's.
	from, to time.Time
	// ask makes one request. It gets both the query as written in the dashboard and
	// the request with the variables filled in.
	ask func(query string, q apiRequest) answer

	// scope gives the text that Grafana puts in place of each reference.
	scope map[string]string
	// chosen has the values of each variable.
	chosen selection
}

// A screen has the samples that each query of a dashboard got, by the panel's
// title and the query's refId, as in "Steps/change".
type screen map[string][]sample

func (v viewer) show(t *testing.T, b board, picks selection) screen {
	t.Helper()
	seconds := int(v.to.Sub(v.from).Seconds())
	v.chosen, v.scope = selection{}, map[string]string{
		"$__range": fmt.Sprint(seconds, "s"), "$__range_s": fmt.Sprint(seconds),
		"$__from": fmt.Sprint(v.from.UnixMilli()), "${__to:date:seconds}": fmt.Sprint(v.to.Unix()),
	}
	for _, variable := range b.Templating.List {
		v.choose(t, variable, picks[variable.Name])
	}

	s := screen{}
	run := func(title string, targets ...target) {
		for _, target := range targets {
			key := title + "/" + target.RefID
			s[key] = append(s[key], v.ask(target.Expr, v.apiRequest(t, target)).Samples...)
		}
	}
	for _, a := range b.Annotations.List {
		run(a.Name, a.Target)
	}
	for _, p := range b.Panels {
		if p.Repeat == "" {
			run(p.Title, p.Targets...)
			continue
		}
		whole := maps.Clone(v.scope)
		for _, value := range v.chosen[p.Repeat] {
			v.scope["$"+p.Repeat], v.scope["${"+p.Repeat+":raw}"] = escape(value), value
			run(p.Title, p.Targets...)
		}
		v.scope = whole
	}
	return s
}

func (v viewer) apiRequest(t *testing.T, target target) apiRequest {
	t.Helper()
	if target.Instant {
		return instant(v.fill(t, target.Expr), v.to)
	}
	step, err := time.ParseDuration(v.fill(t, target.Interval))
	if err != nil {
		t.Fatalf("cannot tell the step of %s: %v", target.Expr, err)
	}
	_, offset := v.from.Zone()
	align := func(at time.Time) time.Time {
		return time.Unix(at.Unix()-(at.Unix()+int64(offset))%int64(step.Seconds()), 0)
	}
	return ranged(v.fill(t, target.Expr), align(v.from), align(v.to), fmt.Sprint(step.Seconds()))
}

func (v viewer) fill(t *testing.T, query string) string {
	t.Helper()
	return reference.ReplaceAllStringFunc(query, func(ref string) string {
		text, ok := v.scope[ref]
		if !ok {
			t.Fatalf("cannot fill in %s in %s", ref, query)
		}
		return text
	})
}

// choose sets a variable to the picked values or, if there are none, to Grafana's
// default.
func (v viewer) choose(t *testing.T, variable variable, picked []string) {
	t.Helper()
	options := v.options(t, variable)
	for _, value := range picked {
		if variable.Type != "textbox" && !slices.Contains(options, value) {
			t.Errorf("variable %s offers %q, and not %q", variable.Name, options, value)
		}
	}
	switch {
	case picked != nil:
	case variable.AllValue != "":
		v.scope["$"+variable.Name] = variable.AllValue
		return
	case variable.IncludeAll:
		picked = options
	case slices.Contains(options, variable.Current.Value):
		picked = []string{variable.Current.Value}
	case len(options) > 0:
		picked = options[:1]
	}
	v.chosen[variable.Name] = picked
	v.scope["${"+variable.Name+":raw}"] = strings.Join(picked, ",")
	// For a single value, only the raw form is safe for every name. Leave the other
	// form undefined, so that a query that uses it fails the test.
	if variable.Multi {
		v.scope["$"+variable.Name] = escape(picked...)
	}
}

func escape(values ...string) string {
	var escaped []string
	for _, value := range values {
		escaped = append(escaped, regexSyntax.ReplaceAllString(strings.ReplaceAll(value, `\`, `\\\\`), `\\$0`))
	}
	if len(escaped) > 1 {
		return "(" + strings.Join(escaped, "|") + ")"
	}
	return strings.Join(escaped, "")
}

func (v viewer) options(t *testing.T, variable variable) (options []string) {
	t.Helper()
	if variable.Type != "query" {
		return strings.Split(variable.Query, ",")
	}
	if m := labelValues.FindStringSubmatch(variable.Query); m != nil {
		q := lookup("label/"+m[2]+"/values", v.to, v.fill(t, m[1]))
		q.form.Set("start", unix(v.from))
		options = slices.Clone(v.ask(variable.Query, q).Names)
	} else if m := queryResult.FindStringSubmatch(variable.Query); m != nil {
		samples := slices.Clone(v.ask(variable.Query, instant(v.fill(t, m[1]), v.to)).Samples)
		slices.SortFunc(samples, func(a, b sample) int { return a.rank - b.rank })
		for _, s := range samples {
			options = append(options, asOption(s))
		}
	} else {
		t.Fatalf("variable %s: cannot read %q", variable.Name, variable.Query)
	}

	if variable.Regex != "" {
		options = capture(regexp.MustCompile(strings.Trim(variable.Regex, "/")), options)
	}
	if variable.Sort == sortAscending || variable.Sort == sortDescending {
		slices.Sort(options)
	}
	if variable.Sort == sortDescending {
		slices.Reverse(options)
	}
	return options
}

// asOption writes a sample as Grafana does for query_result, with no escaping.
func asOption(s sample) string {
	var pairs []string
	for name, value := range s.metric {
		pairs = append(pairs, fmt.Sprintf(`%s="%s"`, name, value))
	}
	slices.Sort(pairs)
	return fmt.Sprintf("{%s} %s %d", strings.Join(pairs, ", "), model.SampleValue(s.Value), s.Time)
}

func capture(re *regexp.Regexp, texts []string) (captured []string) {
	for _, text := range texts {
		if m := re.FindStringSubmatch(text); m != nil {
			captured = append(captured, m[max(1, re.SubexpIndex("value"))])
		}
	}
	return captured
}
