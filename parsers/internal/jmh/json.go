package jmh

import (
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

func isResults(doc *jsondoc.Document) bool { return doc.IsArrayOf("benchmark", "primaryMetric") }

type record struct {
	Benchmark  string                    `json:"benchmark"`
	Mode       string                    `json:"mode"`
	Threads    jsondoc.Number            `json:"threads"`
	Params     map[string]jsondoc.Scalar `json:"params"`
	JDKVersion string                    `json:"jdkVersion"`
	VMName     string                    `json:"vmName"`
	Primary    metric                    `json:"primaryMetric"`
	Secondary  jsondoc.Ordered[metric]   `json:"secondaryMetrics"`
}

type metric struct {
	Score *jsondoc.Number `json:"score"`
	Unit  string          `json:"scoreUnit"`
	// Both are by fork and then by iteration.
	Raw        [][]jsondoc.Number `json:"rawData"`
	Histograms [][]histogram      `json:"rawDataHistogram"`
}

// A histogram is pairs of a time and how often it was sampled.
type histogram [][2]jsondoc.Number

func (h histogram) mean() float64 {
	var sum, n jsondoc.Number
	for _, bin := range h {
		sum, n = sum+bin[0]*bin[1], n+bin[1]
	}
	return float64(sum / n)
}

func readJSON(src *source.File, out *builder.File) error {
	return src.JSON().Each(isResults, func(doc *jsondoc.Document) error {
		var records []record
		if err := doc.Decode(&records); err != nil {
			return err
		}
		for _, r := range records {
			if err := r.addTo(out); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *record) addTo(out *builder.File) error {
	if r.Primary.Score == nil {
		out.Warnf("%s has no score", r.Benchmark)
		return nil
	}
	b := benchmark{
		labels: result.Labels{Toolchain: r.toolchain()},
		name:   r.Benchmark, mode: r.Mode, threads: int(r.Threads), params: naming.Params(r.Params),
	}
	if err := b.addPrimary(r.Primary.Unit, r.Primary.summary(), out); err != nil {
		return err
	}
	for _, m := range r.Secondary {
		if m.Value.Score == nil {
			continue
		}
		s := m.Value.summary()
		if len(s.Repetitions) > 0 && s.Value > slices.Max(s.Repetitions)*(1+1e-9) {
			s.Repetitions = nil // The score is their sum, as that of gc.count is.
		}
		b.addSecondary(m.Name, m.Value.Unit, s, out)
	}
	return nil
}

// toolchain names the virtual machine only where it is not the usual one.
func (r *record) toolchain() string {
	switch {
	case r.JDKVersion == "":
		return ""
	case r.VMName == "" || strings.HasPrefix(r.VMName, "OpenJDK") || strings.HasPrefix(r.VMName, "Java HotSpot"):
		return "JDK " + r.JDKVersion
	default:
		return "JDK " + r.JDKVersion + "+" + r.VMName
	}
}

// summary takes the score and not the iterations' median, so that a track is
// the same whether it comes as JSON or as CSV, which has only the score.
func (m *metric) summary() builder.Summary {
	s := builder.Summary{Value: float64(*m.Score), Repetitions: jsondoc.Floats(slices.Concat(m.Raw...))}
	for _, h := range slices.Concat(m.Histograms...) {
		if len(h) > 0 {
			s.Repetitions = append(s.Repetitions, h.mean())
		}
	}
	return s
}
