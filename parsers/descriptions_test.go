package parsers_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

func descriptions(t *testing.T, list string) (d parsers.Descriptions) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(list), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func parseWith(o parsers.Options, content string) (parsers.Parsed, error) {
	return o.Parse(fstest.MapFS{"in": {Data: []byte(content)}}, "in")
}

func jq(results string) string {
	return fmt.Sprintf(`[{name: own, json: {keys: [own], results: %q}, measures: {time: {unit: ms}}}]`, results)
}

const (
	ownText = `
- name: own
  text:
    match: '^own v\d'
    lines: ['^rev (?P<commit>\w+)', '^\[(?P<group>\w+)\]', '^(?P<workload>\w+) (?P<failure>crashed)', '^(?P<workload>\w+) took (?P<time>.+)']
  measures: {time: {unit: ms}}
`
	ownCSV = `[{name: own, csv: {columns: {workload: Job, commit: Rev, time: Took}}, measures: {time: {unit: ms}}}]`
)

func TestDescribedFormats(t *testing.T) {
	t.Setenv("SECRET", "visible")
	for _, c := range []struct{ name, description, in, want string }{
		{"documents among log lines", jq(`{workload: .own, time: .ms}`), "start\n{\"own\":\"a\",\"ms\":1}\n{\"x\":1}\n{\"own\":\"a\",\"ms\":3}\n", "a time 0.002 seconds"},
		{"a measure that the file names", jq(`{workload: "a", measure: "rss", unit: "KiB", value: "2"}`), `{"own":1}`, "a rss 2048 bytes lower"},
		{"an unknown unit", jq(`{workload: "a", measure: "low", unit: "fps", value: 2}`), `{"own":1}`, "a low_fps 2 value"},
		{"no unit", jq(`{workload: "a", measure: "rss", value: 2}`), `{"own":1}`, "rss has no unit"},
		{"a misspelt field", jq(`{workload: "a", tme: 2}`), "\n{\"own\":1}", `in:2: format "own": json.results: result 1, {"tme":2,"workload":"a"}: the field "tme" has no meaning`},
		{"an error of the expression", jq(`.own[]`), `{"own":1}`, `in:1: format "own": json.results: cannot iterate over: number (1)`},
		{"no environment", jq(`{workload: ($ENV.SECRET // env.SECRET // "hidden"), time: 1}`), `{"own":1}`, "hidden time"},
		{"no clock", jq(`{workload: "a", time: now}`), `{"own":1}`, "there is no clock"},
		{"an endless loop", jq(`def f: 1 + f; f`), `{"own":1}`, "takes too long"},
		{"endless results", jq(`repeat({workload: "a", time: 1})`), `{"own":1}`, "takes too long"},
		{"deep JSON", jq(`.`), `{"own":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}", "nested more than 100 deep"},
		{"half a document", jq(`.`), `{"own":[1,`, "ends too early"},

		{"headings", ownText, "own v1\n[x]\na took 1\n[y]\nlog\na took 2 s\n", "x: a time 0.001 seconds lower\ny: a time 2 seconds lower"},
		{"a failure", ownText, "own v1\na crashed\nb took 2\n", "line 2: a: crashed"},
		{"a unit of another kind", ownText, "own v1\na took 2 MB\n", `in:2: format "own": time is in "MB", which is no unit of time`},
		{"a comma", ownText, "own v1\na took 1,234\n", `"1,234" has a comma: set decimal`},
		{"a decimal comma", ownText + `  decimal: ","`, "own v1\na took 1.234,5\n", "a time 1.2345 seconds"},
		{"grouped digits", ownText + `  decimal: "."`, "own v1\na took 1,234\n", "a time 1.234 seconds"},
		{"a comma that groups nothing", ownText + `  decimal: "."`, "own v1\na took 1,5\n", `"1,5" is not a number`},
		{"a part of a number", `[{name: own, text: {match: own, lines: ['(?P<value>\d+) ms']}, defaults: {workload: a, unit: ms}}]`, "own 1.5 ms\n", "only a part of the number"},
		{"the end of a number", strings.Replace(ownText, "(?P<time>.+)", `.*(?P<time>[\d.]+) ms`, 1), "own v1\na took 123.45 ms\n", `takes "5", which is only a part`},
		{"the start of a number", strings.Replace(ownText, "(?P<time>.+)", `(?P<time>\d+).* ms`, 1), "own v1\na took 1.9 ms\n", `takes "1", which is only a part`},
		{"numbers that commas part", strings.Replace(ownText, "(?P<time>.+)", `\d+,(?P<time>\d+),\d+`, 1), "own v1\na took 1,2,3\n", "a time 0.002 seconds"},

		{"a spreadsheet's table", ownCSV, "Title\n\nJOB;rev;took;other\r\na;abc;1,5;x\r\n", "a time 0.0015 seconds"},
		{"a cell that is no number", ownCSV, "Job,Rev,Took\na,abc,soon\n", `in:2: format "own": column "Took": "soon" is not a number`},
		{"columns that change places", ownCSV, "Job,Rev,Took\na,1,2\nJob,Took,Rev\na,2,1\n", "in:3: format \"own\": the columns change here"},
		{"a row with no status", `[{name: own, csv: {columns: {workload: Job, value: Took, status: End}}, ok: [done]}]`, "Job,Took,End\na,1 s,\nb,2 s,Done\n", `a: left out, since its status is ""`},
		{"a cell too many", ownCSV, "Job,Rev,Took\na,abc,1,5\n", "the row has 4 cells"},
		{"a heading twice", ownCSV, "Job,Rev,Took,Took\na,abc,1,5\n", `two columns have the heading "Took"`},

		{"k6 with no request that worked", "[]", `{"root_group":{},"metrics":{"http_req_duration":{"med":1},"http_reqs":{"count":9,"rate":900},"http_req_failed":{"passes":9,"fails":0,"value":1}}}`,
			"k6\nhttp_req_failed failure_ratio 1 ratio lower\nwarning: every request failed"},
		{"size-limit with a name twice", "[]", `[{"name":"a.js","size":1},{"name":"a.js","size":9}]`, "a.js size_bytes 1 bytes lower\na.js#2 size_bytes 9"},
		{"Lighthouse CI's port", "[]", `{"lighthouseVersion":"12.0.0","requestedUrl":"http://localhost:41234/a","audits":{"speed-index":{"numericValue":500}}}`, "http://localhost/a speed_index 0.5 seconds"},
		{"Julia with many times", "[]", `[{"Julia":"1","BenchmarkTools":"1"},[["Trial",{"times":[` + strings.Repeat("1,3,", 600) + `2]}]]]`, "benchmark time 2e-09 seconds"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, err := parseWith(parsers.Options{Descriptions: descriptions(t, c.description)}, c.in)
			if got := render(p.File, err); !strings.Contains(got, c.want) {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestABadDescriptionIsNamedWithThePlace(t *testing.T) {
	for description, want := range map[string]string{
		`[{name: own}]`:                                     "exactly one of json, text and csv",
		jq(".a\n| ]"):                                       "json.results: line 2, column 3 of the expression",
		jq(`import "x" as x; .`):                            "json.results: cannot load module",
		jq(`input`):                                         "json.results: input(s)/0 is not allowed",
		`[{name: own, json: {results: .}}]`:                 "json.keys",
		`[{name: own, text: {lines: [a]}}]`:                 "text.match",
		strings.Replace(ownText, `\w+)\]`, `\w+\]`, 1):      "text.lines, entry 2: error parsing regexp",
		strings.Replace(ownText, "<group>", "<grop>", 1):    `text.lines: the field "grop" has no meaning`,
		strings.Replace(ownCSV, "workload", "group", 1):     "csv.columns: no field is workload",
		strings.Replace(ownCSV, "unit: ms", "unit: mss", 1): `measures.time: the unit "mss" is not known`,
		strings.Replace(ownCSV, "commit", "status", 1):      "csv.columns: the field status and the list ok",
	} {
		err := yaml.Unmarshal([]byte(description), new(parsers.Descriptions))
		if err == nil || !strings.HasPrefix(err.Error(), `format "own": `) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", description, err, want)
		}
	}
}

func TestDescribedLinesGrow(t *testing.T) {
	for _, c := range []struct{ description, start, more, bad, header string }{
		{ownText, "own v1\n[x]\nrev aaa\na took 1\nrev bbb\na took 2\n", "rev ccc\na took 3\n", "a took long\n", "own v1\n[x]\n"},
		{ownCSV, "Job,Rev,Took\na,aaa,1\na,bbb,2\n", "a,ccc,3\n", "a,bbb,long\n", "Job,Rev,Took\n"},
	} {
		o := parsers.Options{Descriptions: descriptions(t, c.description), Checkpoints: true, Lenient: true}
		start, err := parseWith(o, c.start)
		if err != nil || !start.Grows || string(start.Header) != c.header || start.Checkpoint == nil {
			t.Fatalf("got %+v and %v", start, err)
		}
		whole, err := parseWith(o, c.start+c.bad+c.more)
		if err != nil || len(whole.Runs) != 3 || whole.BadLine == nil {
			t.Fatalf("with a bad line: got %+v and %v", whole, err)
		}
		o.From = start.Checkpoint
		rest, err := parseWith(o, c.start+c.more)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(whole.Runs[1:], rest.Runs); diff != "" {
			t.Errorf("from the checkpoint (-want +got):\n%s", diff)
		}
	}
}

func TestADocumentCountsTowardsTheMemory(t *testing.T) {
	full, held := errors.New("full"), 0
	_, err := parseWith(parsers.Options{Descriptions: descriptions(t, jq(`{workload: "a", time: 1}`)), Reserve: func(n int) error {
		if held += n; held > 1<<20 {
			return full
		}
		return nil
	}}, `{"own":[`+strings.Repeat("{},", 10_000)+`{}]}`)
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

// jq works out the left side of a sum anew for each result of the right, which can take the square of the time.
func TestALargeAsvSuiteIsWithinTheSteps(t *testing.T) {
	rows := make([]string, 5000)
	for i := range rows {
		rows[i] = fmt.Sprintf(`"time_%d":[[1,2],[["3","4"]],1767225600000]`, i)
	}
	file, err := parseBytes(t, []byte(`{"commit_hash":"abc","params":{},"result_columns":["result","params","started_at"],"results":{`+strings.Join(rows, ",")+"}}"))
	if err != nil || len(file.Runs[0].Samples) != 2*len(rows) {
		t.Errorf("got the error %v, or too few results", err)
	}
}

func TestGungraunsSummariesShareARoot(t *testing.T) {
	const name = "target/gungraun/app/front/lex/ident.short/summary.json"
	data, err := os.ReadFile(samplesDir + "/gungraun/schemas.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	if file, err := parse(t, fstest.MapFS{name: {Data: data}}, name, ""); err != nil || file.Root != "target/gungraun" {
		t.Errorf("got %+v and %v", file, err)
	}
}

func TestCorpusOfDescribedFormats(t *testing.T) {
	if _, err := os.Stat(corpusDir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no corpus at %s", corpusDir)
	}
	ours := map[string]string{
		"mem": "size_bytes", "size": "size_bytes", "peakmem": "peak_rss_bytes", "track": "tracked", "allocated": result.AllocatedBytes,
		"running": "running_time", "loading": "loading_time", "time.mean": "mean_time", "time.median": result.Time, "throughput": "items_per_second",
	}
	ofThese, params := regexp.MustCompile(`^(asv|k6|vitest)-.*json$`), regexp.MustCompile(`params=([^;]*)`)
	for _, dir := range []string{"corpus/asv", "corpus/asv-params", "corpus/julia", "corpus/lighthouse", "corpus/size-limit", "corpus/vitest", "cases/misread"} {
		fsys, checked := os.DirFS(path.Join(corpusDir, dir)), 0
		for _, row := range expectations(t, fsys) {
			if dir == "cases/misread" && !ofThese.MatchString(row["file"]) {
				continue
			}
			checked++
			file, err := parse(t, fsys, row["file"], "")
			if refuse := row["value"] == "refuse"; refuse != (err != nil) || errors.Is(err, parsers.ErrUnknownFormat) {
				t.Errorf("%v: got %v", row, err)
			}
			if err != nil {
				continue
			}
			workload := row["workload"]
			if m := params.FindStringSubmatch(row["note"]); m != nil {
				workload += "(" + m[1] + ")"
			}
			var got []float64
			for _, s := range file.Runs[0].Samples {
				named := strings.ReplaceAll(s.Workload, ", ", ",") == strings.ReplaceAll(workload, ", ", ",") || s.Group+" > "+s.Workload == workload
				fits := unitFits(row["unit"], s.Unit)
				if named && fits && s.Measure == renamed(strings.ReplaceAll(row["measure"], "-", "_"), ours) {
					got = append(got, s.Value)
				}
			}
			if want, _ := strconv.ParseFloat(row["value"], 64); len(got) != 1 || math.Abs(got[0]-want) > 1e-9*want {
				t.Errorf("%v: got %v", row, got)
			}
		}
		if checked == 0 {
			t.Errorf("no row of %s was checked", dir)
		}
	}
}
