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

	"github.com/benchtail/benchtail/parsers/result"
)

func TestHarnessCorpus(t *testing.T) {
	if _, err := os.Stat(corpusDir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no corpus at %s", corpusDir)
	}
	cases := regexp.MustCompile(`^(hyperfine|jmh|dotnet|catch2|gab)-`)
	for _, dir := range []string{
		"corpus/hyperfine", "corpus/pytest-benchmark", "corpus/jmh", "corpus/benchmarkdotnet",
		"corpus/catch2", "corpus/bmf", "corpus/gab", "cases",
	} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			fsys, files, checked := os.DirFS(path.Join(corpusDir, dir)), map[string]*result.File{}, 0
			for _, row := range expectations(t, fsys) {
				name := row["file"]
				if dir == "cases" && !cases.MatchString(name) {
					continue
				}
				checked++
				if files[name] == nil {
					file, err := parse(t, fsys, name, "")
					if refused := row["value"] == "refuse" && row["workload"] == ""; refused != (err != nil) {
						t.Fatalf("%v: error is %v", row, err)
					} else if refused {
						continue
					}
					files[name] = file
				}
				checkHarnessRow(t, files[name], row)
			}
			if t.Logf("%d rows", checked); checked == 0 {
				t.Error("no row was checked")
			}
		})
	}
}

func checkHarnessRow(t *testing.T, file *result.File, row expectation) {
	t.Helper()
	found := harnessSamples(file, row)
	if row["value"] == "refuse" {
		method := row["workload"][strings.LastIndexByte(row["workload"], '.')+1:]
		if len(found) > 0 || !strings.Contains(strings.Join(file.Warnings, "\n"), method) {
			t.Errorf("%v: got %v with the warnings %q", row, found, file.Warnings)
		}
		return
	}
	want, err := strconv.ParseFloat(row["value"], 64)
	if err != nil || len(found) != 1 {
		t.Errorf("%v: got %v, %v", row, found, err)
		return
	}
	got := found[0].Value
	if strings.HasSuffix(row["measure"], ".mean") && file.Format != "catch2" {
		// The value is the median. The mean can be checked only by the repetitions.
		repetitions := found[0].Repetitions
		if repetitions == nil {
			return
		}
		got = 0
		for _, v := range repetitions {
			got += v / float64(len(repetitions))
		}
	}
	if math.Abs(got-want) > 1e-9*want {
		t.Errorf("%v: got %v", row, got)
	}
}

// harnessSamples returns the samples that a row's name, unit and note fit.
func harnessSamples(file *result.File, row expectation) (found []result.Sample) {
	notes := map[string]string{}
	for note := range strings.SplitSeq(row["note"], "; ") {
		if key, value, ok := strings.Cut(note, "="); ok {
			notes[key] = value
		}
	}
	runs := slices.DeleteFunc(slices.Clone(file.Runs), func(r result.Run) bool { return r.Suite != notes["suite"] && notes["suite"] != "" })
	if m := regexp.MustCompile(`entry (\d+) of`).FindStringSubmatch(row["note"]); m != nil {
		n, _ := strconv.Atoi(m[1])
		runs = runs[n-1 : n]
	}
	for _, run := range runs {
		for _, s := range run.Samples {
			if strings.HasPrefix(run.Commit, notes["commit"]) && harnessMeasureFits(row, s) && harnessNameFits(file.Format, row, notes, s) {
				found = append(found, s)
			}
		}
	}
	return found
}

func harnessMeasureFits(row expectation, s result.Sample) bool {
	switch row["unit"] {
	case "":
		return true
	case "seconds":
		return s.Measure == result.Time && s.Unit == result.Seconds && s.Better == result.Lower
	case "count/second":
		return s.Unit == result.ItemsPerSecond && s.Better == result.Higher
	case "unknown":
		return s.Measure == row["measure"] && s.Unit == result.UnknownUnit
	default:
		return unitFits(row["unit"], s.Unit)
	}
}

func harnessNameFits(format string, row expectation, notes map[string]string, s result.Sample) bool {
	want := strings.ReplaceAll(row["workload"], `"`, "'")
	name, params, _ := strings.Cut(s.Workload, "/")
	switch format {
	case "catch2":
		return s.Workload == want && (notes["case"] == "" || notes["case"] == s.Group)
	case "hyperfine":
		return name == want
	case "jmh", "benchmarkdotnet":
		for key, value := range notes {
			if param := key + "=" + value; param != "threads=1" && !slices.Contains(strings.Split(params, "/"), param) {
				return false
			}
		}
		return strings.TrimPrefix(s.Group+"."+name, ".") == want
	default:
		return strings.TrimPrefix(s.Group+"::"+s.Workload, "::") == want
	}
}
