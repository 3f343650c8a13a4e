// Package locust reads the files that Locust writes with --csv.
package locust

import (
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is the table of statistics. The other files repeat parts of it.
var Format = source.Format{Name: "locust", Lines: true, Holds: source.AllRows, Match: match, Companion: isCompanion, Read: read}

// The headings before version 1 come second.
var (
	requests = []string{"Request Count", "# requests"}
	failures = []string{"Failure Count", "# failures"}
)

func isHeader(h table.Header) bool {
	return h.Has("Name", "Median Response Time") && h.Index(requests...) >= 0 && h.Index(failures...) >= 0
}

func match(src *source.File) source.Match {
	t := table.Find(src.Text, isHeader)
	return source.If(t != nil && !isHistory(t.Header))
}

func isHistory(h table.Header) bool { return h.Has("Timestamp", "Name", "Requests/s", "50%") }

func isCompanion(src *source.File) bool {
	return table.Find(src.Text, func(h table.Header) bool {
		return isHistory(h) || h.Has("Method", "Name", "Error", "Occurrences") || h.Has("Count", "Message", "Traceback", "Nodes") ||
			h.Has("Name", "# requests", "50%")
	}) != nil
}

type measure struct {
	name string
	unit unit.Unit
}

func lower(u unit.Unit) unit.Unit {
	u.Better = result.Lower
	return u
}

var (
	percentile = regexp.MustCompile(`^(\d+(?:[.,]\d+)?) ?%$`)
	measures   = map[string]measure{
		"median response time":  {result.Time, unit.Milliseconds},
		"average response time": {"mean_time", unit.Milliseconds},
		"min response time":     {"min_time", unit.Milliseconds},
		"max response time":     {"max_time", unit.Milliseconds},
		"average content size":  {"content_bytes", unit.Bytes},
		"requests/s":            {string(result.ItemsPerSecond), unit.ItemsPerSecond},
		"failures/s":            {"failures_per_second", lower(unit.ItemsPerSecond)},
		"requests failed/s":     {"failures_per_second", lower(unit.ItemsPerSecond)},
	}
)

func read(src *source.File, out *builder.File) error {
	header, rows, err := table.Records(src.Text, isHeader, out)
	if err != nil {
		return err
	}
	for _, row := range rows {
		out.Line = row.Line
		if err := row.End(add(header, row, out), out); err != nil {
			return err
		}
	}
	return nil
}

func add(header table.Header, row table.Row, out *builder.File) error {
	name := strings.TrimSpace(strings.TrimPrefix(row.Get("Type", "Method"), "None") + " " + row.Get("Name"))
	sent, err := row.Number(header.Index(requests...))
	if err != nil {
		return err
	}
	failed, err := row.Number(header.Index(failures...))
	switch {
	case err != nil:
		return err
	case sent == 0:
		out.WarnOfFailuref("left out %.200s, which had no requests", name) // Locust gives its times as 0.
		return nil
	case failed == sent:
		out.WarnOfFailuref("every request of %.200s failed, so its times and its rate are those of failures", name)
	case failed > 0:
		out.Warnf("%.0f of %.0f requests of %.200s failed, and count in its times and its rate", failed, sent, name)
	}
	w := out.Run(result.Labels{}).Workload("", name)
	for i, heading := range header {
		m, ok := measures[strings.ToLower(heading)]
		if p := percentile.FindStringSubmatch(heading); p != nil {
			m, ok = measure{"p" + strings.Replace(p[1], ",", ".", 1) + "_time", unit.Milliseconds}, true
		}
		if !ok || strings.EqualFold(row.Cell(i), "N/A") {
			continue
		}
		v, err := row.Number(i)
		if err != nil {
			return err
		}
		w.Add(phase.Total, out.Measure(m.name, m.unit), v)
	}
	w.Add(phase.Total, out.Measure("failure_ratio", lower(unit.Ratio)), failed/sent)
	return nil
}
