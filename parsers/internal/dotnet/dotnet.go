// Package dotnet reads the JSON, Markdown and CSV reports of BenchmarkDotNet. Of the
// reports of one class only the fullest gives results, so none counts twice.
package dotnet

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is what the exporters write.
var Format = source.Format{Name: "benchmarkdotnet", Match: match, Companion: isCompanion, Read: read}

func match(src *source.File) source.Match {
	if rest, ok := bytes.CutPrefix(src.Text, []byte("```")); ok && bytes.HasPrefix(bannerStart, bytes.TrimSpace(rest)) {
		return source.SoFar
	}
	return source.If((src.JSON().Any(isReport) || isOtherReport(src) || hasMarkdownTable(src)) && !isCompanion(src))
}

func isReport(doc *jsondoc.Document) bool { return doc.IsObject("HostEnvironmentInfo", "Benchmarks") }

type report struct {
	Host       host `json:"HostEnvironmentInfo"`
	Benchmarks []benchmark
}

type host struct {
	ProcessorName       lazy
	RuntimeVersion      lazy
	ClrVersion          lazy // RuntimeVersion before 0.10
	Configuration       string
	HasAttachedDebugger bool
}

// A lazy is a string that old versions wrap in an object.
type lazy string

func (l *lazy) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return json.UnmarshalDecode(dec, (*string)(l))
	}
	var wrapped struct{ Value jsondoc.Scalar }
	err := json.UnmarshalDecode(dec, &wrapped)
	*l = lazy(wrapped.Value)
	return err
}

type benchmark struct {
	Namespace, Type, Method string
	DisplayInfo             string
	Parameters              string
	// Properties describe the job in versions that have no DisplayInfo.
	Properties map[string]jsondoc.Scalar
	Statistics struct {
		OriginalValues    []jsondoc.Number
		N                 jsondoc.Number
		Median, Mean      *jsondoc.Number
		StandardDeviation jsondoc.Number
	}
	Memory struct{ BytesAllocatedPerOperation *jsondoc.Number }
}

func read(src *source.File, out *builder.File) error {
	out.RepeatedBy = brieferReports(src.Name)
	switch {
	case src.JSON().Any(isReport):
	case unreadReport.Match(src.Head()):
		return errors.New("of BenchmarkDotNet's reports only the JSON, Markdown and summary CSV are read, and none is beside this one: run with --exporters json")
	case isOtherReport(src) || hasMarkdownTable(src):
		return readTables(src, out)
	}
	return src.JSON().Each(isReport, func(doc *jsondoc.Document) error {
		var r report
		if err := doc.Decode(&r); err != nil {
			return err
		}
		nameCounts := naming.NameCounts{}
		for _, b := range r.Benchmarks {
			b.addTo(r.Host, nameCounts, out)
		}
		if strings.EqualFold(r.Host.Configuration, "debug") {
			out.Warnf("the benchmarks are a debug build, so times may be affected")
		}
		if r.Host.HasAttachedDebugger {
			out.Warnf("a debugger was attached, so times may be affected")
		}
		return nil
	})
}

func (b *benchmark) addTo(h host, nameCounts naming.NameCounts, out *builder.File) {
	group, job := strings.Trim(b.Namespace+"."+b.Type, "."), b.job()
	name := nameCounts.Distinct(group, b.Method+b.params()+job.suffix(), out)
	stats := &b.Statistics
	centre := cmp.Or(stats.Median, stats.Mean)
	if centre == nil {
		out.WarnOfFailuref("%s.%s failed: it has no statistics", group, name)
		return
	}

	runtime, _, _ := strings.Cut(string(cmp.Or(h.RuntimeVersion, h.ClrVersion)), " (")
	labels := result.Labels{Toolchain: cmp.Or(job.settings["Runtime"], runtime)}
	if !strings.HasPrefix(string(h.ProcessorName), "Unknown") {
		labels.Machine = string(h.ProcessorName)
	}
	w := out.Run(labels).Workload(group, name)

	w.Set(phase.Total, out.Measure(result.Time, unit.Nanoseconds), builder.Summary{
		Value: float64(*centre), StdDev: float64(stats.StandardDeviation), N: int(stats.N), Repetitions: jsondoc.Floats(stats.OriginalValues),
	})
	if bytes := b.Memory.BytesAllocatedPerOperation; bytes != nil && *bytes >= 0 {
		w.Add(phase.Total, out.Measure(result.AllocatedBytes, unit.Bytes), float64(*bytes))
	}
}
