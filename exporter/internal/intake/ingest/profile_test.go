package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/series"
)

func (f *folder) dropResults(name, commit string) {
	f.Helper()
	f.drop(name, "commit: "+commit+"\nBenchmarkA 1 5 ns/op\nPASS\n", ingest.Added)
}

func (f *folder) dropProfile(name, function string) {
	f.Helper()
	f.drop(name, "main;"+function+" 1\n", ingest.Profile)
}

// hasProfiles checks the functions in each run's profiles, as "commit=function".
func (f *folder) hasProfiles(want string) {
	f.Helper()
	var got []string
	for _, run := range f.ledger.Runs() {
		list, err := f.ledger.Profiles(f.Context(), run)
		for _, p := range list {
			var data []byte
			_, data, err = f.ledger.ProfileFile(f.Context(), p.ID)
			got = append(got, run.Commit+"="+strings.TrimSuffix(strings.TrimPrefix(string(data), "main;"), " 1\n"))
		}
		if err != nil {
			f.Fatal(err)
		}
	}
	if strings.Join(got, " ") != want {
		f.Errorf("got the profiles %q, want %q", got, want)
	}
}

func TestOverwrittenProfilesFindTheirRunsInEitherOrder(t *testing.T) {
	f := newFolder(t)
	for i, profileFirst := range []bool{true, false, true, true, false} {
		if f.now = f.now.Add(time.Hour); profileFirst {
			f.dropProfile("s/cpu.out", fmt.Sprint("f", i))
		}
		if f.dropResults("s/results.txt", fmt.Sprint("c", i)); !profileFirst {
			f.dropProfile("s/cpu.out", fmt.Sprint("f", i))
		}
	}
	f.hasProfiles("c0=f0 c1=f1 c2=f2 c3=f3 c4=f4")
}

func TestAProfileGoesByNameThenFolderThenCommit(t *testing.T) {
	f := newFolder(t)
	f.dropResults("a/old.txt", "c1")
	f.dropResults("a/new.txt", "c2")
	f.dropProfile("a/old.cpu.folded", "named")
	f.dropProfile("b/profiles/cpu.folded", "below")
	f.dropResults("b/results.txt", "c3")
	f.dropProfile("d/cpu.folded", "labelled")
	f.hasProfiles("c1=named c3=below")
	f.write("d/benchtail.json", `{"commit": "c2"}`)
	f.read("d/cpu.folded", ingest.Profile)
	f.write("e/benchtail.json", `{"commit": "c2", "machine": "other"}`)
	f.dropProfile("e/cpu.folded", "elsewhere")
	f.hasProfiles("c1=named c2=labelled c3=below")
	f.rejects("a/bad.folded", "main;a 1\nmain\nmain;b 1\n", "a/bad.folded:2:")
}

func TestProfilesExpireApartFromResults(t *testing.T) {
	f := newFolder(t)
	f.dropResults("a/results.txt", "c1")
	f.dropProfile("a/cpu.folded", "same")
	f.now = ledgertest.Day(120)
	f.dropResults("b/results.txt", "c2")
	f.dropProfile("b/cpu.folded", "same")
	f.drop("p/results.txt", "branch: pr/1\ncommit: c3\nBenchmarkA 1 5 ns/op\nPASS\n", ingest.Added)
	f.dropProfile("p/cpu.folded", "draft")
	if n, err := f.ledger.ExpireProfiles(f.Context(), ledgertest.Day(121), 10*24*time.Hour); n != 1 || err != nil {
		t.Errorf("%d have expired, with the error %v", n, err)
	}
	f.write("benchtail.json", `{}`) // This has the file read again, which must not bring it back.
	f.read("a/cpu.folded", ingest.Profile)
	f.hasProfiles("c2=same c3=draft")

	if _, err := f.ledger.ExpirePullRequests(f.Context(), ledgertest.Day(122), time.Hour); err != nil {
		t.Fatal(err)
	}
	if n, err := f.ledger.ExpireProfiles(f.Context(), ledgertest.Day(200), time.Hour); n != 1 || err != nil {
		t.Errorf("%d were left after the pull request, with the error %v", n, err)
	}
	f.holds("c1: BenchmarkA=5e-09", "c2: BenchmarkA=5e-09")
}

func TestAnOpenRegressionKeepsTheProfileOfARerun(t *testing.T) {
	f := newFolder(t)
	f.dropResults("s/a/results.txt", "c1")
	f.dropProfile("s/a/cpu.folded", "before")
	f.dropResults("s/b/results.txt", "c2")
	f.drop("s/c/results.txt", "commit: c2\nBenchmarkA 1 6 ns/op\nPASS\n", ingest.Added)
	f.dropProfile("s/c/cpu.folded", "rerun")
	f.dropResults("s/d/results.txt", "c3")
	f.dropProfile("s/d/cpu.folded", "later")
	if err := f.ledger.StepWriter.Update(f.Context(), f.now, func(tx *ledger.StepTx) error {
		return tx.PutStep(ledger.Step{Incident: 1, Track: 1, BaseRun: 1, Run: 2, Verdict: series.VerdictRegression, State: series.StateOpen})
	}); err != nil {
		t.Fatal(err)
	}
	if _, err := f.ledger.ExpireProfiles(f.Context(), f.now.AddDate(1, 0, 0), time.Hour); err != nil {
		t.Fatal(err)
	}
	f.hasProfiles("c1=before c2=rerun")
}
