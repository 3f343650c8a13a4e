package daemon

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/series"
)

// hosted returns the setup of a run on a shared machine, which slows all four benchmarks by
// about 10%, each by its own amount.
func (p *project) hosted() setup {
	slow := 0.1 * p.random.NormFloat64()
	return setup{noise: 0.015}.times(math.Exp(slow), math.Exp(0.7*slow), math.Exp(1.2*slow), math.Exp(slow))
}

// after returns a factor from a commit on, and 1 before it.
func after(i, commit int, factor float64) float64 {
	if i >= commit {
		return factor
	}
	return 1
}

func (p *project) why(target string, labels url.Values) string {
	p.Helper()
	reply, err := p.Why(p.Context(), target, labels)
	must(p.T, err)
	return strings.Join(reply.Explanations[0].Why, " ")
}

func (p *project) expectWhy(target, want string) {
	p.Helper()
	if got := p.why(target, nil); !strings.Contains(got, want) {
		p.Errorf("why %s: got %q, want %q", target, got, want)
	}
}

func TestARegressionWithinSharedNoiseAlertsAndRecovers(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 100)
	setupOf := func(i int) setup { return p.hosted().times(after(i, 60, 1.15)/after(i, 80, 1.15), 1, 1, 1) }
	p.pushAll(commits[:70], 0, 58, setupOf)
	step := p.expectOneAlert(commits[60])
	if all := p.steps(anyStep); len(all) != 1 || math.Abs(step.AdjustedChange-0.15) > 0.03 {
		t.Errorf("want one step, of about 15%% when adjusted: %+v", all)
	}
	p.expectCount(series.StepAdjustedRatio+" > 1.1", time.Time{}, 1)
	p.expectText("/tracks/1", "time, as measured", `id="adjusted"`, "alerts now")

	p.restart()
	p.pushAll(commits, 70, 70, setupOf)
	if sent, first := p.sent(), p.steps(anyStep)[0]; len(sent) != 2 || sent[1].Status != "resolved" || first.ID != step.ID || first.State != series.StateRecovered {
		t.Errorf("got %+v\nand the steps %s", sent, p.describeSteps())
	}
}

func TestAShiftStaysInTheRecordLongAfterIt(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 220)
	setupOf := func(i int) setup { return p.hosted().times(after(i, 60, 1.08), 1, 1, 1) }
	p.pushAll(commits[:70], 0, 99, setupOf)
	step := p.expectOneAlert(commits[60])
	_, err := p.Decide(p.Context(), api.Decision{Target: step.ID, State: series.StateAcknowledged})
	must(t, err)
	for from := 70; from < len(commits); from += 15 {
		p.pushAll(commits[:from+15], from, 999, setupOf)
	}
	if all := p.steps(anyStep); len(all) != 1 || all[0].ID != step.ID || all[0].State != series.StateAcknowledged || len(p.sent()) != 2 {
		t.Errorf("got %+v\nand the steps %s", p.sent(), p.describeSteps())
	}
}

func TestABenchmarkGetsNoStepBecauseItsPeersMoved(t *testing.T) {
	for name, factors := range map[string][]float64{"one faster": {1, 0.6, 1, 1}, "two faster": {1, 0.6, 0.6, 1}, "all others faster": {1, 0.6, 0.6, 0.6}, "all others slower": {1, 1.6, 1.6, 1.6}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.pushAll(p.commit("main", nil, 80), 0, 60, func(i int) setup {
				if i < 60 {
					return p.hosted()
				}
				return p.hosted().times(factors...)
			})
			for i, factor := range factors {
				if found := p.steps(func(s api.Step) bool { return s.Workload[9] == byte('A'+i) }); (len(found) > 0) != (factor != 1) {
					t.Errorf("benchmark %c has %d steps: %s", 'A'+i, len(found), p.describeSteps())
				}
			}
		})
	}
}

func TestASlowSuiteIsNotTakenForSlowMachines(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 70)
	p.pushAll(commits, 0, 60, func(i int) setup { return p.hosted().times(after(i, 60, 1.25)) })
	if sent := p.sent(); len(sent) != 1 || sent[0].Alert != series.AlertRegression || len(p.steps(pages)) != 4 {
		t.Errorf("got %+v\nand the steps %s", sent, p.describeSteps())
	}
}

// inPool returns the setup of a run on one of three CPU models, which stay for a few commits.
func (p *project) inPool(machine *int) setup {
	if p.random.IntN(2) == 0 {
		*machine = p.random.IntN(3)
	}
	return setup{machine: fmt.Sprint("cpu-", *machine), noise: 0.02}.times([][]float64{{1}, {1.3, 1.2, 1.4, 1.3}, {0.8, 0.9, 1.1, 0.7}}[*machine]...)
}

func TestAPoolIsOneHistory(t *testing.T) {
	p, machine := newProject(t), 0
	commits := p.commit("main", nil, 70)
	setupOf := func(i int) setup { return p.inPool(&machine).times(after(i, 60, 1.2), 1, 1, 1) }
	p.pushAll(commits[:60], 0, 0, setupOf)
	p.expectNoAlert()
	p.expectCount(`bench_baseline_seconds{workload="BenchmarkB-8"}`, time.Time{}, 3)
	p.expectCount(`bench_baseline_seconds{workload="BenchmarkB-8",machine="cpu-1"} > 1.15e-6 < 1.25e-6`, time.Time{}, 1)
	p.pushAll(commits, 60, 60, setupOf)
	if step := p.expectOneAlert(commits[60]); step.BaseCommit != commits[59].hash || math.Abs(step.After/step.Before-1.2) > 0.04 {
		t.Errorf("got %+v", step)
	}
}

func TestARegressionOnOneMachineOfAPoolAlerts(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 72)
	p.pushAll(commits, 0, 58, func(i int) setup { return setup{machine: fmt.Sprint("cpu-", i%3)}.slower(i >= 59 && i%3 == 0) })
	if step := p.expectOneAlert(commits[60]); step.BaseCommit != commits[57].hash || step.Machine != "cpu-0" {
		t.Errorf("got %+v", step)
	}
}

func TestAPoolThatIsReplacedIsAChangeOfEnvironment(t *testing.T) {
	p, machine := newProject(t), 0
	commits := p.commit("main", nil, 52)
	setupOf := func(i int) setup {
		if i < 40 {
			return p.inPool(&machine)
		}
		return setup{machine: "own", noise: 0.02}.times(2)
	}
	p.pushAll(commits[:46], 0, 38, setupOf)
	p.expectNoAlert()
	p.expectWhy(p.steps(anyStep)[0].ID, "may be taking turns")
	if p.pushAll(commits, 46, 46, setupOf); len(p.sent()) != 1 || p.sent()[0].Alert != series.AlertEnvironment {
		t.Errorf("got %+v\nand the steps %s", p.sent(), p.describeSteps())
	}
}

func TestWhatShouldMoveNeitherWayAlertsBothWays(t *testing.T) {
	for _, factor := range []float64{0.5, 2} {
		t.Run(fmt.Sprint(factor), func(t *testing.T) {
			p := newProject(t, func(c *config.Config) { c.Detection = []config.Policy{{Better: "neither"}} })
			commits := p.commit("main", nil, 48)
			setupOf := func(i int) setup {
				return setup{}.times(after(i, 30, factor)*after(i, 36, factor)/after(i, 42, factor*factor), 1, 1, 1)
			}
			p.pushAll(commits[:35], 0, 30, setupOf)
			p.expectOneAlert(commits[30])
			if p.pushAll(commits, 35, 35, setupOf); len(p.sent()) != 4 || len(p.steps(pages)) > 0 {
				t.Errorf("a second step and the way back gives %+v", p.sent())
			}
		})
	}
}

func TestAMuteHoldsAnAlertBackUntilItEnds(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 35)
	setupOf := func(i int) setup { return setup{}.slower(i >= 30) }
	p.pushAll(commits[:30], 0, 99, setupOf)
	for want, m := range map[string]api.NewMute{
		"needs a reason":  {Target: "BenchmarkA-8"},
		"no track":        {Target: "BenchmarkA", Reason: "r"},
		"not a label":     {Target: "BenchmarkA-8", Reason: "r", Labels: map[string]string{"colour": "red"}},
		"end in the past": {Target: "BenchmarkA-8", Reason: "r", Until: time.Now().Add(-time.Hour)},
	} {
		if _, err := p.Mute(p.Context(), m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got the error %v, want %q", m, err, want)
		}
	}
	m, err := p.Mute(p.Context(), api.NewMute{Target: "BenchmarkA-8", Reason: "<b>flaky</b>", Until: time.Now().Add(time.Hour)})
	must(t, err)
	p.restart()
	p.pushAll(commits, 30, 30, setupOf)
	p.expectNoAlert()
	step := p.steps(anyStep)[0]
	if step.Alerting || step.State != series.StateOpen || !strings.Contains(step.WhyNot, "muted by "+m.ID) {
		t.Errorf("got %+v", step)
	}
	p.expectText("/status", "&lt;b&gt;flaky")
	p.expectText("/incidents/"+step.IncidentID, "muted by "+m.ID)

	// The page ends it, and begins another.
	post := func(form url.Values, want int) {
		t.Helper()
		reply, err := http.PostForm(p.Server.String()+"/mute?track=1", form)
		must(t, err)
		if reply.Body.Close(); reply.StatusCode != want {
			t.Fatalf("%v: got %s", form, reply.Status)
		}
	}
	post(url.Values{"unmute": {m.ID}}, http.StatusOK)
	p.expectOneAlert(commits[30])
	post(url.Values{"reason": {"r"}, "until": {"soon"}}, http.StatusBadRequest)
	post(url.Values{"reason": {"r"}}, http.StatusOK)
	mutes, err := p.Mutes(p.Context())
	if must(t, err); len(mutes) != 2 || !mutes[0].Ended || mutes[1].Ended || len(p.sent()) != 2 {
		t.Errorf("got %+v and the messages %+v", mutes, p.sent())
	}
}

func TestATrackSaysWhatItWaitsFor(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 63)
	setupOf := func(i int) setup { return p.hosted().times(after(i, 15, 1.15), 1, 1, 1) }
	p.pushAll(commits[:4], 0, 99, setupOf)
	p.expectWhy("BenchmarkA-8", "It has 4 commits, and waits")
	p.pushAll(commits[:15], 4, 99, setupOf)
	p.expectWhy("BenchmarkA-8", "nothing to alert on")
	// After so short a history, three commits prove too little.
	p.pushAll(commits[:18], 15, 99, setupOf)
	p.expectWhy("BenchmarkA-8", "Its last 3 commits lie +")
	p.pushAll(commits, 18, 99, setupOf)
	p.expectWhy("BenchmarkA-8", "alerts now")
	p.expectWhy("BenchmarkA-8", "would alert within 10 commits")
	p.expectCount(series.Sensitivity+" > 0.04 < 0.1", time.Time{}, 4)
	if _, err := p.Why(p.Context(), "BenchmarkA-8", url.Values{series.Suite: {"other"}}); err == nil {
		t.Error("a workload of no such suite is explained")
	}
}

func TestFlakyTracksAreMarkedAndRankedFirst(t *testing.T) {
	p := newProject(t)
	p.pushAll(p.commit("main", nil, 60), 0, 99, func(i int) setup {
		return setup{}.times(1, 1+0.5*float64(p.random.IntN(2)), after(i%20, 19, 2), 1)
	})
	reply, err := p.Sensitivity(p.Context(), nil)
	must(t, err)
	got := map[string]string{}
	for _, track := range reply.Tracks {
		got[track.Workload] = track.Flaky
	}
	if fmt.Sprint(got) != "map[BenchmarkA-8: BenchmarkB-8:two-valued BenchmarkC-8:spikes BenchmarkD-8:]" || reply.Tracks[0].Workload != "BenchmarkB-8" ||
		len(reply.Advice) == 0 || !strings.Contains(reply.Advice[0], "reruns would help") {
		t.Errorf("got %+v", reply)
	}
	p.expectCount(series.Flaky, time.Time{}, 2)
	p.expectText("/sensitivity?name=s", "flaky: two-valued", "reruns would help")
}

func TestAPullRequestIsJudgedInAPoolButNotOnAnUnknownMachine(t *testing.T) {
	p, machine := newProject(t), 0
	commits := p.commit("main", nil, 50)
	p.pushAll(commits[:49], 0, 99, func(int) setup { return p.inPool(&machine) })
	p.push(commits[49], setup{machine: "cpu-0", noise: 0.02})
	judge := func(number int, base, head string, setups ...setup) *compare.Report {
		branch := fmt.Sprint("pr/", number)
		c := p.commit(fmt.Sprint("topic", number), commits, 1)[50]
		for _, s := range setups {
			s.branch, s.noise = branch, 0.02
			p.push(c, s)
		}
		report, err := p.Compare(p.Context(), "", base, []string{branch + head})
		must(t, err)
		return report
	}
	onSlow, onFast := setup{machine: "cpu-1"}.times(1.3, 1.2, 1.4, 1.3), setup{machine: "cpu-2"}.times(0.8, 0.9, 1.1, 0.7)
	for i, tc := range []struct {
		base, head string
		setups     []setup
		want       string
	}{
		{"main", "", []setup{onSlow}, "0 slower, 4 unchanged"},
		{"main", "", []setup{onSlow, onFast}, "0 slower, 4 unchanged"},
		{"main", "", []setup{onFast.times(1.2, 1, 1, 1)}, "1 slower, 3 unchanged"},
		{"main", "", []setup{setup{machine: "cpu-9"}.times(1.3)}, "4 that cannot be judged"},
		{"main,machine=cpu-0", ",machine=cpu-1", []setup{onSlow}, "4 slower"},
	} {
		report := judge(i+1, tc.base, tc.head, tc.setups...)
		if got := report.Comparisons[0].Counts.String(); got != tc.want || report.Sides[0].Commits[0] != commits[49].hash {
			t.Errorf("%+v: got %s", tc, report.Text(true))
		}
	}
}

func TestAnOldChangeOfEnvironmentIsNoNews(t *testing.T) {
	p := newProject(t, withoutClone)
	for i, c := range p.commit("main", nil, 30) {
		c.time = time.Now().AddDate(0, 0, 2*(i-30))
		p.push(c, setup{toolchain: fmt.Sprint("go", i/15)}.times(after(i, 15, 1.3)))
	}
	p.judge()
	if p.expectNoAlert(); len(p.steps(anyStep)) != 4 {
		t.Errorf("got %s", p.describeSteps())
	}
}

func TestAFewFastRunsUndoNoRegression(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 70)
	p.pushAll(commits, 0, 45, func(i int) setup {
		if 64 <= i && i < 67 {
			return setup{noise: 0.015}.times(0.82, 0.87, 0.79, 0.82).times(1.15, 1, 1, 1)
		}
		return p.hosted().times(after(i, 40, 1.15), 1, 1, 1)
	})
	if step := p.steps(anyStep)[0]; step.Commit != commits[40].hash || !step.Alerting {
		t.Errorf("got %s", p.describeSteps())
	}
}

func TestAMachineThatTakesOverFromAPoolHidesNoRegression(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 80)
	p.pushAll(commits, 0, 40, func(i int) setup {
		if i >= 42 && i != 47 {
			return setup{machine: "cpu-2"}.slower(true)
		}
		return setup{machine: fmt.Sprint("cpu-", i%2)}.slower(i >= 40)
	})
	p.expectOneAlert(commits[40])
}

func TestAMutedStepDoesNotUseUpItsIncidentsAlert(t *testing.T) {
	p := newProject(t)
	commits := p.commit("main", nil, 55)
	p.pushAll(commits[:40], 0, 99, func(int) setup { return setup{} })
	_, err := p.Mute(p.Context(), api.NewMute{Target: "BenchmarkA-8", Reason: "r"})
	must(t, err)
	p.pushAll(commits, 40, 40, func(i int) setup {
		s := setup{}.slower(i < 44).times(1, 1.5, 1, 1)
		if i > 40 && i < 49 {
			s.factors[1] = -1
		}
		return s
	})
	if sent := p.sent(series.AlertVanished); len(sent) != 1 || !strings.Contains(sent[0].Description, "BenchmarkB") {
		t.Errorf("got %+v\nand the steps %s", sent, p.describeSteps())
	}
}
