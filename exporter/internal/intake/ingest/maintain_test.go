package ingest_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

func (f *folder) reparseAll(suite string, dryRun bool) (changed int, errs []error) {
	f.Helper()
	f.now = f.now.Add(time.Hour)
	for after := ledger.DropID(0); ; {
		r, err := f.ingester.ReparseNext(f.Context(), after, suite, dryRun, f.now)
		must(f, err)
		switch after = r.Drop; {
		case after == 0:
			return changed, errs
		case r.Err != nil:
			errs = append(errs, r.Err)
		case r.Added+r.Withdrawn > 0:
			changed++
		}
	}
}

// reparse checks how many drops change, unless want is negative, and that a second time none does.
func (f *folder) reparse(want int) {
	f.Helper()
	if changed, errs := f.reparseAll("", false); errs != nil || want >= 0 && changed != want {
		f.Fatalf("%d drops changed, with the errors %v; want %d", changed, errs, want)
	}
	before, _ := f.ledger.Head()
	f.reparseAll("", false)
	if after, _ := f.ledger.Head(); after != before {
		f.Fatalf("a second reparse made %d journal entries", after-before)
	}
}

func TestReparseMovesEveryKindOfDropAndKeepsItsPlace(t *testing.T) {
	f := newFolder(t)
	f.drop("overwritten/r", line("w,commit=a", 1, 1), ingest.Added)
	f.drop("overwritten/r", line("w,commit=b", 2, 2), ingest.Added)
	f.drop("rewritten/r", line("w,commit=c", 30, 3)+line("gone,commit=c", 30, 3), ingest.Added)
	f.drop("rewritten/r", line("w,commit=c", 3, 3), ingest.Replaced)
	f.drop("a.zip", zipOf(t, "in/benchtail.json", `{"commit": "d"}`, "in/1", line("w", 4, 4), "in/2", line("v", 4, 4)), ingest.Added)
	upload := ingest.InMemory("up.tar", []byte(tarOf(t, "r", line("w", 5, 5))))
	upload.Given.Commit = "e"
	f.send(upload, ingest.Added)
	f.drop("grown/r", line("w,commit=f", 6, 6), ingest.Added)
	f.drop("grown/r", line("w,commit=f", 6, 6)+"not a line\n"+line("w,commit=g", 7, 7), ingest.Extended)
	f.write("log/benchtail.json", `{"commit": "h"}`)
	f.drop("log/r", "name,time_seconds\nw,8\n", ingest.Added)
	f.write("log/benchtail.json", `{"commit": "i"}`)
	f.drop("log/r", "name,time_seconds\nw,8\nw,9\n", ingest.Added)
	f.drop("bare/r", line("w", 10, 0), ingest.Added)
	f.drop("bare/r", line("v", 11, 0), ingest.Added)
	want := []string{"a: w=1", "b: w=2", "c: w=3", "d: v=4 w=4", "e: w=5", "f: w=6", "g: w=7", "h: w=8", "i: w=9", ": w=10", ": v=11"}
	f.holds(want...)
	clear(f.files)
	f.reparse(0)

	before := f.ledger.Runs()
	f.start("labels: {defaults: {machine: m}}")
	if changed, _ := f.reparseAll("", true); changed != 11 || len(f.ledger.Runs()) != len(before) {
		t.Fatalf("a dry run would change %d drops, and left %d of %d runs", changed, len(f.ledger.Runs()), len(before))
	}
	f.reparse(11)
	f.holds(want...)
	for i, run := range f.ledger.Runs()[len(before):] {
		if old := before[i]; run.Machine != "m" || run.Time != old.Time+1 || !run.ArrivedAt.Equal(old.ArrivedAt) {
			t.Errorf("got %+v, want it on m a millisecond after %+v", run, old)
		}
	}
	f.send(upload, ingest.Duplicate)
}

func TestReparseAppliesRulesInPlace(t *testing.T) {
	f := newFolder(t)
	content := line("w,commit=a", 1, 1) + line("v,commit=a", 2, 1) + line("v,commit=b", 3, 2)
	f.drop("r", content, ingest.Added)
	f.drop("other", line("v,suite=other,commit=c", 4, 3), ingest.Added)
	f.start("rules: [{action: drop, workload: v}]")
	f.reparseAll("s", false)
	f.holds("a: w=1", "c: v=4")
	f.start("")
	f.reparse(1)
	f.drop("r", content+line("u,commit=b", 5, 2), ingest.Extended)
	f.holds("a: v=2 w=1", "b: u=5 v=3", "c: v=4")
	if n := len(f.ledger.Runs()); n != 3 {
		t.Errorf("got %d runs, want the same 3", n)
	}
}

func TestReparseLeavesARunToTheFileThatOwnsIt(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("w,commit=a", 1, 1)+line("w,commit=b", 2, 2), ingest.Added)
	f.drop("repeat/r", line("w,commit=b", 2, 2)+line("w,commit=c", 3, 3), ingest.Added)
	f.drop("r", line("w,commit=b", 20, 2), ingest.Replaced)
	f.reparse(0)
	f.start("labels: {defaults: {machine: m}}")
	f.reparse(-1)
	f.holds("a: w=1", "b: w=20", "c: w=3")
	if slices.ContainsFunc(f.ledger.Runs(), func(r *ledger.Run) bool { return r.Results > 0 && r.Machine != "m" }) {
		t.Error("a run has kept its old labels")
	}
}

func TestADropThatNoLongerParsesKeepsItsResults(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("a_long_name,commit=a", 1, 1), ingest.Added)
	f.start("limits: {label_bytes: 5}")
	if _, errs := f.reparseAll("", false); len(errs) != 1 || !strings.Contains(errs[0].Error(), "limits.label_bytes") {
		t.Errorf("got the errors %v", errs)
	}
	f.holds("a: a_long_name=1")
}

func TestSidecarsOfHarnessesAreStoredForReparse(t *testing.T) {
	t.Parallel()
	f := &folder{T: t, files: fstest.MapFS{}, now: ledgertest.Day(2000), ledger: ledgertest.Open(t, t.TempDir())}
	f.start("")
	formats := os.DirFS("../../../../testdata/formats")
	for _, format := range []string{"criterion", "slang", "nsight", "codspeed"} {
		before := len(f.ledger.Runs())
		must(t, fs.WalkDir(formats, format, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			v, err := f.ingester.Prepare(t.Context(), formats, name, f.now)
			if v != nil {
				_, err = f.ingester.Commit(t.Context(), v, f.now)
			}
			return err
		}))
		if len(f.ledger.Runs()) == before {
			t.Fatalf("%s gave no run", format)
		}
	}
	f.reparse(0)
}
