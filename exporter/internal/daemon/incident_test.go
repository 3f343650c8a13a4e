package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/series"
)

func TestADecisionDuringAnImportIsOneOnAllOfIt(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 120)
	for i, c := range main {
		s := setup{}.slower(i >= 30)
		if i >= 30 {
			s.factors[1] = 1.02 // It takes many commits to show.
		}
		text := fmt.Sprintf("suite: s\ncommit: %s\ncommit_time: %s\n%s", c.hash, c.time.Format(time.RFC3339), p.output(s))
		if must(t, os.WriteFile(filepath.Join(p.drops, fmt.Sprintf("%03d.txt", i)), []byte(text), 0o600)); i == 30 {
			await(t, p.Client, series.StepInfo)
		}
	}
	decided, err := p.Decide(t.Context(), api.Decision{Target: "i1", State: series.StateAcknowledged})
	must(t, err)
	p.judge()
	if all := p.steps(anyStep); len(decided) != 2 || !slices.EqualFunc(all, decided, func(a, b api.Step) bool { return a.After == b.After && a.State == series.StateAcknowledged }) {
		t.Errorf("the decision was on %+v, and the steps are %s", decided, p.describeSteps())
	}
}

func TestAResolutionIsAboutWhatFired(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 44)
	p.pushAll(main[:40], 0, 33, func(i int) setup {
		switch {
		case i >= 35:
			return setup{}.slower(true)
		case i >= 30:
			return setup{}.times(1.5)
		}
		return setup{}
	})
	p.expectCount(`bench_alert_info{summary=~"s: 4 workloads got worse.*", description=~".*; 3 no longer open"}`, time.Time{}, 1)
	p.pushAll(main, 40, 99, steady)
	sent := p.sent()
	if len(sent) != 2 || sent[1].Status != "resolved" || sent[1].Summary != sent[0].Summary || sent[1].Description != sent[0].Description || sent[1].TriageURL != sent[0].TriageURL {
		t.Fatalf("got %+v", sent)
	}
	p.expectText("/incidents/"+sent[0].Labels[series.IncidentID], "4 workloads got worse")
}

func TestTheIDOfAnIncidentLeadsToItsStepsWhenTheyAreRegrouped(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 36)
	// Two runners suspect steps in ranges that do not meet, until one reruns its outlier.
	for i := range 31 {
		p.push(main[i], setup{}.slower(i >= 30))
		p.push(main[i], setup{machine: "m2"}.slower(i >= 29))
	}
	p.judge()
	before := p.steps(anyStep)
	if len(before) != 2 || before[0].IncidentID == before[1].IncidentID {
		t.Fatalf("got %s", p.describeSteps())
	}
	p.push(main[29], setup{machine: "m2"})
	p.push(main[29], setup{machine: "m2"})
	p.judge()
	p.restart()
	for _, s := range before {
		p.expectText("/incidents/"+s.IncidentID, "<h2>2 steps")
		if decided, err := p.Decide(t.Context(), api.Decision{Target: s.IncidentID, State: series.StateDismissed}); err != nil || len(decided) != 2 {
			t.Errorf("%s gave %+v and the error %v", s.IncidentID, decided, err)
		}
	}
}
