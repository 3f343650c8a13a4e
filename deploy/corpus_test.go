package deploy_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// slangDir holds another project's results, which cannot be distributed with this one.
	slangDir  = "../../shared/corpus/slang"
	slangRuns = 77

	allResults = `{__name__=~"bench_result_.+"}`
)

func needCorpus(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(slangDir); errors.Is(err, fs.ErrNotExist) {
		skip(t, "there is no corpus at "+slangDir)
	}
}

// startPrometheusWithoutScrape starts a Prometheus that does not scrape the
// daemon. The corpus has too many state series to scrape every second.
func startPrometheusWithoutScrape(t *testing.T) *prometheus {
	t.Helper()
	return startPrometheus(t, "", "")
}

// inCorpus returns the paths that match a pattern, of which there must be some.
func inCorpus(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := fs.Glob(os.DirFS(slangDir), pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("the corpus has no %s: %v", pattern, err)
	}
	return paths
}

func readCorpus(t *testing.T, name string) []byte {
	t.Helper()
	return readFile(t, filepath.Join(slangDir, name))
}

// A slangRecord is decoded without benchtail's parser, so that it is an
// independent check of the parser.
type slangRecord struct {
	Workload, Mode string
	Size           int
	Timers, Memory map[string]*slangValue
	Wall           *slangValue `json:"wall_ms"`
	RSS            *slangValue `json:"rss_kb"`
}

type slangValue struct{ Median float64 }

func (r slangRecord) valueCount() int {
	all := slices.Concat(slices.Collect(maps.Values(r.Timers)), slices.Collect(maps.Values(r.Memory)), []*slangValue{r.Wall, r.RSS})
	return len(slices.DeleteFunc(all, func(f *slangValue) bool { return f == nil }))
}

func slangWorkload(name, size string) string {
	return strings.TrimSuffix(name+"/size="+size, "/size=0")
}

// A summary describes a history in a way that can be computed both from files and
// from series, so that the two can be compared.
type summary struct {
	// ValueCounts holds the number of values in each run, in ascending order.
	ValueCounts []int
	// Totals are the seconds of each whole workload, in ascending order.
	Totals map[totalKey][]float64
}

type totalKey struct{ Branch, Group, Workload string }

func (c summary) sorted() summary {
	slices.Sort(c.ValueCounts)
	for _, values := range c.Totals {
		slices.Sort(values)
	}
	return c
}

func summarizeFiles(t *testing.T, files []string) summary {
	t.Helper()
	c := summary{ValueCounts: make([]int, len(files)), Totals: map[totalKey][]float64{}}
	for i, file := range files {
		var records []slangRecord
		decode(t, readCorpus(t, file), &records)
		for _, r := range records {
			c.ValueCounts[i] += r.valueCount()
			key, total := totalKey{"main", "compiler", slangWorkload(r.Workload, fmt.Sprint(r.Size))}, r.Timers["compileInner"]
			if r.Mode == "api" {
				key.Group, total = "api", r.Timers["apiTotal"]
			}
			if strings.Contains(file, "/releases/") {
				key.Branch = "releases"
			}
			if total != nil {
				c.Totals[key] = append(c.Totals[key], total.Median/1000)
			}
		}
	}
	return c.sorted()
}

// summarizeSamples tells runs apart by their timestamps, which no two in a suite share.
func summarizeSamples(samples []sample) summary {
	valueCount, totals := map[int64]int{}, map[totalKey][]float64{}
	for _, s := range samples {
		if !strings.HasSuffix(string(s.metric["phase"]), "(self)") {
			valueCount[s.Time]++
		}
		if s.metric["measure"] == "time" && s.metric["phase"] == "total" {
			key := totalKey{string(s.metric["branch"]), string(s.metric["group"]), string(s.metric["workload"])}
			totals[key] = append(totals[key], s.Value)
		}
	}
	return summary{slices.Collect(maps.Values(valueCount)), totals}.sorted()
}

// expectSpotValues checks the rows of EXPECTED.tsv for the files below dir.
func expectSpotValues(t *testing.T, server endpoint, dir, suite string) {
	t.Helper()
	matchers := map[string]string{
		"compileInner":                     `measure="time", phase="total", group="compiler"`,
		"apiTotal":                         `measure="time", phase="total", group="api"`,
		"compileInner (self)":              `measure="time", phase="(self)", parent_phase="total"`,
		"frontEndExecute":                  `measure="time", phase="frontEndExecute", parent_phase="total"`,
		"generateOutput":                   `measure="time", phase="generateOutput", parent_phase="total"`,
		"writeSerializedModuleAST":         `measure="time", phase="writeSerializedModuleAST", parent_phase=""`,
		"wall_ms":                          `measure="wall_time"`,
		"rss_kb":                           `measure="peak_rss_bytes"`,
		"apiCreateGlobalSessionRssDeltaKb": `measure="apiCreateGlobalSessionRssDelta"`,
	}
	checked := 0
	for row := range strings.Lines(string(readCorpus(t, "EXPECTED.tsv"))) {
		if !strings.HasPrefix(row, dir+"/") {
			continue
		}
		checked++
		cells := strings.Split(strings.TrimSpace(row), "\t")
		folder, workload, want, unit := path.Base(path.Dir(cells[0])), slangWorkload(cells[1], cells[2]), parseFloat(t, cells[4]), cells[5]
		column, _, _ := strings.Cut(cells[3], ";")
		if matchers[column] == "" {
			t.Fatalf("no matchers for %q", column)
		}

		// A daily's folder ends in its short commit, and a release's is its tag.
		which := fmt.Sprintf(`branch="main", commit=~"%s.+"`, folder[strings.LastIndex(folder, "-")+1:])
		if strings.Contains(cells[0], "/releases/") {
			which = fmt.Sprintf(`branch="releases", tag=%q`, folder)
		}
		runs := server.history(t, fmt.Sprintf(`bench_run_info{suite=%q, %s}`, suite, which))
		if len(runs) != 1 {
			t.Fatalf("%s has %d runs with %s, want 1", server.name, len(runs), which)
		}
		expr := fmt.Sprintf(`bench_result_%s{suite=%q, branch=%q, commit=%q, workload=%q, %s}`,
			unit, suite, runs[0].metric["branch"], runs[0].metric["commit"], workload, matchers[column])
		if got := server.query(t, expr, time.UnixMilli(runs[0].Time)); len(got) != 1 || !cmp.Equal(got[0].Value, want, nearly) {
			t.Errorf("%s: %s is %v, want %v", server.name, expr, got, want)
		}
	}
	if checked == 0 {
		t.Errorf("EXPECTED.tsv has no row for %s", dir)
	}
}

func TestSlangResultsAreReadWholeAndOnce(t *testing.T) {
	t.Parallel()
	needCorpus(t)
	d := plainBuild.newDaemon(t)
	p := startPrometheusWithoutScrape(t)
	d.start(t, "--prometheus", p.url)
	if err := os.CopyFS(filepath.Join(d.drops, "results"), os.DirFS(filepath.Join(slangDir, "results"))); err != nil {
		t.Fatal(err)
	}
	want := summarizeFiles(t, inCorpus(t, "results/*/*/results.json"))
	d.awaitSent(t, slangRuns)

	results := 0
	for _, r := range d.runs(t) {
		results += r.Results
	}
	for _, server := range []endpoint{d.endpoint, p.endpoint} {
		tracks := server.history(t, `{__name__=~"bench_track_.+"}`)
		if diff := cmp.Diff(want, summarizeSamples(tracks), nearly); diff != "" {
			t.Errorf("%s (-files +series):\n%s", server.name, diff)
		}
		withCommits := server.query(t, "sum(count_over_time("+allResults+"[10y]))", time.Now())
		if len(tracks) != results || len(withCommits) != 1 || withCommits[0].Value != float64(results) {
			t.Errorf("%s has %d samples without commits and %v with, want %d", server.name, len(tracks), withCommits, results)
		}
		expectSpotValues(t, server, "results", "results")
	}
	for _, gauge := range []string{series.RejectedFiles, series.SinkRefusedSamples, series.SinkStaleSamples} {
		d.expectMetric(t, gauge, 0)
	}
}

// overwrites are the orders in which a runner may write a folder's files. The key
// is the suite that tests that order.
var overwrites = map[string][]string{
	"results-first": {"results.json", "meta.json"},
	"meta-first":    {"meta.json", "results.json"},
}

// supersededFolders returns the folders that exist in both superseded/ and
// results/.
func supersededFolders(t *testing.T) (folders []string) {
	t.Helper()
	successors := inCorpus(t, "results/daily/*")
	for _, old := range inCorpus(t, "superseded/daily/*") {
		if folder := strings.TrimPrefix(old, "superseded/"); slices.Contains(successors, "results/"+folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 {
		t.Fatal("no superseded folder has a successor")
	}
	return folders
}

// copyFolders copies one version of the folders into each suite. It waits until
// the daemon has read the first file of each folder before it writes the second,
// so that the daemon sees a mix of old and new files.
func copyFolders(t *testing.T, d *daemon, version string, folders []string) {
	t.Helper()
	for turn := range 2 {
		read := d.metric(t, series.Drops)
		for suite, order := range overwrites {
			for _, folder := range folders {
				writeFile(t, filepath.Join(d.drops, suite, folder, order[turn]), readCorpus(t, path.Join(version, folder, order[turn])))
				read++
			}
		}
		d.awaitMetricAbove(t, series.Drops, read-1)
	}
}

// awaitOnly waits until each suite holds a version of the folders and nothing else.
func awaitOnly(t *testing.T, server endpoint, version string, folders []string) {
	t.Helper()
	var files []string
	for _, folder := range folders {
		files = append(files, path.Join(version, folder, "results.json"))
	}
	want := summarizeFiles(t, files)
	for suite := range overwrites {
		eventuallyEqual(t, fmt.Sprintf("only %s/ in the suite %s on %s", version, suite, server.name), want, func() summary {
			return summarizeSamples(server.history(t, fmt.Sprintf(`{__name__=~"bench_result_.+", suite=%q}`, suite)))
		}, nearly)
	}
}

func TestOnlyTheSuccessorIsSentWithinTheQuietPeriod(t *testing.T) {
	t.Parallel()
	needCorpus(t)
	folders := supersededFolders(t)
	d := plainBuild.newDaemon(t)
	p := startPrometheusWithoutScrape(t)
	// The quiet period lasts until the restart, however slow the machine is.
	d.start(t, sendingTo(t, p, time.Hour)...)
	copyFolders(t, d, "superseded", folders)
	awaitOnly(t, d.endpoint, "superseded", folders)
	for suite := range overwrites {
		expectSpotValues(t, d.endpoint, "superseded", suite)
	}
	copyFolders(t, d, "results", folders)
	awaitOnly(t, d.endpoint, "results", folders)

	d.terminate(t)
	d.start(t, sendingTo(t, p, shortQuietPeriod)...)
	d.awaitSent(t, len(overwrites)*len(folders))
	awaitOnly(t, p.endpoint, "results", folders)
	if diff := cmp.Diff(d.history(t, allResults), p.history(t, allResults), sameSamples); diff != "" {
		t.Errorf("results (-benchtail +Prometheus):\n%s", diff)
	}
	d.expectMetric(t, series.SinkStaleSamples, 0)
}

func TestSuccessorAfterTheQuietPeriodIsReportedAsStale(t *testing.T) {
	t.Parallel()
	needCorpus(t)
	folders := supersededFolders(t)
	runs := len(overwrites) * len(folders)
	d := plainBuild.newDaemon(t)
	p := startPrometheusWithoutScrape(t)
	d.start(t, sendingTo(t, p, shortQuietPeriod)...)
	copyFolders(t, d, "superseded", folders)
	awaitOnly(t, d.endpoint, "superseded", folders)
	d.awaitSent(t, runs)
	copyFolders(t, d, "results", folders)
	awaitOnly(t, d.endpoint, "results", folders)
	d.awaitSent(t, runs)

	type place struct {
		series string
		time   int64
	}
	const history = `{__name__=~"bench_(result|track)_.+|bench_spread_ratio|bench_run_.+"}`
	live, stale := map[place]float64{}, 0
	for _, s := range d.history(t, history) {
		live[place{s.Series, s.Time}] = s.Value
	}
	for _, s := range p.history(t, history) {
		if value, ok := live[place{s.Series, s.Time}]; !ok || value != s.Value {
			stale++
		}
	}
	if stale == 0 {
		t.Error("Prometheus holds nothing that was superseded")
	}
	d.expectMetric(t, series.SinkStaleSamples, stale)
}
