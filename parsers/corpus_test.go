package parsers_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// corpusDir holds other projects' result files, which cannot be distributed
// with this one. Each folder lists spot values in an EXPECTED.tsv.
const corpusDir = "../../shared"

// An expectation is a row of EXPECTED.tsv, by column name.
type expectation map[string]string

// corpora has a line for each format.
var corpora = []struct {
	dir   string
	files *regexp.Regexp
	// find returns a sample's value if it is the one that the row is about.
	find func(expectation, result.Sample) (float64, bool)
}{
	{"corpus/slang", regexp.MustCompile(`\.json$`), findSlang},
	{"corpus/gbench", regexp.MustCompile(``), findGbench},
	{"corpus/gobench", regexp.MustCompile(``), findGobench},
	{"corpus/nsight", regexp.MustCompile(``), findNsight},
	{"cases", regexp.MustCompile(`^go-`), findGobench},
}

func TestCorpus(t *testing.T) {
	if _, err := os.Stat(corpusDir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no corpus at %s", corpusDir)
	}
	for _, corpus := range corpora {
		t.Run(corpus.dir, func(t *testing.T) {
			fsys, checked := os.DirFS(path.Join(corpusDir, corpus.dir)), 0
			for _, row := range expectations(t, fsys) {
				if !corpus.files.MatchString(row["file"]) {
					continue
				}
				checked++
				want, err := strconv.ParseFloat(row["value"], 64)
				if err != nil {
					t.Fatal(err)
				}
				var got []float64
				for _, s := range corpusFile(t, fsys, row["file"]).Runs[0].Samples {
					if v, ok := corpus.find(row, s); ok && unitFits(row["unit"], s.Unit) {
						got = append(got, v)
					}
				}
				if len(got) != 1 || math.Abs(got[0]-want) > tolerance(row)*want {
					t.Errorf("%v: got %v", row, got)
				}
			}
			if checked == 0 {
				t.Error("no row was checked")
			}
		})
	}
}

// tolerance is wider for a value that its row gives with six digits, having
// worked it out from a rounded one with a binary prefix.
func tolerance(row expectation) float64 {
	if strings.HasSuffix(row["file"], ".txt") && row["measure"] == "bytes_per_second" {
		return 5e-6
	}
	return 1e-9
}

func corpusFile(t *testing.T, fsys fs.FS, name string) *result.File {
	t.Helper()
	file, err := parse(t, fsys, name, "")
	if errors.Is(err, parsers.ErrCompanion) {
		// A summary gives its values only if the files that it repeats are absent.
		data, readErr := fs.ReadFile(fsys, name)
		if readErr != nil {
			t.Fatal(readErr)
		}
		file, err = parse(t, fstest.MapFS{name: {Data: data}}, name, "")
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func expectations(t *testing.T, fsys fs.FS) (rows []expectation) {
	t.Helper()
	data, err := fs.ReadFile(fsys, "EXPECTED.tsv")
	if err != nil {
		t.Fatal(err)
	}
	var columns []string
	for line := range strings.Lines(string(data)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		switch {
		case strings.HasPrefix(line, "#"):
		case columns == nil:
			columns = cells
		default:
			row := expectation{}
			for i, cell := range cells {
				row[columns[i]] = cell
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func unitFits(want string, got result.Unit) bool {
	switch want {
	case "count":
		return got == result.Items || got == result.UnknownUnit
	case "count/second":
		return got == result.ItemsPerSecond
	case "ratio":
		return true // A spread is relative, so it has no unit.
	default:
		return strings.ReplaceAll(want, "/", "_per_") == string(got)
	}
}

// renamed returns our name for one of the corpus's.
func renamed(name string, ours map[string]string) string {
	if our, ok := ours[name]; ok {
		return our
	}
	return name
}

func findSlang(row expectation, s result.Sample) (float64, bool) {
	name, _, _ := strings.Cut(row["measure (median)"], ";")
	name = renamed(strings.TrimSuffix(name, "Kb"), map[string]string{
		"compileInner": "total", "apiTotal": "total", "compileInner (self)": "(self)",
		"wall_ms": "wall_time", "rss_kb": "peak_rss_bytes",
	})
	workload := strings.TrimSuffix(row["workload"]+"/size="+row["size"], "/size=0")
	return s.Value, s.Workload == workload && (s.Measure == name || s.Measure == result.Time && s.Phase == name)
}

func findGbench(row expectation, s result.Sample) (float64, bool) {
	if s.Measure != renamed(row["measure"], map[string]string{"real_time": result.Time}) {
		return 0, false
	}
	if row["workload"] == s.Workload+"_cv" {
		// That is the deviation over the mean, and ours is over the median.
		var sum float64
		for _, v := range s.Repetitions {
			sum += v
		}
		return s.Spread * s.Value / (sum / float64(len(s.Repetitions))), true
	}
	return s.Value, s.Workload == strings.TrimSuffix(row["workload"], "_median")
}

func findGobench(row expectation, s result.Sample) (float64, bool) {
	measure := renamed(strings.TrimSuffix(row["measure"], ".median"), map[string]string{
		"throughput": "bytes_per_second", "allocated": result.AllocatedBytes,
	})
	note, _, _ := strings.Cut(row["note"], ";")
	pkg, hasPkg := strings.CutPrefix(note, "pkg=")
	return s.Value, s.Workload == row["workload"] && s.Measure == measure && (!hasPkg || s.Group == pkg)
}

func findNsight(row expectation, s result.Sample) (float64, bool) {
	name := renamed(row["measure"], map[string]string{"GPU frame time": "gpu_frame", "gpu_frame_ms median": "gpu_frame"})
	name = strings.TrimSuffix(name, "_ms")
	if strings.HasPrefix(s.Workload, row["variant"]) { // The table has a row for each variant.
		return s.Value, s.Measure == name
	}
	return s.Value, s.Workload == name && s.Measure == result.Time || strings.HasSuffix(name, "."+s.Measure)
}
