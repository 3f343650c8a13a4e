// Package nsight reads the exports of Nsight Graphics GPU Trace. They are named
// .xls, but are tab-separated text with a name and then a value for each frame.
//
// A summary counts only if the exports that it sums up are absent.
package nsight

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is FRAME.xls and GPUTRACE_FRAME.xls, whose tracks are disjoint, and a
// report's summary where it has no exports.
var Format = source.Format{Name: "nsight", Holds: source.AllRows, Match: match, Companion: isCompanion, Read: read}

const (
	frameFile = "FRAME.xls"
	frameTime = "GPU frame time"
	// workload is the name of the only workload, since an export names no benchmark.
	workload = "gpu_frame"
)

// A series is a row: a name, and its value in each frame.
type series struct {
	name   string
	line   int
	values []float64
}

// firstRow returns the table that starts with a file's first line of several
// cells, if that is a result.
func firstRow(src *source.File) *table.Table {
	t := table.Find(src.Head(), func(h table.Header) bool { return isResult(name(h)) })
	if t == nil {
		return nil
	}
	for _, row := range table.Headless(t.Preamble, t.Separator).Rows() {
		if len(cells(row.Cells)) > 1 && !isMetric(name(row.Cells)) {
			return nil // That is some other table's header.
		}
	}
	return t
}

// cells returns a row without the empty columns that a spreadsheet may add.
func cells(row []string) []string {
	return slices.DeleteFunc(slices.Clone(row), func(s string) bool { return s == "" })
}

func name(row []string) string {
	if i := slices.IndexFunc(row, func(s string) bool { return s != "" }); i >= 0 {
		return row[i]
	}
	return ""
}

func isResult(name string) bool { return strings.EqualFold(name, frameTime) || isMetric(name) }

func match(src *source.File) source.Match {
	switch {
	case firstRow(src) != nil, isSummary(src) && !isRedundant(src):
		return source.Yes
	case bytes.HasPrefix([]byte(frameTime), src.Text):
		return source.SoFar
	default:
		return source.No
	}
}

func read(src *source.File, out *builder.File) error {
	if isSummary(src) {
		return readSummary(src, out)
	}
	out.RepeatedBy = summariesAbove(src.Name)
	rows, err := readSeries(src, out)
	if err != nil {
		return err
	}
	out.Line, out.Unterminated = 0, src.Unterminated()
	labels, err := readLabels(src, out)
	if err != nil {
		return err
	}
	w := out.Run(labels).Workload("", workload)
	var metrics []series
	for _, s := range rows {
		if isMetric(s.name) {
			metrics = append(metrics, s)
			continue
		}
		s.addTo(w, phase.Total, out.Measure(result.Time, unit.Milliseconds))
	}
	if len(metrics) > 0 {
		addMetrics(metrics, src, w, out)
		return nil
	}
	return addMarkers(src, w, out)
}

func (s series) addTo(w *builder.Workload, p phase.Phase, m builder.Measure) {
	for _, v := range s.values {
		w.Add(p, m, v)
	}
}

// readSeries returns the rows that are a frame time or a metric.
func readSeries(src *source.File, out *builder.File) ([]series, error) {
	t := firstRow(src)
	if t == nil {
		return nil, errors.New("the file has neither a GPU frame time nor metrics")
	}
	var all []series
	for _, row := range table.Headless(src.Text, t.Separator).Rows() {
		if out.Line = row.Line; !isResult(name(row.Cells)) {
			if row.Line > t.Line && len(cells(row.Cells)) > 1 {
				out.Warnf("left out %.100q, which is not named as a metric is", name(row.Cells))
			}
			continue
		}
		s, err := newSeries(row, out)
		if err != nil {
			return nil, err
		}
		if len(s.values) > 0 {
			all = append(all, s)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: it holds no value so far", result.ErrIncomplete)
	}
	return all, nil
}

func newSeries(row table.Row, out *builder.File) (series, error) {
	s := series{name: name(row.Cells), line: row.Line}
	for i := slices.Index(row.Cells, s.name) + 1; i < len(row.Cells); i++ {
		switch v, err := row.Number(i); {
		case err == nil:
			s.values = append(s.values, v)
		case !errors.Is(err, table.ErrNotNumber):
			return s, err
		case row.Cell(i) != "":
			out.Warnf("left out a value of %s: %.40q is not a number", s.name, row.Cell(i))
		}
	}
	return s, nil
}
