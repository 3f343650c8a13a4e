package ingest_test

import (
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

func TestANewReaderAppliesToAFileThatIsBeingRead(t *testing.T) {
	f := newFolder(t)
	running := f.ingester
	f.write("r", line("old,commit=a", 1, 0))
	v, err := running.Prepare(t.Context(), f.files, "r", f.now)
	must(t, err)

	f.start("rules: [{action: rename, workload: old, to: {workload: new}}]")
	running.SetReader(f.ingester.Reader())
	if outcome, err := running.Commit(t.Context(), v, f.now); err != nil || outcome != ingest.Added {
		t.Fatalf("got %q and error %v", outcome, err)
	}
	f.holds("a: new=1")
}
