package hyperfine

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

func isExport(doc *jsondoc.Document) bool {
	var outline struct {
		Results []struct {
			Command      jsontext.Value `json:"command"`
			Mean         jsontext.Value `json:"mean"`
			Measurements jsontext.Value `json:"measurements"`
		} `json:"results"`
	}
	if !doc.IsObject("results") {
		return false
	}
	_ = doc.Decode(&outline) // Only the first result matters here. readJSON reports any error.
	if len(outline.Results) == 0 {
		return false
	}
	first := outline.Results[0]
	return first.Command.Kind() == '"' && (first.Mean != nil || first.Measurements.Kind() == '[')
}

type export struct {
	Metadata struct {
		StartTime string `json:"start_time"`
	} `json:"metadata"`
	Results []benchmark `json:"results"`
}

type benchmark struct {
	Command    string               `json:"command"`
	Parameters map[string]parameter `json:"parameters"`

	// Version 1.
	Parameter jsondoc.Scalar   `json:"parameter"` // before there could be several
	Mean      *jsondoc.Number  `json:"mean"`
	Median    *jsondoc.Number  `json:"median"`
	StdDev    *jsondoc.Number  `json:"stddev"`
	User      *jsondoc.Number  `json:"user"`
	System    jsondoc.Number   `json:"system"`
	Times     []jsondoc.Number `json:"times"`
	Memory    []jsondoc.Number `json:"memory_usage_byte"`
	ExitCodes []exitCode       `json:"exit_codes"`

	// Version 2.
	Name         string        `json:"name"`
	Measurements []measurement `json:"measurements"`
}

// A measurement is one execution of a command. Its values are in base units.
type measurement struct {
	ExitCode exitCode            `json:"exit_code"`
	Values   map[string]quantity `json:",embed"`
}

type quantity struct {
	Value *jsondoc.Number `json:"value"`
}

// A parameter is a string in version 1, and an object around one in version 2.
type parameter string

func (p *parameter) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return json.UnmarshalDecode(dec, (*jsondoc.Scalar)(p))
	}
	var wrapped struct {
		Value jsondoc.Scalar `json:"value"`
	}
	err := json.UnmarshalDecode(dec, &wrapped)
	*p = parameter(wrapped.Value)
	return err
}

type exitCode jsondoc.Number

const (
	// maxOwnCode is the highest code that is a program's own. Shells use those
	// above it for a command that is missing or was killed.
	maxOwnCode exitCode = 125
	killed     exitCode = -1
)

func (c *exitCode) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == 'n' {
		*c = killed
		return dec.SkipValue()
	}
	return json.UnmarshalDecode(dec, (*jsondoc.Number)(c))
}

func readJSON(src *source.File, out *builder.File) error {
	return src.JSON().Each(isExport, func(doc *jsondoc.Document) error {
		var e export
		if err := doc.Decode(&e); err != nil {
			return err
		}
		started, err := label.Time(e.Metadata.StartTime)
		if err != nil {
			out.Warnf("left out the start time: %v", err)
		}
		seen := map[string]bool{}
		for _, b := range e.Results {
			name := b.workload()
			if seen[name] {
				out.Warnf("%s is there twice and was pooled: tell them apart with --command-name", name)
			}
			seen[name] = true
			b.addTo(out.Run(result.Labels{RunTime: started}).Workload("", name), out)
		}
		return nil
	})
}

func (b *benchmark) workload() string {
	name := cmp.Or(b.Name, b.Command) + naming.Params(b.Parameters)
	if b.Parameter != "" {
		name += "/parameter=" + string(b.Parameter)
	}
	return name
}

func (b *benchmark) addTo(w *builder.Workload, out *builder.File) {
	all := b.executions()
	valid := b.withoutFailures(all, out)
	for _, m := range metrics {
		for _, execution := range valid {
			if v := execution.Values[m.name].Value; v != nil {
				w.Add(phase.Total, m.declare(out), float64(*v))
			}
		}
	}
	if len(all) == 0 {
		b.addSummary(w, out)
	}
	// These are means over all executions, the failed ones too.
	if b.User != nil && len(valid) == len(all) {
		w.Add(phase.Total, cpuTime.declare(out), float64(*b.User+b.System))
	}
}

// addSummary handles exports from which the individual times were removed.
func (b *benchmark) addSummary(w *builder.Workload, out *builder.File) {
	centre := cmp.Or(b.Median, b.Mean)
	if centre == nil {
		out.Warnf("%s has no times", b.workload())
		return
	}
	s := builder.Summary{Value: float64(*centre)}
	if b.StdDev != nil {
		s.StdDev, s.N = float64(*b.StdDev), 2 // A deviation takes at least two.
	}
	w.Set(phase.Total, wallClock.declare(out), s)
}

// executions returns the measurements in the shape of version 2.
func (b *benchmark) executions() []measurement {
	all := b.Measurements
	for i := range b.Times {
		m := measurement{Values: map[string]quantity{wallClock.name: {&b.Times[i]}}}
		if i < len(b.ExitCodes) {
			m.ExitCode = b.ExitCodes[i]
		}
		if i < len(b.Memory) && b.Memory[i] > 0 { // It is 0 on Windows.
			m.Values[memory.name] = quantity{&b.Memory[i]}
		}
		all = append(all, m)
	}
	return all
}

// withoutFailures drops the executions that failed, which an export only has under
// --ignore-failure. That flag is meant for programs such as grep and linters, so it
// is no failure if all executions exit with the same ordinary code.
func (b *benchmark) withoutFailures(all []measurement, out *builder.File) []measurement {
	valid := slices.DeleteFunc(slices.Clone(all), func(m measurement) bool { return m.ExitCode != 0 })
	if len(valid) == len(all) {
		return all
	}
	code := all[0].ExitCode
	varies := slices.ContainsFunc(all, func(m measurement) bool { return m.ExitCode != code })
	if !varies && 0 < code && code <= maxOwnCode {
		out.Warnf("%s always exited with status %v: its times may be those of a failure", b.workload(), code)
		return all
	}
	out.WarnOfFailuref("%s failed in %d of %d runs, which were left out", b.workload(), len(all)-len(valid), len(all))
	return valid
}
