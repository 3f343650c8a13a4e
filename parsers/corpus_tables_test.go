package parsers_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

func corpusFolder(t *testing.T, dir string) fs.FS {
	t.Helper()
	if _, err := os.Stat(corpusDir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no corpus at %s", corpusDir)
	}
	return os.DirFS(path.Join(corpusDir, "corpus", dir))
}

func valuesByKey(file *result.File) map[result.Key]float64 {
	values := map[result.Key]float64{}
	for _, s := range file.Runs[0].Samples {
		values[s.Key] = s.Value
	}
	return values
}

func TestCorpusGbenchFormsAgree(t *testing.T) {
	fsys := corpusFolder(t, "gbench")
	for _, run := range []string{"v1.7.1/suite", "v1.7.1/counters", "v1.9.5/suite", "v1.9.5/counters"} {
		exact := corpusFile(t, fsys, run+".json")
		labels := exact.Runs[0].Labels
		labels.Machine = "" // Only JSON has the host.
		// The console may print as few as two digits.
		for ext, tolerance := range map[string]float64{".csv": 1e-5, ".txt": 0.02} {
			file := corpusFile(t, fsys, run+ext)
			if file.Runs[0].Labels != labels {
				t.Errorf("%s%s has the labels %+v, want %+v", run, ext, file.Runs[0].Labels, labels)
			}
			got := valuesByKey(file)
			for key, want := range valuesByKey(exact) {
				v, ok := got[key]
				warned := strings.Contains(strings.Join(file.Warnings, "\n"), key.Measure+" of "+key.Workload)
				if !ok && !warned || ok && math.Abs(v-want) > tolerance*want {
					t.Errorf("%s%s: %v is %v, want %v", run, ext, key, v, want)
				}
				delete(got, key)
			}
			if len(got) > 0 {
				t.Errorf("%s%s also has %v", run, ext, got)
			}
		}
	}
}

func TestCorpusNsightReportCountsOnce(t *testing.T) {
	fsys := corpusFolder(t, "nsight/nabla")
	type place struct {
		variant string
		key     result.Key
	}
	seen := map[place]string{}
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
		variant, _, _ := strings.Cut(name, "/")
		for key, v := range valuesByKey(file) {
			if other, ok := seen[place{variant, key}]; ok {
				t.Errorf("%s and %s both give %v", other, name, key)
			}
			seen[place{variant, key}] = name
			if key.Measure == "gpc__cycles_elapsed.avg.per_second" && v != 1.92e9 {
				t.Errorf("%s: the clock is %v", name, v)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
