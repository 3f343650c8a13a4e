// Package bmf reads the Bencher Metric Format, in versions 0 and 1. Bencher's
// built-in measures get the names and units that other formats use for them.
package bmf

import (
	"slices"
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

// Format can only be recognised by its shape, so it is tried after the other formats.
var Format = source.Format{
	Name:     "bmf",
	Fallback: true,
	Match:    func(src *source.File) source.Match { return source.If(src.JSON().Any(isReport)) },
	Read:     read,
}

type report = jsondoc.Ordered[variants]

// variants holds a benchmark once for each set of parameters. Version 0 has no
// parameters, and so one variant.
type variants []variant

type variant struct {
	Parameters map[string]jsondoc.Scalar `json:"parameters"`
	Measures   jsondoc.Ordered[metric]   `json:"measures"`
}

func (v *variants) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '[' {
		return json.UnmarshalDecode(dec, (*[]variant)(v))
	}
	*v = make(variants, 1)
	return json.UnmarshalDecode(dec, &(*v)[0].Measures)
}

type metric struct {
	Value *jsondoc.Number `json:"value"`
	// The bounds have no fixed meaning, so they give no spread.
	Lower jsondoc.Number `json:"lower_value"`
	Upper jsondoc.Number `json:"upper_value"`
	// Others are further statistics, such as "p99".
	Others map[string]jsontext.Value `json:",embed"`
}

// isMetric tells a metric from a setting that has a value and a description.
func isMetric(m jsondoc.Named[metric]) bool {
	for _, v := range m.Value.Others {
		if !jsondoc.IsNumber(v) {
			return false
		}
	}
	return m.Value.Value != nil
}

func isReport(doc *jsondoc.Document) bool {
	if !doc.IsObject() {
		return false
	}
	var r report
	_ = doc.Decode(&r) // It stops at the first value of another shape.
	return slices.ContainsFunc(r, func(b jsondoc.Named[variants]) bool {
		return len(b.Value) > 0 && slices.ContainsFunc(b.Value[0].Measures, isMetric)
	})
}

func read(src *source.File, out *builder.File) error {
	return src.JSON().Each(isReport, func(doc *jsondoc.Document) error {
		var r report
		if err := doc.Decode(&r); err != nil {
			return err
		}
		for _, b := range r {
			for _, v := range b.Value {
				v.addTo(strings.TrimSuffix(b.Name, "-bencher-ignore")+naming.Params(v.Parameters), out)
			}
		}
		return nil
	})
}

func (v *variant) addTo(workload string, out *builder.File) {
	w := out.Run(result.Labels{}).Workload("", workload)
	for _, m := range v.Measures {
		if m.Value.Value == nil {
			out.Warnf("%s of %s has no value", m.Name, workload)
			continue
		}
		w.Add(phase.Total, out.Measure(measure(m.Name)), float64(*m.Value.Value))
	}
}

// measure knows Bencher's built-in measures, by slug or by name.
func measure(name string) (string, unit.Unit) {
	switch slug := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(name)); slug {
	case "latency":
		return result.Time, unit.Nanoseconds
	case "throughput":
		return "items_per_second", unit.ItemsPerSecond
	case "build_time":
		return slug, unit.Seconds
	case "file_size":
		return "file_size_bytes", unit.Bytes
	case "instructions", "estimated_cycles", "l1_accesses", "l2_accesses", "ram_accesses":
		return slug, unit.Cost
	default:
		return naming.Unitless(name), unit.Unknown
	}
}
