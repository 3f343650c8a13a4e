package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

func TestEveryRowOfTheDecisionTable(t *testing.T) {
	one, two := line("w", 1, 0), line("w", 2, 0)
	// Each case starts with one in the file "r", under a sidecar with the commit a.
	// The last file that it reads must be decided by the row of the same number.
	cases := []struct {
		name  string
		steps func(f *folder)
		holds []string
	}{
		{"sidecar written again", func(f *folder) {
			f.label("a")
			f.read("r", ingest.Unchanged)
		}, []string{"a: w=1"}},
		{"rotated", func(f *folder) {
			f.label("b")
			f.drop("r.1", one, ingest.Unchanged)
		}, []string{"a: w=1"}},
		{"sidecar changed, and changed back with more", func(f *folder) {
			f.label("b")
			f.read("r", ingest.Unchanged)
			f.write("benchtail.json", `{"commit": "a", "machine": "m"}`)
			// Such a file is only read again if something else happens to it.
			original := f.files["r"]
			f.rejects("r", "some words\n", "unknown format")
			f.files["r"] = original
			f.read("r", ingest.Unchanged)
		}, []string{"a: w=1"}},
		{"sidecar changed", func(f *folder) {
			f.label("b")
			f.read("r", ingest.Unchanged)
		}, []string{"a: w=1"}},
		{"file and copy relabelled", func(f *folder) {
			f.drop("copy", one, ingest.Duplicate)
			f.label("abc")
			f.read("r", ingest.Relabelled)
			f.read("copy", ingest.Relabelled)
		}, []string{"abc: w=1"}},
		{"only the copy relabelled", func(f *folder) {
			f.drop("other/r", one, ingest.Duplicate)
			f.write("other/benchtail.json", `{"commit": "b"}`)
			f.read("other/r", ingest.Relabelled)
		}, []string{"a: w=1", "b: w=1"}},
		{"sidecar gains a URL", func(f *folder) {
			f.write("benchtail.json", `{"commit": "a", "url": "u"}`)
			f.read("r", ingest.Relabelled)
		}, []string{"a: w=1"}},
		{"commit spelt out", func(f *folder) {
			f.label("abc")
			f.read("r", ingest.Relabelled)
		}, []string{"abc: w=1"}},
		{"appended", func(f *folder) { f.drop("r", one+line("v", 2, 0), ingest.Extended) }, []string{"a: v=2 w=1"}},
		{"copied", func(f *folder) { f.drop("copy", one, ingest.Duplicate) }, []string{"a: w=1"}},
		{"appended under a new sidecar", func(f *folder) {
			f.label("b")
			f.drop("r", one+two, ingest.Added)
		}, []string{"a: w=1", "b: w=2"}},
		{"rewritten", func(f *folder) { f.drop("r", two, ingest.Replaced) }, []string{"a: w=2"}},
		{"overwritten", func(f *folder) {
			f.label("b")
			f.drop("r", two, ingest.Added)
		}, []string{"a: w=1", "b: w=2"}},
	}
	reasons := ingest.Reasons()
	if len(cases) != len(reasons) {
		t.Fatalf("there are %d cases for %d rows", len(cases), len(reasons))
	}
	for row, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFolder(t)
			f.label("a")
			f.drop("r", one, ingest.Added)
			f.log.Reset()
			c.steps(f)
			f.holds(c.holds...)
			log := strings.TrimSpace(f.log.String())
			if last := log[strings.LastIndexByte(log, '\n')+1:]; !strings.Contains(last, fmt.Sprintf("reason=%q", reasons[row])) {
				t.Errorf("got %s\nwant the reason %q", last, reasons[row])
			}
		})
	}
}
