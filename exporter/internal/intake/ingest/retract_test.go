package ingest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

func (f *folder) retract(target string, workloads ...string) (id string) {
	f.Helper()
	r, _, err := f.ledger.Retractions.Retract(f.Context(), f.now, target, "", ledger.Scope{Workloads: workloads}, "why")
	must(f, err)
	return r.ID.String()
}

func (f *folder) restore(target string) {
	f.Helper()
	_, _, err := f.ledger.Retractions.Restore(f.Context(), f.now, target, "")
	must(f, err)
}

func (f *folder) send(input ingest.Input, want ingest.Outcome) {
	f.Helper()
	head, _ := f.ledger.Head()
	reports, err := f.ingester.Upload(f.Context(), input, fmt.Sprint(head), f.now)
	if err != nil || reports[0].Outcome != want {
		f.Fatalf("got %+v and error %v, want %q", reports, err, want)
	}
}

func TestRetractedResultsStayOutWhateverTheirFileDoes(t *testing.T) {
	f := newFolder(t)
	content := line("w,commit=a", 1, 1)
	f.drop("r", content, ingest.Added)
	before := *f.ledger.Run(1)
	f.retract("r1")
	f.drop("r", content+line("v,commit=a", 2, 1), ingest.Extended)
	f.drop("r", line("w,commit=a", 3, 1), ingest.Replaced)
	f.drop("copy/r", line("w,commit=a", 3, 1), ingest.Duplicate)
	f.drop("rotated", "# other bytes\n"+line("w,commit=a", 3, 1), ingest.Added)
	f.holds()
	f.drop("rerun", line("w,commit=a", 4, 2), ingest.Added)
	f.holds("a: w=4")
	f.restore("x1")
	f.holds("a: w=3", "a: w=4")
	if after := f.ledger.Run(1); after.Time != before.Time {
		t.Errorf("the timestamp went from %d to %d", before.Time, after.Time)
	}
}

func TestARerunDoesNotFillTheGapOfARetraction(t *testing.T) {
	f := newFolder(t)
	f.drop("first", line("w,commit=a", 1, 0)+line("v,commit=a", 2, 0), ingest.Added)
	f.retract("a", "w")
	f.drop("second", line("w,commit=a", 3, 0), ingest.Added)
	f.holds("a: v=2", "a: w=3")
}

func TestARetractionFollowsARename(t *testing.T) {
	f := newFolder(t)
	content := line("w,commit=a", 1, 0) + line("v,commit=a", 1, 0)
	f.send(ingest.InMemory("r", []byte(content)), ingest.Added)
	f.retract("a", "w")
	f.start("rules: [{action: rename, workload: w, to: {workload: u}}]")
	f.send(ingest.InMemory("r", []byte(content)), ingest.Duplicate)
	f.reparse(0)
	f.holds("a: v=1")
	f.restore("a")
	f.holds("a: u=1 v=1")

	f.retract("a", "u")
	f.start("")
	f.reparse(0)
	f.holds("a: v=1")
	f.restore("a")
	f.holds("a: v=1 w=1")
}

func TestARetractionFollowsItsFileIntoAnotherRunAndTakesNothingElse(t *testing.T) {
	f := newFolder(t)
	f.drop("other", line("v,commit=a", 2, 0), ingest.Added)
	f.drop("r", line("w", 1, 0), ingest.Added)
	f.retract("r2")
	f.label("a")
	f.read("r", ingest.Relabelled)
	f.holds("a: v=2")
	f.restore("x1")
	f.holds("a: v=2 w=1")
}

func TestAnUndoneRewriteGivesBackWhatWasRetracted(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("w", 1, 1), ingest.Added)
	f.retract("r1")
	f.drop("r", line("w", 2, 1), ingest.Replaced)
	f.label("b")
	f.read("r", ingest.Relabelled)
	f.holds()
	f.restore("x1")
	f.holds(": w=1", "b: w=2")
}

// The model: each commit has a file, and a result is live unless a retraction names it.
func TestRetractionsAreAMaskOverTheFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	f := &folder{T: t, files: fstest.MapFS{}, now: ledgertest.Day(100), ledger: ledgertest.Open(t, dir)}
	type mask struct{ id, commit, workload string }
	var (
		files    = map[string]map[string]int{}
		masks    []mask
		settings string
		value    int
		names    = []string{"u", "v", "w"}
	)
	write := func(commit, content string) {
		f.write(commit, content)
		v, err := f.ingester.Prepare(t.Context(), f.files, commit, f.now)
		must(t, err)
		_, err = f.ingester.Commit(t.Context(), v, f.now)
		must(t, err)
	}
	step := func(action int, commit, workload string) {
		value++
		result := line(workload+",commit="+commit, float64(value), int(commit[0]-'a'+1))
		switch _, has := files[commit][workload]; {
		case action == 0 || files[commit] == nil:
			files[commit] = map[string]int{workload: value}
			write(commit, result)
		case action <= 3 && !has:
			files[commit][workload] = value
			write(commit, string(f.files[commit].Data)+result)
		case action == 1:
			masks = append(masks, mask{f.retract(commit), commit, ""})
		case action <= 3:
			masks = append(masks, mask{f.retract(commit, workload), commit, workload})
		case action == 4 && len(masks) > 0:
			f.restore(masks[0].id)
			masks = masks[1:]
		case action == 5 && slices.ContainsFunc(masks, func(m mask) bool { return m.commit == commit }):
			f.restore(commit)
			masks = slices.DeleteFunc(masks, func(m mask) bool { return m.commit == commit })
		case action == 6:
			settings = "labels: {defaults: {machine: " + workload + "}}"
			f.start(settings)
			f.reparse(-1)
		case action == 7:
			must(t, f.ledger.Close())
			f.ledger = ledgertest.Open(t, dir)
			f.start(settings)
		case action == 8:
			f.send(ingest.InMemory("again", f.files[commit].Data), ingest.Duplicate)
		}
	}

	f.start(settings)
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		step(random.IntN(9), []string{"a", "b"}[random.IntN(2)], names[random.IntN(len(names))])
		var want []string
		for _, commit := range slices.Sorted(maps.Keys(files)) {
			var live []string
			for _, name := range slices.Sorted(maps.Keys(files[commit])) {
				if !slices.ContainsFunc(masks, func(m mask) bool { return m.commit == commit && (m.workload == "" || m.workload == name) }) {
					live = append(live, fmt.Sprint(name, "=", files[commit][name]))
				}
			}
			if live != nil {
				want = append(want, commit+": "+strings.Join(live, " "))
			}
		}
		f.holds(want...)
	}
}
