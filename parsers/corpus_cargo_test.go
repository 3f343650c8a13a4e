package parsers_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

func rustCorpus(t *testing.T, dir string) fs.FS {
	t.Helper()
	if _, err := os.Stat(corpusDir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no corpus at %s", corpusDir)
	}
	return os.DirFS(path.Join(corpusDir, dir))
}

func TestRustCorpus(t *testing.T) {
	ourCases := regexp.MustCompile(`^(libtest|criterion|divan|codspeed)-`)
	for _, dir := range []string{"corpus/libtest", "corpus/criterion", "corpus/divan", "corpus/codspeed", "cases"} {
		t.Run(dir, func(t *testing.T) {
			fsys, checked := rustCorpus(t, dir), 0
			for _, row := range expectations(t, fsys) {
				if dir == "cases" && !ourCases.MatchString(row["file"]) {
					continue
				}
				checked++
				checkRustRow(t, fsys, row)
			}
			if checked == 0 {
				t.Error("no row was checked")
			}
			t.Logf("%d rows", checked)
		})
	}
}

func checkRustRow(t *testing.T, fsys fs.FS, row expectation) {
	t.Helper()
	file, err := parse(t, fsys, row["file"], "")
	if err != nil {
		t.Fatal(err)
	}
	want, err := strconv.ParseFloat(row["value"], 64)
	if err != nil {
		t.Fatal(err)
	}
	quantity, statistic, _ := strings.Cut(row["measure"], ".")
	quantity, _, _ = strings.Cut(quantity, " (")
	measure := renamed(quantity, map[string]string{
		"throughput": strings.NewReplacer("count", "items", "/", "_per_").Replace(row["unit"]),
		"median_ns":  result.Time, "min_ns": result.Time, "total_time": result.Time,
		"Ir": "instructions", "D1mr": "l1_read_misses", "sysCount": "syscalls", "sysTime": "syscall_time",
		"peak": "peak_allocated_bytes", "total allocated": result.AllocatedBytes,
	})
	found := slices.DeleteFunc(file.Runs[0].Samples, func(s result.Sample) bool {
		names := []string{s.Workload, s.Group + "/" + s.Workload, s.Group + "::" + s.Workload}
		return s.Measure != measure || !slices.Contains(names, row["workload"])
	})
	if len(found) != 1 {
		t.Errorf("%v: found %v", row, found)
		return
	}

	got, repetitions := found[0].Value, slices.Sorted(slices.Values(found[0].Repetitions))
	switch n := len(repetitions); {
	case quantity == "min_ns" || quantity == "total_time":
		return // These are not exported.
	case n > 0 && statistic == "median":
		got = (repetitions[n/2] + repetitions[(n-1)/2]) / 2
	case n > 0 && statistic == "mean":
		got = 0
		for _, v := range repetitions {
			got += v / float64(n)
		}
	}
	if math.Abs(got-want) > 1e-9*want {
		t.Errorf("%v: got %v", row, got)
	}
}

// A whole output folder gives no rejection, no track twice, and one root.
func TestRustCorpusFolders(t *testing.T) {
	for dir, root := range map[string]string{
		"criterion/dir-0.3": "target/criterion", "criterion/dir-book": "target/criterion",
		"codspeed/walltime-node": ".", "codspeed/simulation-pytest": ".", "codspeed/memory-synthetic": ".",
	} {
		fsys, seen := rustCorpus(t, "corpus/"+dir), map[result.Key]bool{}
		err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			file, err := parse(t, fsys, name, "")
			if errors.Is(err, parsers.ErrCompanion) {
				return nil
			} else if err != nil {
				return err
			}
			for _, s := range file.Runs[0].Samples {
				if seen[s.Key] || file.Root != root {
					t.Errorf("%s: %v is there twice, or its root is %q", name, s.Key, file.Root)
				}
				seen[s.Key] = true
			}
			return nil
		})
		if err != nil || len(seen) == 0 {
			t.Errorf("%s: %d tracks, %v", dir, len(seen), err)
		}
	}
}
