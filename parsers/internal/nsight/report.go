package nsight

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/result"
)

// A report is what a script makes of several captures. For each variant it has a
// summary.csv with one row for each run, a stats.json over those rows, and notes.

// exportDepth is how far below a report its exports lie: variant/run01/gpu-trace/BASE.
const exportDepth = 4

type statistics struct {
	Median *jsondoc.Number `json:"median"`
	StdDev jsondoc.Number  `json:"stddev"`
}

func isSummary(src *source.File) bool {
	return len(src.Text) < 1<<20 && bytes.Contains(src.Text, []byte(`"run_count"`)) && src.JSON().IsObject("variant", "run_count")
}

// isRedundant reports whether src is a summary of values that another file gives:
// the exports below it, or else the rows beside it.
func isRedundant(src *source.File) bool {
	summary := isSummary(src)
	if bytes.Contains(src.Head(), []byte(workload+"_ms")) && (summary || src.JSON() == nil) && src.Below(frameFile, exportDepth) {
		return true
	}
	if !summary {
		return false
	}
	rows, err := src.Beside("summary.csv")
	return err == nil && table.Find(rows.Text, func(h table.Header) bool {
		return slices.ContainsFunc(h, func(name string) bool { return heading.Parse(name).HasUnit() && src.JSON().IsObject(name) })
	}) != nil
}

// summariesAbove returns where the summaries of an export may lie.
func summariesAbove(export string) (names []string) {
	for dir, depth := export, 0; dir != path.Dir(dir) && depth <= exportDepth; depth++ {
		dir = path.Dir(dir)
		names = append(names, path.Join(dir, "summary.csv"), path.Join(dir, "stats.json"))
	}
	return names
}

// isNote reports whether src is prose above exports, or the list of calls that a
// summary's value was added up from.
func isNote(src *source.File) bool {
	return src.JSON().IsObject("call_count", "create_calls") ||
		strings.EqualFold(path.Ext(src.Name), ".md") && src.Below(frameFile, exportDepth)
}

// readSummary gives its values the names that the csv format would give those in summary.csv.
func readSummary(src *source.File, out *builder.File) error {
	// Each member that is an object is a measure. The others are settings.
	var members map[string]jsontext.Value
	if err := src.JSON().Decode(&members); err != nil {
		return err
	}
	runs, _ := strconv.Atoi(string(members["run_count"])) // 0 is unknown.
	run := out.Run(result.Labels{})
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if members[key].Kind() != '{' {
			continue
		}
		var stats statistics
		if err := json.Unmarshal(members[key], &stats); err != nil || stats.Median == nil {
			out.Warnf("left out %.100q, which has no median", key)
			continue
		}
		h := heading.Parse(key)
		workload, measure := h.Alone()
		run.Workload("", workload).Set(phase.Total, out.Measure(measure, h.Unit),
			builder.Summary{Value: float64(*stats.Median), StdDev: float64(stats.StdDev), N: runs})
	}
	return nil
}
