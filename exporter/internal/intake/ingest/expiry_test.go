package ingest_test

import (
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

func TestAFileDoesNotBringBackWhatHasExpired(t *testing.T) {
	f := newFolder(t)
	alone, mixed := line("w,commit=a,branch=pr/1", 1, 1), line("w,commit=b,branch=pr/2", 2, 2)+line("w,commit=c", 3, 3)
	f.drop("alone", alone, ingest.Added)
	f.drop("mixed", mixed, ingest.Added)
	f.now = f.now.Add(2 * time.Hour)
	f.drop("young", line("w,commit=d,branch=pr/3", 4, 4), ingest.Added)
	if n, err := f.ledger.ExpirePullRequests(f.Context(), f.now, time.Hour); n != 2 || err != nil {
		t.Fatalf("%d runs expired, with error %v; want 2", n, err)
	}

	f.read("alone", ingest.Unchanged)
	f.drop("alone", alone, ingest.Duplicate)
	f.drop("alone", alone+line("v,commit=a,branch=pr/1", 1, 1), ingest.Extended)
	f.write("benchtail.json", `{"toolchain": "t"}`)
	f.read("alone", ingest.Relabelled)
	delete(f.files, "benchtail.json")
	f.drop("mixed", mixed+line("w,commit=e", 5, 5), ingest.Extended)
	f.drop("mixed", line("w,commit=e", 5, 5)+mixed, ingest.Replaced)
	f.start("labels: {defaults: {machine: m}}")
	f.reparse(-1)
	f.holds("c: w=3", "d: w=4", "e: w=5")

	f.drop("alone", line("w,commit=a,branch=pr/1", 6, 6), ingest.Added)
	f.holds("c: w=3", "d: w=4", "e: w=5", "a: w=6")
}
