package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A report holds the parts of compare's JSON output that these tests read.
type report struct {
	Comparisons []struct {
		Base, Head int
		Geomeans   []struct {
			Measure string
			Delta   float64
		}
		Rows []struct {
			Workload, Measure, Verdict string
			Base, Head                 struct{ Value float64 }
			Delta                      float64
		}
	}
	Variants []struct {
		Measure string
		Values  []float64
	}
}

func compared(t *testing.T, args ...string) (r report) {
	t.Helper()
	cmd := binary(append([]string{"compare", "-o", "json"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	check(t, err)
	check(t, json.Unmarshal(out, &r))
	return r
}

func TestCompareNsightVariants(t *testing.T) {
	const corpus = "../../../shared/corpus/nsight/nabla"
	if _, err := os.Stat(corpus); err != nil {
		t.Skip("there is no corpus at " + corpus)
	}
	t.Parallel()
	daemon := startProcess(t, t.TempDir(), t.TempDir())
	var folders, toolchains []string
	for _, variant := range []string{"master_source_off", "devshfixes_upstream", "unroll_artifact", "unroll_v2"} {
		folder := filepath.Join(corpus, variant)
		if out, err := daemon.run("push", "--no-detect", "--suite", "nabla", "--toolchain", variant, folder); err != nil {
			t.Fatal(out)
		}
		folders, toolchains = append(folders, folder), append(toolchains, "toolchain="+variant)
	}
	for name, args := range map[string][]string{
		"files":  folders,
		"daemon": append([]string{"--server", daemon.url}, toolchains...),
		"both":   {"--server", daemon.url, toolchains[0], folders[1], toolchains[2], folders[3]},
	} {
		r := compared(t, args...)
		var got []string
		for _, value := range r.Variants[0].Values {
			got = append(got, fmt.Sprintf("%.4f ms", value*1000))
		}
		for _, c := range r.Comparisons {
			got = append(got, fmt.Sprintf("%d to %d: %+.2f%%, %s", c.Base, c.Head, c.Rows[0].Delta*100, c.Rows[0].Verdict))
		}
		if diff := cmp.Diff([]string{
			"21.4304 ms", "19.6157 ms", "21.5935 ms", "19.2360 ms",
			"0 to 1: -8.47%, cannot judge", "0 to 2: +0.76%, cannot judge", "0 to 3: -10.24%, cannot judge",
			"1 to 2: +10.08%, cannot judge", "1 to 3: -1.94%, cannot judge", "2 to 3: -10.92%, cannot judge",
		}, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

// The files are two runs of benchmarks of Go's strings package, on a busy machine.
func TestCompareAgreesWithBenchstat(t *testing.T) {
	t.Parallel()
	files := []string{"../../testdata/compare/old.txt", "../../testdata/compare/new.txt"}
	// With an alpha of 1 it prints every delta.
	benchstat := exec.CommandContext(t.Context(), "go", append([]string{"run", "golang.org/x/perf/cmd/benchstat", "-format", "csv", "-alpha", "1"}, files...)...)
	out, err := benchstat.Output()
	check(t, err)
	reader := csv.NewReader(strings.NewReader(string(out)))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	check(t, err)

	c := compared(t, files...).Comparisons[0]
	type values struct{ base, head, delta float64 }
	ours := map[string]values{}
	for _, row := range c.Rows {
		ours[strings.TrimPrefix(row.Workload, "Benchmark")+" "+row.Measure] = values{row.Base.Value, row.Head.Value, row.Delta}
	}
	near := func(got float64, text string, within float64) bool {
		want, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		return err == nil && math.Abs(got-want) <= within
	}
	measure, rows := "", 0
	for _, record := range records {
		switch {
		case len(record) < 6:
		case record[0] == "":
			measure = map[string]string{"sec/op": "time", "B/s": "bytes_per_second", "B/op": "allocated_bytes", "allocs/op": "allocations"}[record[1]]
		case record[0] == "geomean":
			if measure == "time" && !near(100*c.Geomeans[0].Delta, record[5], 0.0051) {
				t.Errorf("the geometric mean is %+v, and benchstat has %v", c.Geomeans[0], record)
			}
		default:
			rows++
			got, found := ours[record[0]+" "+measure]
			if !found || !near(got.base, record[1], got.base*1e-9) || !near(got.head, record[3], got.head*1e-9) ||
				!near(100*got.delta, strings.Replace(record[5], "~", "0", 1), 0.0051) {
				t.Errorf("%s: got %+v, and benchstat has %v", measure, got, record)
			}
		}
	}
	if rows != len(c.Rows) || rows == 0 {
		t.Errorf("got %d rows, and benchstat has %d", len(c.Rows), rows)
	}
}
