package parsers_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// A parseCase is a file named "in", and what Parse makes of it.
type parseCase struct {
	name     string
	in       string
	format   string
	sidecars map[string]string
	// want is the file as render writes it, or else "error: " and the message.
	want  string
	cause error
}

func runCases(t *testing.T, cases []parseCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			fsys := fstest.MapFS{"in": {Data: []byte(c.in)}}
			for name, content := range c.sidecars {
				fsys[name] = &fstest.MapFile{Data: []byte(content)}
			}
			file, err := parse(t, fsys, "in", c.format)
			if c.cause != nil && !errors.Is(err, c.cause) {
				t.Errorf("error is %v, want the cause %q", err, c.cause)
			}
			if c.want == "" && c.cause != nil {
				return
			}
			got, _, _ := strings.Cut(render(file, err), suggestion)
			want := strings.ReplaceAll(strings.TrimSpace(c.want), "\t", "")
			if diff := cmp.Diff(want, strings.TrimSpace(got)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// parse calls Parse, and checks what it promises of every file.
func parse(t testing.TB, fsys fs.FS, name, format string) (*result.File, error) {
	t.Helper()
	file, err := parsers.Parse(fsys, name, format)
	if err != nil {
		if located, ok := errors.AsType[*result.Error](err); !ok || located.File == "" {
			t.Fatalf("error %q names no file", err)
		}
		return nil, err
	}
	if len(file.Runs) == 0 {
		t.Fatal("no runs and no error")
	}
	measures := map[string]result.Sample{}
	for _, run := range file.Runs {
		if len(run.Samples) == 0 {
			t.Fatal("a run has no samples")
		}
		keys := map[result.Key]bool{}
		for _, s := range run.Samples {
			checkSample(t, s)
			if keys[s.Key] {
				t.Fatalf("%v is there twice", s.Key)
			}
			if m, ok := measures[s.Measure]; ok && (m.Unit != s.Unit || m.Better != s.Better) {
				t.Fatalf("%q has two units or directions", s.Measure)
			}
			keys[s.Key], measures[s.Measure] = true, s
		}
	}
	return file, nil
}

func checkSample(t testing.TB, s result.Sample) {
	t.Helper()
	names := s.Group + s.Workload + s.Phase + s.ParentPhase + s.Measure
	if !utf8.ValidString(names) || strings.ContainsAny(names, "\"`") || strings.ContainsFunc(names, unicode.IsControl) {
		t.Fatalf("%q is not clean", s.Key)
	}
	if s.Workload == "" || s.Phase == "" || s.Measure == "" || s.Unit == "" || len(s.Repetitions) == 1 {
		t.Fatalf("%+v lacks something", s)
	}
	for _, v := range append([]float64{s.Value, s.Spread}, s.Repetitions...) {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			t.Fatalf("%+v is not finite", s)
		}
	}
}

func parseBytes(t testing.TB, data []byte) (*result.File, error) {
	t.Helper()
	return parse(t, fstest.MapFS{"in": {Data: data}}, "in", "")
}

// render writes a run as a line of labels and then a line for each sample:
//
//	group: workload [parent > phase] measure value unit better n=repetitions ±spread
func render(file *result.File, err error) string {
	if err != nil {
		return fmt.Sprintf("error: %v\n", err)
	}
	var b strings.Builder
	put := func(format string, v any) {
		if s := fmt.Sprint(v); s != "" && s != "0" {
			fmt.Fprintf(&b, format, v)
		}
	}
	for _, run := range file.Runs {
		b.WriteString(file.Format)
		put(" suite=%s", run.Suite)
		put(" branch=%s", run.Branch)
		put(" commit=%s", run.Commit)
		put(" toolchain=%s", run.Toolchain)
		put(" machine=%s", run.Machine)
		put(" run=%s", run.RunKey)
		put(" tag=%s", run.Tag)
		put(" url=%s", run.URL)
		put(" commit_time=%s", renderTime(run.CommitTime))
		put(" run_time=%s", renderTime(run.RunTime))
		for _, s := range run.Samples {
			b.WriteByte('\n')
			put("%s: ", s.Group)
			b.WriteString(s.Workload)
			if s.Phase != result.TotalPhase || s.ParentPhase != "" {
				b.WriteString(" [")
				put("%s > ", s.ParentPhase)
				b.WriteString(s.Phase + "]")
			}
			fmt.Fprintf(&b, " %s %.12g %s", s.Measure, s.Value, s.Unit)
			put(" %s", s.Better)
			put(" n=%d", len(s.Repetitions))
			if s.HasSpread {
				fmt.Fprintf(&b, " ±%.3g", s.Spread)
			}
		}
		b.WriteByte('\n')
	}
	for _, w := range file.Warnings {
		put("warning: %s\n", w)
	}
	if file.CutShort {
		b.WriteString("cut short\n")
	}
	if file.Unterminated {
		b.WriteString("unterminated\n")
	}
	return b.String()
}

func renderTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func TestUnknownContent(t *testing.T) {
	var cases []parseCase
	for name, in := range map[string]string{
		"prose":              "These are the notes on the run.\nWe set n=3 for it.\n",
		"prose without end":  "this is not a result",
		"markdown":           "# Benchmarks\n\nBenchmarking takes 3 minutes.\n",
		"other table":        "city,population\nOslo,700000\n",
		"table of text":      "name,commit\nfib,abc\n",
		"prose with commas":  "First, the name, then the time.\nWe ran it, 3 times, in all.\n",
		"ini":                "[server]\nport=80\nworkers = 4\n",
		"yaml":               "name: bench\ncommit: abc\n",
		"shell":              "export PORT=80\nexport JOBS=4\n",
		"log":                "INFO elapsed_ms=12\nINFO elapsed_ms=14\n",
		"log with times":     "10:15:01 elapsed_ms=12\n",
		"log with one point": "starting up\nloaded files=3\n",
		"logfmt":             "level=info elapsed_ms=12\n",
		"other JSON":         `{"name":"forge"}`,
		"empty array":        "[]",
		"broken JSON":        `{"name": forge}`,
		"binary":             "\x7fELF\x02\x00\x00",
	} {
		cases = append(cases, parseCase{name: name, in: in, cause: parsers.ErrUnknownFormat})
	}
	runCases(t, cases)
}

func TestChoice(t *testing.T) {
	list := strings.Join(parsers.Formats(), ", ")
	runCases(t, []parseCase{
		{name: "unknown content", in: "a b c\n", want: "error: in: unknown format; the formats are " + list},
		{name: "unknown name", in: "a ms=1\n", format: "xml", cause: parsers.ErrUnknownFormat,
			want: `error: in: unknown format "xml"; the formats are ` + list},
		{name: "named", in: "export PORT=80\n", format: "lineprotocol", want: "lineprotocol\nexport PORT 80 value"},
		{name: "named wrongly", in: "a ms=1\n", format: "gbench", want: "error: in: the file holds no JSON of this format"},
		{name: "named and cut", in: `{"cont`, format: "gbench", cause: result.ErrIncomplete},
		{name: "blank", in: " \r\n", cause: result.ErrIncomplete},
	})
}

func TestMissingFile(t *testing.T) {
	if _, err := parse(t, fstest.MapFS{}, "in", ""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("error is %v, want fs.ErrNotExist", err)
	}
}

func TestGuarantees(t *testing.T) {
	runCases(t, []parseCase{
		{name: "names are cleaned", in: "Benchmark_\"a`\xff 1 1 ns/op\n",
			want: "gobench\nBenchmark_'a'\ufffd time 1e-09 seconds lower"},
		{name: "control characters", in: `a ms=1,workload="x\ty"` + "\n", want: "lineprotocol\na: x y time 0.001 seconds lower"},
		{name: "cleaned names collide", in: "a'b ms=1\na`b ms=1\n",
			want: "error: in:2: \"a'b\" and \"a`b\" would both be labelled \"a'b\": rename one"},
		{name: "cleaned groups collide", in: "a,group=x'y ms=1\na,group=x`y ms=1\n",
			want: "error: in:2: \"x'y\" and \"x`y\" would both be labelled \"x'y\": rename one"},
		{name: "cleaned groups share no workload", in: "a,group=x`y ms=1\nb,group=x'y ms=1\n",
			want: "lineprotocol\nx'y: a time 0.001 seconds lower\nx'y: b time 0.001 seconds lower"},
		{name: "cleaned phases collide", in: "a,phase=x`y ms=1\na,phase=x'y ms=1\n",
			want: "error: in:2: \"x`y\" and \"x'y\" would both be labelled \"x'y\": rename one"},
		{name: "Latin-1 names collide", in: "Benchmark_\xe8 1 1 ns/op\nBenchmark_\xe9 1 1 ns/op\n",
			want: `error: in:2: "Benchmark_\xe8" and "Benchmark_\xe9" would both be labelled "Benchmark_` + "\ufffd" + `": rename one`},
		{name: "two units", in: "a load_ms=1\nb load=1\n",
			want: `error: in:2: measure "load" is in both seconds and value: give one another name`},
		{name: "two directions", in: "a,better=lower n=1\nb,better=higher n=1\n",
			want: `error: in:2: measure "n" is better both lower and higher: give one another name`},
		{name: "nothing finite", in: "BenchmarkA 1 NaN ns/op\n",
			want: "error: in: the file holds no results; line 1: time of BenchmarkA: left out a value that is not finite"},
		{name: "median and spread", in: "a s=1\na s=10\na s=2\na s=3\n", want: "lineprotocol\na time 2.5 seconds lower n=4 ±1.63"},
		{name: "no spread around 0", in: "a n=-1\na n=1\n", want: "lineprotocol\na n 0 value n=2"},
	})
}

func TestWarningsAreCapped(t *testing.T) {
	in := "a ms=1\n"
	for i := range 80 {
		in += fmt.Sprintf("w%d ms=NaN\n", i)
	}
	file, err := parseBytes(t, []byte(in))
	if err != nil {
		t.Fatal(err)
	}
	if n := len(file.Warnings); n != 51 || file.Warnings[n-1] != "and 30 more warnings" {
		t.Errorf("warnings are %q", file.Warnings)
	}
}
