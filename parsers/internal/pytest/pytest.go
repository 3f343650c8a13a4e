// Package pytest reads the JSON of pytest-benchmark. A benchmark's value is its
// median, however many rounds the file keeps.
package pytest

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is what --benchmark-json and --benchmark-save write.
var Format = source.Format{
	Name:  "pytest-benchmark",
	Match: func(src *source.File) source.Match { return source.If(src.JSON().Any(isReport)) },
	Read:  read,
}

// maxRounds bounds the repetitions that are kept. A quick function has hundreds
// of thousands, and its median and deviation say the same without them.
const maxRounds = 1000

func isReport(doc *jsondoc.Document) bool { return doc.IsObject("machine_info", "benchmarks") }

type report struct {
	Machine struct {
		Node           string `json:"node"`
		Implementation string `json:"python_implementation"`
		Version        string `json:"python_version"`
		// CPU is whatever py-cpuinfo, or a hook of the user's, returns.
		CPU jsontext.Value `json:"cpu"`
	} `json:"machine_info"`
	Commit struct {
		ID     string `json:"id"`
		Time   string `json:"time"`
		Branch string `json:"branch"`
		Dirty  bool   `json:"dirty"`
	} `json:"commit_info"`
	Benchmarks []struct {
		Name     string `json:"name"`
		FullName string `json:"fullname"`
		Stats    stats  `json:"stats"`
	} `json:"benchmarks"`
	Time string `json:"datetime"`
}

type stats struct {
	Median *jsondoc.Number `json:"median"`
	Mean   *jsondoc.Number `json:"mean"`
	StdDev jsondoc.Number  `json:"stddev"`
	Rounds jsondoc.Number  `json:"rounds"`
	Data   jsontext.Value  `json:"data"`
}

func read(src *source.File, out *builder.File) error {
	return src.JSON().Each(isReport, func(doc *jsondoc.Document) error {
		var r report
		if err := doc.Decode(&r); err != nil {
			return err
		}
		run := out.Run(r.labels(out))
		for _, b := range r.Benchmarks {
			id, centre := cmp.Or(b.FullName, b.Name), cmp.Or(b.Stats.Median, b.Stats.Mean)
			if centre == nil {
				out.Warnf("%s has no times", id)
				continue
			}
			run.Workload(naming.NodeID(id)).Set(phase.Total, out.Measure(result.Time, unit.Seconds), builder.Summary{
				Value: float64(*centre), StdDev: float64(b.Stats.StdDev), N: int(b.Stats.Rounds), Repetitions: b.Stats.repetitions(),
			})
		}
		return nil
	})
}

// repetitions returns nothing for data that was trimmed to save space.
func (s *stats) repetitions() []float64 {
	var data []float64
	if s.Rounds > maxRounds || json.Unmarshal(s.Data, &data) != nil || len(data) != int(s.Rounds) {
		return nil
	}
	return data
}

func (r *report) labels(out *builder.File) result.Labels {
	labels := result.Labels{
		Toolchain: strings.TrimSpace(r.Machine.Implementation + " " + r.Machine.Version),
		Machine:   cmp.Or(label.Machine(r.Machine.Node), r.cpu()),
	}
	if id := r.Commit.ID; id != "unversioned" && id != "unknown" {
		labels.Commit = id
	}
	// Where there is no branch, it is "(detached head)" or "(unknown)".
	if branch := r.Commit.Branch; !strings.HasPrefix(branch, "(") && branch != "HEAD" {
		labels.Branch = branch
	}
	var err error
	if labels.CommitTime, err = label.Time(r.Commit.Time); err != nil {
		out.Warnf("left out the commit's time: %v", err)
	}
	if labels.RunTime, err = label.Time(r.Time); err != nil {
		out.Warnf("left out the run's time: %v", err)
	}
	if r.Commit.Dirty {
		out.Warnf("the working tree had uncommitted changes, so the results may not be those of the commit")
	}
	return labels
}

func (r *report) cpu() string {
	var cpu struct {
		Brand    string `json:"brand"`
		BrandRaw string `json:"brand_raw"`
	}
	if json.Unmarshal(r.Machine.CPU, &cpu) != nil || cpu.Brand == "unknown" {
		return ""
	}
	return cmp.Or(cpu.BrandRaw, cpu.Brand)
}
