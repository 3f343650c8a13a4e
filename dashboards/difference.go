package dashboards

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A difference compares the query value with the query base. The series of both
// must have the measure label.
type difference struct {
	value, base string
	// ignoring is a label that only the values have, if there is one.
	ignoring string
	// threshold is the percentage up to which a change does not count.
	threshold string
}

func addThreshold(b *dashboard.DashboardBuilder) string {
	return addChoice(b, "threshold", "The percentage up to which a change does not count.", "5", "0.5", "1", "2", "5", "10", "20")
}

// change returns a query for the relative change. It drops 0 / 0, for which
// servers give different answers.
func (d difference) change() string {
	return fmt.Sprintf("(%s / ignoring (%s) group_left () %s - 1 > -Inf)", d.value, d.ignoring, d.base)
}

// An outcome is a verdict, and the query for the series that get it.
type outcome struct {
	verdict
	expr string
}

// outcomes returns a query for each verdict. Every pair of a value and its base is
// in exactly one of them.
func (d difference) outcomes() []outcome {
	direction := func(better string) string {
		return maxBy(chosen(series.Suite).and(better).of(series.MeasureInfo), series.Measure)
	}
	var (
		sign      = fmt.Sprintf("(%s or -%s)", direction(equal(series.Better, string(result.Lower))), direction(equal(series.Better, string(result.Higher))))
		worsening = fmt.Sprintf("100 * %s * on (%s) group_left () %s", d.change(), series.Measure, sign)
		moved     = fmt.Sprintf("100 * abs(%s) > %s", d.change(), d.threshold)
	)
	return []outcome{
		{verdict{"worse", "Slower or worse", "red"}, worsening + " > " + d.threshold},
		{verdict{"better", "Faster or better", "green"}, worsening + " < -" + d.threshold},
		{verdict{"changed", "Changed, unjudged", "blue"}, fmt.Sprintf("%s unless on (%s) %s", moved, series.Measure, sign)},
		{verdict{"unchanged", "Unchanged", "text"}, fmt.Sprintf("%s and ignoring (%s) %s unless %s", d.value, d.ignoring, d.base, moved)},
	}
}

// judged returns a query that is 1 for each series of the outcomes, with the given
// labels and a verdict label. It also returns the colors of the verdicts.
func judged(outcomes []outcome, labels []string) (expr string, colors properties) {
	var (
		exprs    []string
		verdicts []verdict
	)
	for _, o := range outcomes {
		exprs, verdicts = append(exprs, withLabel(o.expr, series.Verdict, o.value)), append(verdicts, o.verdict)
	}
	return named("judged", by("group", strings.Join(exprs, " or "), append(labels, series.Verdict)...)), verdictColors(verdicts)
}
