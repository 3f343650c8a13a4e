package ingest_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// A growingFormat writes a history. {c} stands for a commit's number, and {w} for a workload's.
type growingFormat struct{ top, before, row, after string }

var growingFormats = map[string]growingFormat{
	"csv":          {top: "commit,workload,time_ns\n", row: "c{c},w{w},1{c}.5\n"},
	"csv-notes":    {top: "machine: m\r\nworkload;time_ns\r\n", before: "# commit: c{c}\r\n", row: "w{w};1{c},5\r\n"},
	"lineprotocol": {row: "w{w},commit=c{c} time_ns=1{c}.5\n"},
	"gobench":      {before: "commit: c{c}\ngoos: linux\npkg: p\n", row: "BenchmarkW{w} \t1\t1{c} ns/op\n", after: "PASS\nok  \tp\t1s\n"},
	"gbench": {
		before: "commit: c{c}\nRunning ./b\nRun on (2 X 2000 MHz CPU s)\n-----\nBenchmark   Time   CPU   Iterations\n-----\n",
		row:    "w{w}   1{c} ns   1{c} ns   1\n",
	},
}

func (g growingFormat) commits(from, to, workloads int) string {
	var one, all strings.Builder
	for w := range workloads {
		one.WriteString(strings.ReplaceAll(g.row, "{w}", fmt.Sprint(w)))
	}
	for c := from; c < to; c++ {
		all.WriteString(strings.ReplaceAll(g.before+one.String()+g.after, "{c}", fmt.Sprint(c)))
	}
	return all.String()
}

func TestAnAppendReadsOnlyTheLastCommit(t *testing.T) {
	for name, g := range growingFormats {
		t.Run(name, func(t *testing.T) {
			f, content := newFolder(t), g.top+g.commits(0, 3, 2)
			f.start("limits: {runs_per_file: 3}")
			f.drop("r", content, ingest.Added)
			for line := range strings.Lines(g.commits(3, 6, 2)) {
				content += line
				if f.drop("r", content, ingest.Extended); f.version.RunsRead() > 2 {
					t.Errorf("an append read %d runs", f.version.RunsRead())
				}
			}
			if runs := f.ledger.Runs(); len(runs) != 6 || runs[5].Commit != "c5" || runs[5].Results != runs[0].Results {
				t.Errorf("got %d runs, and last %+v", len(runs), runs[len(runs)-1])
			}
			f.reparse(0)
			f.start("{}")
			f.drop("copy", content, ingest.Duplicate)
		})
	}
}

func TestAnAppendGivesWhatTheWholeFileWould(t *testing.T) {
	const start = "commit,name,n2,time_s\na,w,1,1\na,v,1,n/a\nb,w,1,2\n"
	for name, pieces := range map[string][]string{
		"an earlier commit":    {start, "a,w,1,3\n", "c,w,1,4\n", "a,x,1,5\n"},
		"the last commit":      {start, "b,w,1,4\nb,v,1,n/a\n", "c,x,1,n/a\nc,w,1,1\n", "d,w,1,1\n"},
		"an unfinished line":   {start, "c,w,1,1", "2\n", "d,w,1,1\n"},
		"a column's new role":  {start, "c,w,1.5,3\n", "d,w,1,1\n"},
		"a tag from far above": {"name,time_s\n# tag: v1\n# commit: a\nw,1\n# commit: b\nw,2\n", "# commit: c\nw,3\n"},
		"an earlier mark":      {"commit\tname\ttime_s\na\tw\t1,5\nb\tw\t2\n", "c\tw\t1.234\n"},
		"a rerun, row by row":  {"commit,timestamp,name,time_s\na,1735000000,w,1\na,1735000000,v,1\n", "a,1735000900,x,2\n", "a,1735000900,w,2\n", "a,1735000900,v,2\n"},
		"times alone":          {line("w", 1, 1) + line("w", 2, 2), line("w", 3, 3), line("v", 4, 1)},
		"a wrong clock":        {"commit,date,name,time_s\na,1970-01-02,w,1\nb,2025-01-01,w,2\n", "c,2025-01-02,w,3\n", "d,2025-01-03,w,4\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f, content := newFolder(t), ""
			state := func() (all []string) {
				for _, run := range f.ledger.Runs() {
					results, err := f.ledger.Measurements(t.Context(), run.ID)
					must(t, err)
					for _, r := range results {
						all = append(all, fmt.Sprint(run.Commit, run.Tag, run.RunTime, f.ledger.Track(r.Track).Key, r.Value))
					}
				}
				slices.Sort(all)
				return append(all, f.version.Warnings()...)
			}
			f.drop("r", pieces[0], ingest.Added)
			for i, piece := range pieces {
				if content += piece; i > 0 {
					f.drop("r", content, ingest.Extended)
				}
			}
			grown := state()
			f.ledger = ledgertest.Open(t, t.TempDir())
			f.start("{}")
			if f.drop("r", content, ingest.Added); !slices.Equal(grown, state()) {
				t.Errorf("appends gave %q, and the whole file %q", grown, state())
			}
		})
	}
}

func TestABadLineBelowACheckpointHasItsLineInTheFile(t *testing.T) {
	f, content := newFolder(t), "commit,name,time_s\na,w,1\nb,w,2\n"
	f.start("limits: {runs_per_file: 2}") // It counts only new runs, also when all of the file is read again.
	f.drop("r", content, ingest.Added)
	f.drop("r", content+"c,w,1,1\nc,w,3\n", ingest.Extended)
	f.listsAsRejected("r:4: the row has 4 cells and the header 3: quote any cell that holds the separator (its other lines count)")
	f.holds("a: w=1", "b: w=2", "c: w=3")
}

func TestALineThatContradictsAnEarlierCommitIsOnlyABadLine(t *testing.T) {
	f, content := newFolder(t), "w,commit=a,measure=m,unit=bytes value=1\n"+line("w,commit=b", 2, 0)
	f.drop("r", content, ingest.Added)
	f.drop("r", content+"w,commit=c,measure=m,unit=seconds value=1\n"+line("w,commit=c", 3, 0), ingest.Extended)
	f.holds("a: w=1", "b: w=2", "c: w=3")
}

// BenchmarkAppend reports what appending a commit costs, as a share of reading the whole file.
func BenchmarkAppend(b *testing.B) {
	const workloads = 2652
	for name, g := range growingFormats {
		for _, commits := range []int{100, 200} {
			b.Run(fmt.Sprint(name, "/", commits), func(b *testing.B) {
				reader, err := ingest.NewReader(config.Default(), "")
				must(b, err)
				in := ingest.New(reader, ledgertest.Open(b, b.TempDir()).Drops, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
				file := &fstest.MapFile{Data: []byte(g.top + g.commits(0, commits, workloads))}
				read := func(want ingest.Outcome) {
					file.ModTime = time.Now()
					v, err := in.Prepare(b.Context(), fstest.MapFS{"r": file}, "r", time.Now())
					must(b, err)
					if got, err := in.Commit(b.Context(), v, time.Now()); got != want {
						b.Fatalf("got %q and error %v", got, err)
					}
				}
				began := time.Now()
				read(ingest.Added)
				whole := time.Since(began)
				for c := commits; b.Loop(); c++ {
					file.Data = append(file.Data, g.commits(c, c+1, workloads)...)
					read(ingest.Extended)
				}
				b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/whole.Seconds(), "of-whole")
			})
		}
	}
}
