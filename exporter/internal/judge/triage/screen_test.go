package triage

import (
	"fmt"
	"slices"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestALongHistoryIsScreenedAcrossToolchains(t *testing.T) {
	s := newSuite(t)
	// The first change lies just before the commits that are screened.
	for i, until := range []int{390, 500, 550} {
		s.labels.Toolchain = fmt.Sprint("go", i)
		s.add(len(s.parts), until, 1-0.1*float64(i))
	}
	s.sync()
	s.labels.Toolchain = "go3"
	s.run(550, 551, 0.8)
	s.run(551, 555, 1.2)
	s.told("BenchmarkRegression")
}

func TestALongHistoryIsJudgedWholeOnlyWhereItsEndCallsForIt(t *testing.T) {
	s := newSuite(t)
	levels := slices.Repeat([]float64{1}, 12)
	// Three tracks to a bucket, which those of a pull request fill up.
	draft := ledgertest.Labels("draft")
	draft.Branch = "pr/1"
	for n := 3; n <= len(levels); n += 3 {
		s.add(0, 1, levels[:n]...)
		filling := make([]result.Sample, 61)
		for i := range filling {
			filling[i] = ledgertest.Time(fmt.Sprint(n, "/", i), 1)
		}
		ledgertest.AddRun(t, s.ledger, draft, s.now, filling...)
	}
	all := slices.DeleteFunc(slices.Clone(s.ledger.Tracks()), func(track *ledger.Track) bool { return track.Branch == draft.Branch })

	s.add(1, 100, levels...)
	levels[0] = 1.5
	s.add(100, 600, levels...)
	s.sync()
	old := "s1 i1 w0 c99..c100 regression open"
	s.expect(old)

	screen := func(tracks []*ledger.Track, day int) []*ledger.Track {
		view := s.triage.view
		tracks, err := s.triage.newRound(t.Context(), view, s.now, decisions{}).screen(t.Context(), work{view.Branch("s", "main"), tracks, day})
		if err != nil {
			t.Fatal(err)
		}
		return tracks
	}
	judged := func(day int) int {
		return len(screen(all, day))
	}
	if atEnd, early := judged(599), judged(300); atEnd != len(levels)/4 || early != len(levels) {
		t.Errorf("a change at the end has %d tracks judged, and an early one %d", atEnd, early)
	}

	// Two runners that report by turns must not keep half of the tracks from theirs.
	halves, seen := [][]*ledger.Track{all[:6], all[6:]}, map[*ledger.Track]bool{}
	for i := range 8 {
		for _, track := range screen(halves[i%2], 599) {
			seen[track] = true
		}
	}
	if len(seen) != len(levels) {
		t.Errorf("%d of %d tracks have had their turn", len(seen), len(levels))
	}

	// It is as prompt as a short one, with new steps and with the end of old ones.
	levels[0], levels[1] = 1, 1.2
	s.run(600, 603, levels...)
	s.expect("s1 i1 w0 c99..c100 regression recovered", "s2 i2 w0 c599..c600 improvement open", "s3 i2 w1 c599..c600 regression open")
	for _, track := range all {
		if state := s.ledger.State(track.ID); state.LastRun != s.parts[602].Run {
			t.Errorf("%s ends at %v", track.Workload, state.LastRun)
		}
	}

	for day := 600; day < 603; day++ {
		ledgertest.Rewrite(t, s.ledger, s.parts[day], s.now)
	}
	s.sync()
	s.expect(old, "s2 i2 w0 c599..c600 improvement retired", "s3 i2 w1 c599..c600 regression retired")
}

func TestALargeSuiteIsJudgedWhereItLeavesItsBaseline(t *testing.T) {
	s, levels := newSuite(t), slices.Repeat([]float64{1}, 2000)
	s.add(0, 100, levels...)
	s.sync()
	levels[700] = 1.02
	s.run(100, 108, levels...)
	s.told("BenchmarkRegression")
	if step := s.ledger.Steps()[0]; s.ledger.Run(step.Run).Commit != "c100" || s.ledger.Run(s.ledger.State(1).LastRun).Commit != "c107" {
		t.Errorf("got %+v, and another track has %+v", step, s.ledger.State(1))
	}
	view := s.triage.view
	left, err := s.triage.newRound(t.Context(), view, s.now, decisions{}).offBaseline(t.Context(), work{view.Branch("s", "main"), s.ledger.Tracks(), 107})
	if err != nil || len(left) == 0 || len(left) > len(levels)/8 {
		t.Errorf("%d tracks are left to judge, and the error is %v", len(left), err)
	}
}
