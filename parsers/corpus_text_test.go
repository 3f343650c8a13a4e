package parsers_test

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/parsers/result"
)

// causes has, for each file that must be refused or warned of, a part of the message.
var causes = map[string]string{
	"csv-time-suffix-no-unit.csv":     `"greedy_time" has no unit`,
	"csv-time-of-day.csv":             "may be a time of day",
	"divan-same-target-far-apart.txt": "far apart",
	"go-complete-no-benchmarks.txt":   "no benchmark ran",
	"lp-neither-overridden.lp":        "better both neither and lower",
}

func TestTextCorpus(t *testing.T) {
	for _, dir := range []string{"benchmarkdotnet-tables", "benchmarkjs", "jmh-text", "locust", "../cases/misread"} {
		t.Run(path.Base(dir), func(t *testing.T) {
			fsys := corpusFolder(t, dir)
			rows := slices.DeleteFunc(expectations(t, fsys), func(row expectation) bool { return path.Ext(row["file"]) == ".json" })
			if len(rows) == 0 {
				t.Error("there is no row to check")
			}
			for _, row := range rows {
				file, err := parse(t, fsys, row["file"], "")
				if cause := causes[row["file"]]; cause != "" {
					if got := render(file, err); !strings.Contains(got, cause) {
						t.Errorf("%v: got %s", row, got)
					}
					continue
				}
				want, badRow := strconv.ParseFloat(row["value"], 64)
				if err != nil || badRow != nil {
					t.Errorf("%v: %v, %v", row, err, badRow)
					continue
				}
				if got := textValues(file, row); !slices.ContainsFunc(got, func(v float64) bool { return math.Abs(v-want) <= 1e-9*want }) {
					t.Errorf("%v: got %v", row, got)
				}
			}
		})
	}
}

// textValues returns the values whose name, parameters, measure, unit and direction fit a row.
func textValues(file *result.File, row expectation) (values []float64) {
	measure := renamed(row["measure"], map[string]string{
		"time.mean": result.Time, "time.median": result.Time, "latency.min": "latency_min", "allocated": result.AllocatedBytes,
		"failures": "failures_per_second", "gc.alloc.rate": "gc.alloc.rate_bytes_per_second",
	})
	if measure == "throughput" && file.Format != "csv" {
		measure = string(result.ItemsPerSecond)
	} else if row["file"] == "csv-underscore-timestamp.csv" {
		measure = "total" // Its column is total_us.
	}
	for _, run := range file.Runs {
		for _, s := range run.Samples {
			name := "." + s.Group + "." + s.Workload + "/"
			fits := strings.Contains(name, "."+row["workload"]+"/") && s.Measure == measure && unitFits(row["unit"], s.Unit)
			for note := range strings.SplitSeq(row["note"], "; ") {
				switch key, value, isPair := strings.Cut(note, "="); {
				case key == "commit":
					fits = fits && run.Commit == value
				case isPair && value != "DefaultJob":
					fits = fits && strings.Contains(name, "/"+note+"/")
				case strings.HasSuffix(note, " is better"):
					fits = fits && note == string(s.Better)+" is better"
				case note == "no direction":
					fits = fits && s.Better == result.UnknownDirection
				}
			}
			if fits {
				values = append(values, s.Value)
			}
		}
	}
	return values
}
