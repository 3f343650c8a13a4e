// Package k6 reads the points that k6 writes with --out csv. It sums them up as k6
// does, into the tracks that the description of k6's summary gives.
package k6

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// CSV is read whole each time, since a new point changes the statistics of those above it.
var CSV = source.Format{Name: "k6", Holds: source.OneRow, Match: match, Read: read}

func isHeader(h table.Header) bool {
	return h.Has("metric_name", "timestamp", "metric_value") && h.Index("extra_tags", "expected_response") >= 0
}

func match(src *source.File) source.Match { return source.If(table.Find(src.Text, isHeader) != nil) }

// The file does not say what type a metric has, so only k6's own are known.
var (
	trend   = regexp.MustCompile(`^(?:http_req_\w+|(?:iteration|group|grpc_req|ws_session|browser_http_req)_duration|ws_(?:connecting|ping)|browser_web_vital_(?:fcp|fid|inp|lcp|ttfb))(?:$|\{)`)
	counter = regexp.MustCompile(`^(?:ws_(?:sessions|msgs_\w+)|grpc_streams\w*)$`)
)

// leastSeconds is the shortest test whose rates are within about 3%, if its timestamps are whole seconds.
const leastSeconds = 30

type points struct {
	values      map[string][]float64
	names       []string
	first, last float64
	fractions   bool
}

func read(src *source.File, out *builder.File) error {
	t := table.Find(src.Text, isHeader)
	if t == nil {
		return source.NoResults(src)
	}
	p := points{values: map[string][]float64{}, first: math.Inf(1)}
	name, at, value, expected := t.Header.Index("metric_name"), t.Header.Index("timestamp"), t.Header.Index("metric_value"), t.Header.Index("expected_response")
	stamp := ""
	for row := range t.All() {
		if out.Line = row.Line; len(row.Cells) <= max(name, at, value) || row.Unterminated && len(row.Cells) < len(t.Header) {
			out.Warnf("left out a line that is not a whole point")
			continue
		}
		v, err := row.Number(value)
		if err == nil && row.Cell(at) != stamp {
			stamp, err = row.Cell(at), p.addTime(row, at)
		}
		if err != nil {
			return err
		}
		p.add(row.Cell(name), v, out)
		if row.Cell(name) == "http_req_duration" && strings.EqualFold(row.Cell(expected), "true") {
			p.add("http_req_duration{expected_response:true}", v, out)
		}
	}
	// Nothing marks the end of a test, so more points may always follow.
	out.Line, out.Unterminated = 0, true
	if p.sumUp(out); out.Empty() {
		return source.NoResults(src)
	}
	return nil
}

func (p *points) add(name string, v float64, out *builder.File) {
	if out.Memory.Take(24); p.values[name] == nil {
		out.Memory.Take(200 + len(name))
		p.names = append(p.names, name)
	}
	p.values[name] = append(p.values[name], v)
}

func (p *points) addTime(row table.Row, column int) error {
	seconds, err := row.Number(column)
	if err != nil {
		t, err := label.Time(row.Cell(column))
		if err != nil {
			return fmt.Errorf("timestamp: %w", err)
		}
		seconds = float64(t.UnixMicro()) / 1e6
	}
	for seconds > 1e11 && !math.IsInf(seconds, 0) { // It is in milliseconds, or finer.
		seconds /= 1e3
	}
	p.first, p.last, p.fractions = min(p.first, seconds), max(p.last, seconds), p.fractions || seconds != math.Trunc(seconds)
	return nil
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func (p *points) sumUp(out *builder.File) {
	requests := p.values["http_req_failed"]
	failed := total(requests) / float64(len(requests))
	if failed == 1 {
		out.WarnOfFailuref("every request failed, so the times and the rates are left out")
	} else if failed > 0 {
		out.Warnf("%v%% of the requests failed, and count in the times and the rates", math.Ceil(failed*1e4)/100)
	}
	slices.Sort(p.names)
	for _, name := range p.names {
		values := p.values[name]
		sum, n := total(values), float64(len(values))
		add := func(measure string, u unit.Unit, better result.Direction, v float64) {
			u.Better = better
			out.Run(result.Labels{}).Workload("", name).Add(phase.Total, out.Measure(measure, u), v)
		}
		addRate := func(measure string, better result.Direction) {
			if seconds := p.last - p.first; seconds >= leastSeconds || p.fractions && seconds > 0 {
				add(measure, unit.ItemsPerSecond, better, sum/seconds)
			} else {
				out.Warnf("left out the rates, since the test is too short for timestamps in seconds: set K6_CSV_TIME_FORMAT=unix_micro")
			}
		}
		switch {
		case name == "checks":
			add("failure_ratio", unit.Ratio, result.Lower, 1-sum/n)
		case strings.HasSuffix(name, "http_req_failed"):
			add("failure_ratio", unit.Ratio, result.Lower, sum/n)
		case name == "dropped_iterations":
			add("failures", unit.Count, result.Lower, sum)
			addRate("failures_per_second", result.Lower)
		case failed == 1 || name == "vus" || name == "vus_max":
		case name == "http_reqs" || name == "iterations":
			addRate("items_per_second", result.Higher)
		case name == "data_sent" || name == "data_received":
			add("transferred_bytes", unit.Bytes, result.Neither, sum)
		case counter.MatchString(name):
			add("count", unit.Count, result.UnknownDirection, sum)
			addRate("count_per_second", result.Neither)
		case !trend.MatchString(name):
			out.Warnf("left out %.200s, since the file does not say what type it has: use --summary-export", name)
		case sum != 0:
			slices.Sort(values)
			add("mean_time", unit.Milliseconds, result.Lower, sum/n)
			for _, q := range quantiles {
				i, between := math.Modf(q.share * (n - 1))
				below, above := values[int(i)], values[min(int(i)+1, len(values)-1)]
				add(q.measure, unit.Milliseconds, result.Lower, below+between*(above-below))
			}
		}
	}
}

// quantiles are those that k6's summary has by default.
var quantiles = []struct {
	measure string
	share   float64
}{{result.Time, 0.5}, {"min_time", 0}, {"max_time", 1}, {"p90_time", 0.9}, {"p95_time", 0.95}}
