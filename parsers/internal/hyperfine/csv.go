package hyperfine

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

func isHeader(h table.Header) bool {
	return h.Has("command") && (h.Has("mean", "stddev", "user", "system") ||
		slices.ContainsFunc(metrics, func(m metric) bool { return h.Has(m.name+"_unit", m.name+"_median") }))
}

// headerStarts are the starts of the headers of versions 1 and 2, as far as isHeader needs them.
var headerStarts = []string{
	"command,mean,stddev,median,user,system",
	"command,time_wall_clock_unit,time_wall_clock_mean,time_wall_clock_stddev,time_wall_clock_median",
}

func matchCSV(src *source.File) source.Match {
	if slices.ContainsFunc(headerStarts, func(start string) bool { return bytes.HasPrefix([]byte(start), src.Text) }) {
		return source.SoFar
	}
	return source.If(table.Find(src.Text, isHeader) != nil)
}

func readCSV(src *source.File, out *builder.File) error {
	header, rows, err := table.Records(src.Text, isHeader, out)
	if err != nil {
		return err
	}
	for _, row := range rows {
		out.Line = row.Line
		w := out.Run(result.Labels{}).Workload("", row.Get("command")+naming.Params(parameters(row, out)))
		if header.Has("user") {
			err = addVersion1(header, row, w, out)
		} else {
			err = addVersion2(header, row, w, out)
		}
		if err := row.End(err, out); err != nil {
			return err
		}
	}
	return nil
}

func parameters(row table.Row, out *builder.File) map[string]string {
	params := row.Parameters("parameter_", out)
	maps.Copy(params, row.Parameters("parameter ", out))
	if v := row.Get("parameter"); v != "" {
		params["parameter"] = v
	}
	return params
}

func addVersion1(h table.Header, row table.Row, w *builder.Workload, out *builder.File) error {
	s, err := summary(h, row, "")
	if err != nil {
		return err
	}
	user, err := row.Number(h.Index("user"))
	if err != nil {
		return err
	}
	system, err := row.Number(h.Index("system"))
	if err != nil {
		return err
	}
	w.Set(phase.Total, wallClock.declare(out), s)
	w.Add(phase.Total, cpuTime.declare(out), user+system)
	return nil
}

func addVersion2(h table.Header, row table.Row, w *builder.Workload, out *builder.File) error {
	for _, m := range metrics {
		if row.Get(m.name+"_median") == "" {
			continue
		}
		u, ok := m.scaled(row.Get(m.name + "_unit"))
		if !ok {
			return fmt.Errorf("%q is not a unit of %s", row.Get(m.name+"_unit"), m.name)
		}
		s, err := summary(h, row, m.name+"_")
		if err != nil {
			return err
		}
		w.Set(phase.Total, out.Measure(m.measure, u), s)
	}
	return nil
}

func summary(h table.Header, row table.Row, prefix string) (s builder.Summary, err error) {
	if s.Value, err = row.Number(h.Index(prefix+"median", prefix+"mean")); err != nil || row.Get(prefix+"stddev") == "" {
		return s, err
	}
	// A single run has the deviation 0.
	if s.StdDev, err = row.Number(h.Index(prefix + "stddev")); s.StdDev > 0 {
		s.N = 2
	}
	return s, err
}

// countScales has the units of counters, for which "B" is a billion.
var countScales = map[string]float64{"count": 1, "k": 1e3, "m": 1e6, "b": 1e9}

func (m metric) scaled(symbol string) (unit.Unit, bool) {
	switch m.unit.Base {
	case result.Seconds:
		return unit.Period(symbol)
	case result.Bytes:
		u, _ := unit.Lookup(symbol)
		return u, u.Base == result.Bytes
	default:
		n, ok := countScales[strings.ToLower(symbol)]
		return m.unit.Multiple(n), ok
	}
}
