package ingest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

func TestAnImplausibleTimeIsNamedAndReordersNothing(t *testing.T) {
	for named, content := range map[string]string{
		"1970-01-01T00:01:00Z": "w,commit=b,commit_time=1970-01-01T00:01:00Z time_seconds=2\n",
		"1970-01-02T00:00:00Z": "commit,date,name,time_s\nb,1970-01-02,w,2\n",
		"2000-01-01T00:00:00Z": "commit,date,name,time_s\nb,2000-01-01,w,2\n",
		"2099-01-01T00:00:00Z": "commit,date,name,time_s\nb,2099-01-01,w,2\n",
	} {
		t.Run(named, func(t *testing.T) {
			f := newFolder(t)
			f.drop("a", line("w,commit=a", 1, 1), ingest.Added)
			reports, err := f.ingester.Upload(t.Context(), ingest.InMemory("b", []byte(content)), "id", f.now)
			must(t, err, reports[0].Err)
			if !slices.ContainsFunc(reports[0].Warnings, func(w string) bool { return strings.Contains(w, named) }) {
				t.Errorf("got the warnings %q", reports[0].Warnings)
			}
			f.drop("c", line("w,commit=c", 3, 0), ingest.Added)
			f.holds("a: w=1", "b: w=2", "c: w=3")
			if run := f.ledger.Run(2); !ingest.TimeOf(run.Labels).IsZero() {
				t.Errorf("the run is dated %v", ingest.TimeOf(run.Labels))
			}
			f.reparse(0)
		})
	}
}

func TestATimeThatComesTrueDoublesNothing(t *testing.T) {
	f, content := newFolder(t), line("w", 1, 101)
	f.drop("r", content, ingest.Added)
	f.now = f.now.Add(72 * time.Hour)
	f.drop("copy", content, ingest.Duplicate)
	f.drop("r", content+line("w", 2, 102), ingest.Extended)
	f.holds(": w=1", ": w=2")
}
