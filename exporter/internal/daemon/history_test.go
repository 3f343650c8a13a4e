package daemon

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/series"
)

func steady(int) setup { return setup{} }

// upgradeAt30 changes the toolchain at commit 30, and with that the times by factors.
func upgradeAt30(regression int, factors ...float64) func(int) setup {
	return func(i int) setup {
		if i < 30 {
			return setup{toolchain: "go1"}.slower(i >= regression)
		}
		return setup{toolchain: "go2"}.times(factors...).slower(i >= regression)
	}
}

func TestARegressionNearANewToolchainAlertsAtItsCommit(t *testing.T) {
	t.Parallel()
	for name, factors := range map[string][]float64{
		"no shift": {1}, "faster by as much": {1 / 1.5},
		"each its own shift": {1.1, 1.2, 0.9, 1.05}, "one unlike the rest": {0.8, 1.28, 0.8, 0.8},
	} {
		for _, at := range []int{28, 29, 31, 32} {
			t.Run(fmt.Sprint(name, "/", at), func(t *testing.T) {
				p := newProject(t, withoutClone)
				main := p.commit("main", nil, 37)
				p.pushAll(main, 0, 28, upgradeAt30(at, factors...))
				var except []string
				if len(factors) > 1 {
					except = []string{series.AlertEnvironment}
				}
				if s := p.expectOneAlert(main[at], except...); s.BaseCommit != main[at-1].hash || s.After/s.Before < 1.47 || s.After/s.Before > 1.53 {
					t.Errorf("got %+v", s)
				}
			})
		}
	}
}

func TestAnOutlierBesideANewToolchainIsNoRegression(t *testing.T) {
	t.Parallel()
	for _, factor := range []float64{1, 1.5} {
		for _, at := range []int{29, 30} {
			t.Run(fmt.Sprint(factor, "/", at), func(t *testing.T) {
				p := newProject(t)
				p.pushAll(p.commit("main", nil, 38), 0, 29, func(i int) setup { return upgradeAt30(99, factor)(i).slower(i == at) })
				p.expectNoAlert(series.AlertEnvironment)
			})
		}
	}
}

func TestAStepOfBothCommitAndToolchainNamesTheRunThatTellsThemApart(t *testing.T) {
	t.Parallel()
	for name, commitsFault := range map[string]bool{"the commit": true, "the toolchain": false} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			main := p.commit("main", nil, 36)
			p.pushAll(main, 0, 99, upgradeAt30(30, 1))
			advice := fmt.Sprintf("To tell, run %.9s with go2.", main[29].hash)
			sent, steps := p.sent(), p.steps(anyStep)
			if len(sent) != 1 || !strings.Contains(sent[0].Description, advice) || len(steps) != 1 || !strings.Contains(steps[0].Advice, advice) {
				t.Fatalf("got %+v and %+v", sent, steps)
			}
			p.expectText("/incidents/"+steps[0].IncidentID, advice)

			p.push(main[29], setup{toolchain: "go2"}.slower(!commitsFault))
			p.judge()
			if commitsFault {
				p.expectOneAlert(main[30], series.AlertEnvironment)
			} else if after := p.steps(anyStep); len(after) != 1 || after[0].ID != steps[0].ID || after[0].Advice != "" || len(p.sent()) != 1 {
				t.Errorf("got %+v and %+v", after, p.sent())
			}
		})
	}
}

func TestADecisionOnAToolchainsStepHoldsIfItWasTheCommits(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 36)
	p.pushAll(main, 0, 99, upgradeAt30(30, 1))
	_, err := p.Decide(t.Context(), api.Decision{Target: "s1", State: series.StateAcknowledged})
	must(t, err)
	p.push(main[29], setup{toolchain: "go2"})
	p.judge()
	p.expectNoAlert(series.AlertEnvironment)
	if steps := p.steps(anyStep); len(steps) != 1 || steps[0].ID != "s1" || steps[0].Commit != main[30].hash || steps[0].State != series.StateAcknowledged {
		t.Errorf("got %s", p.describeSteps())
	}
}

func TestEachMachineIsJudgedByItsOwnNoise(t *testing.T) {
	t.Parallel()
	t.Run("a noisier one", func(t *testing.T) {
		p := newProject(t)
		p.pushAll(p.commit("main", nil, 175), 0, 150, func(i int) setup {
			return []setup{{}, {machine: "m2", noise: 0.04}}[i/150]
		})
		p.expectNoAlert(series.AlertEnvironment)
	})
	t.Run("a quieter one", func(t *testing.T) {
		p := newProject(t)
		main := p.commit("main", nil, 190)
		p.pushAll(main, 0, 999, func(i int) setup {
			return []setup{{noise: 0.08}, {machine: "m2"}}[i/150].times(1+0.08*float64(i/178), 1, 1, 1)
		})
		p.expectOneAlert(main[178], series.AlertEnvironment)
	})
}

func TestFillingInTheToolchainIsNoNewEnvironment(t *testing.T) {
	t.Parallel()
	for _, at := range []int{30, 31} {
		t.Run(fmt.Sprint(at), func(t *testing.T) {
			p := newProject(t)
			main := p.commit("main", nil, 36)
			p.pushAll(main, 0, 30, func(i int) setup { return setup{toolchain: strings.Repeat("go1", i/30)}.slower(i >= at) })
			p.expectOneAlert(main[at])
			p.expectCount(`bench_latest_seconds{workload="BenchmarkB-8"}`, time.Time{}, 1)
		})
	}
}

func TestAGoBenchmarkKeepsItsHistoryWithOtherProcessors(t *testing.T) {
	t.Parallel()
	for _, machine := range []string{"m1", "m2"} {
		t.Run(machine, func(t *testing.T) {
			p := newProject(t)
			main := p.commit("main", nil, 37)
			p.pushAll(main, 0, 30, func(i int) setup {
				if i < 30 {
					return setup{}
				}
				return setup{machine: machine, processors: 16}.times(0.7).slower(i >= 32)
			})
			if s := p.expectOneAlert(main[32]); s.Workload != "BenchmarkA-16" {
				t.Errorf("the step is of %s", s.Workload)
			}
		})
	}
}

func TestHostNamesThatChangeWithEachRunAreOneMachine(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 36)
	p.pushAll(main, 0, 30, func(i int) setup { return setup{machine: fmt.Sprint("host-", i)}.slower(i >= 30) })
	p.expectOneAlert(main[30])

	// Only the newest host is left, and the one whose step alerts.
	for line := range strings.Lines(p.get("/metrics")) {
		if strings.Contains(line, "host-") && !strings.Contains(line, `"host-35"`) && !strings.Contains(line, `machine="host-30",measure="time",phase="total"`) {
			t.Errorf("/metrics has %s", line)
		}
	}
	p.expectCount(`bench_latest_seconds`, time.Time{}, 5)
	p.expectCount(`bench_latest_seconds{machine="host-7"}`, main[7].time.Add(time.Second), 4)

	findings, err := p.Doctor(t.Context())
	if must(t, err); !slices.ContainsFunc(findings, func(f api.Finding) bool { return f.Check == "machine" && strings.Contains(f.Advice, "--machine") }) {
		t.Errorf("doctor says %+v", findings)
	}
	for _, path := range []string{"/", "/status", "/suite?name=s"} {
		p.expectText(path, "the label machine", "--machine")
	}
	p.expectText("/suite?name=s", "<h2>4 workloads")

	main = p.commit("main", main, 8)
	p.pushAll(main, 36, 99, func(int) setup { return setup{}.slower(true) })
	p.expectText("/", "!the label machine")
	p.expectOneAlert(main[30])
}

func TestTwoKindsOfHostNamesAreTwoMachines(t *testing.T) {
	p := newProject(t)
	for i, c := range p.commit("main", nil, 40) {
		if p.push(c, setup{machine: fmt.Sprint("arm-", i)}.times(2)); i < 30 || i >= 35 {
			p.push(c, setup{machine: fmt.Sprint("x86-", i)})
		}
	}
	p.judge()
	p.expectNoAlert(series.AlertVanished)
	p.expectText("/suite?name=s", "<h2>8 workloads")
}

func TestToolchainsThatTakeTurnsAreNamedAsAProblem(t *testing.T) {
	p := newProject(t)
	p.pushAll(p.commit("main", nil, 40), 0, 99, func(i int) setup { return setup{toolchain: fmt.Sprint("go-", i%8)} })
	p.expectText("/", "the label toolchain has had 8 values in turn")
}

func TestABranchLeavesMainsRegressionToMain(t *testing.T) {
	p := newProject(t)
	// The slow commit lies before the fork, and main has yet to measure it.
	main := p.commit("main", nil, 32)
	topic := p.commit("topic", main, 4)
	main = p.commit("main", main, 4)
	p.pushAll(main[:30], 0, 99, steady)
	p.pushAll(main, 32, 99, func(int) setup { return setup{}.slower(true) })
	p.pushAll(topic, 32, 99, func(int) setup { return setup{}.slower(true) })
	p.expectOneAlert(main[32])
}

func TestABranchInheritsTheHistoryUpToItsFork(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*config.Config){"with a clone": func(*config.Config) {}, "without": withoutClone} {
		for _, nth := range []int{0, 1} {
			t.Run(fmt.Sprint(name, "/", nth), func(t *testing.T) {
				p := newProject(t, change)
				main := p.commit("main", nil, 30)
				release := p.commit("release-1", main, 5)
				p.pushAll(p.commit("main", main, 3), 0, 99, steady)
				p.pushAll(release, 30, 30, func(i int) setup { return setup{}.slower(i >= 30+nth) })
				if s := p.expectOneAlert(release[30+nth]); s.Branch != "release-1" || s.BaseCommit != release[29+nth].hash {
					t.Errorf("got %+v", s)
				}
			})
		}
		t.Run(name+"/cut before main got faster", func(t *testing.T) {
			p := newProject(t, change)
			main := p.commit("main", nil, 95)
			p.pushAll(main, 0, 99, func(i int) setup { return setup{}.slower(i < 25) })
			p.pushAll(p.commit("old", main[:20], 6), 20, 20, func(int) setup { return setup{}.slower(true) })
			p.expectNoAlert()
		})
		t.Run(name+"/cut after main regressed", func(t *testing.T) {
			p := newProject(t, change)
			main, regressed := p.commit("main", nil, 30), func(i int) setup { return setup{}.slower(i >= 25) }
			p.pushAll(main, 0, 99, regressed)
			p.pushAll(p.commit("new", main, 6), 30, 99, regressed)
			p.expectOneAlert(main[25])
		})
	}
}

func (p *project) compare(base, head string) (report compare.Report) {
	p.Helper()
	must(p.T, json.Unmarshal([]byte(p.get(api.ComparePath+"?"+url.Values{"base": {base}, "head": {head}}.Encode())), &report))
	return report
}

func TestAnAlertOutlastsAForcePushThatKeepsItsRegression(t *testing.T) {
	t.Parallel()
	regressed := func(i int) setup { return setup{}.slower(i >= 30) }
	for name, order := range map[string][]int{"the tip first": {35, 32, 27, 30, 29}, "in order": {27, 28, 29, 30, 31, 32, 33, 34, 35}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			old := p.commit("main", nil, 36)
			p.pushAll(old, 0, 99, regressed)
			first := p.expectOneAlert(old[30])

			rewritten := p.commit("main", old[:27], 9)
			p.judge()
			p.expectOneAlert(old[30])
			p.expectText("/incidents/"+first.IncidentID, "A force push has removed")
			if head := p.compare("r1", "main").Sides[1]; head.Commits[0] != old[26].hash {
				t.Errorf("compare takes main for %+v", head)
			}
			p.expectText("/tracks/1", "!"+old[27].hash[:9], old[26].hash[:9])
			p.expectText("/suite?name=s", "Nothing has moved")
			p.expectText("/runs/r31", "Its commit is not on main")
			p.expectCount(`bench_latest_seconds > 1.2e-6`, time.Time{}, 0)

			at := old[30]
			for n, i := range order {
				if p.push(rewritten[i], regressed(i)); n == 1 {
					p.restart()
				}
				if p.judge(); i >= 30 && (at == old[30] || rewritten[i].time.Before(at.time)) {
					at = rewritten[i]
				}
				if s := p.expectOneAlert(at); s.ID != first.ID {
					t.Fatalf("%s has become %s", first.ID, s.ID)
				}
			}
			p.expectCount(fmt.Sprintf(`bench_alert_info{summary=~".*%.9s..%.9s.*"}`, rewritten[29].hash, rewritten[30].hash), time.Time{}, 1)
		})
	}
}

func TestAnAlertOutlastsARebaseOntoMain(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 30)
	p.pushAll(main, 0, 99, steady)
	p.pushAll(p.commit("next", main, 6), 30, 99, func(i int) setup { return setup{}.slower(i >= 31) })
	main = p.commit("main", main, 18)
	p.pushAll(main, 30, 99, steady)
	rebased := p.commit("next", main, 6)
	p.pushAll(rebased, 48, 48, func(i int) setup { return setup{}.slower(i >= 49) })
	p.expectOneAlert(rebased[49])
}

func TestADecisionDoesNotHoldForWhatAForcePushAdds(t *testing.T) {
	p := newProject(t)
	old := p.commit("main", nil, 36)
	p.pushAll(old, 0, 99, func(i int) setup { return setup{}.times(1, 1+0.5*float64(i/30), 1, 1) })
	_, err := p.Decide(t.Context(), api.Decision{Target: "i1", State: series.StateAcknowledged})
	must(t, err)
	rewritten := p.commit("main", old[:27], 12)
	p.pushAll(rewritten, 35, 35, func(int) setup { return setup{}.times(3, 1.5, 1, 1) })
	if steps := p.steps(pages); len(steps) != 1 || steps[0].Workload != "BenchmarkA-8" || len(p.sent()) != 3 {
		t.Errorf("got %+v and the steps %s", p.sent(), p.describeSteps())
	}
}

func TestAnAlertEndsWithAForcePushThatDropsItsRegression(t *testing.T) {
	p := newProject(t)
	old := p.commit("main", nil, 36)
	p.pushAll(old, 0, 99, func(i int) setup { return setup{}.slower(i >= 30) })
	p.pushAll(p.commit("main", old[:30], 5), 34, 0, steady)
	if sent := p.sent(); len(sent) != 2 || sent[1].Status != "resolved" || len(p.steps(anyStep)) > 0 {
		t.Errorf("got %+v and the steps %s", sent, p.describeSteps())
	}
}

func TestAPatchToAnOldReleaseFollowsThatRelease(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		change func(*config.Config)
		tag    string
	}{"by version": {withoutClone, "v%d.%d.%d"}, "by ancestry": {func(*config.Config) {}, "name-%d-%d-%d"}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, tc.change)
			main := p.commit("main", nil, 17)
			p.pushAll(main, 0, 99, func(i int) setup {
				return setup{branch: "releases", tag: fmt.Sprintf(tc.tag, 1+i/10, i%10, 0)}.slower(i < 10)
			})
			p.pushAll(p.commit("v1.5", main[:6], 4), 6, 6, func(i int) setup {
				return setup{branch: "releases", tag: fmt.Sprintf(tc.tag, 1, 5, i-5)}.slower(true)
			})
			p.expectNoAlert()
			if steps := p.steps(anyStep); len(steps) != 1 || steps[0].State != series.StateOpen || steps[0].Commit != main[10].hash {
				t.Errorf("want only the improvement, got %s", p.describeSteps())
			}
			if head := p.compare("r1", "releases").Sides[1]; head.Commits[0] != main[16].hash {
				t.Errorf("compare takes releases for %+v", head)
			}
			p.expectCount(`bench_latest_seconds > 1.2e-6`, time.Time{}, 0)
		})
	}
}

func TestWhatHasEndedLeavesThePresentAndKeepsItsHistory(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 20)
	topic := p.commit("topic", main, 3)
	main = p.commit("main", main, 25)
	p.pushAll(topic, 20, 99, steady)
	p.push(main[3], setup{branch: "releases", tag: "v1.0"})
	// A regresses, B gets faster, and both are deleted. D runs on every twelfth commit.
	setupOf := func(i int) setup {
		s := setup{}.slower(i >= 22)
		if i >= 22 {
			s.factors[1] = 0.5
		}
		if i >= 28 {
			s.factors[0], s.factors[1] = -1, -1
		}
		if i%12 != 9 || i > 33 {
			s.factors[3] = -1
		}
		return s
	}
	p.pushAll(main[:32], 0, 99, setupOf)
	p.expectText("/metrics", `branch="topic"`, `bench_latest_seconds{branch="main",group="example.com/p",machine="m1",measure="time",phase="total",suite="s",workload="BenchmarkB-8"}`)
	p.pushAll(main, 32, 99, setupOf)

	for range 2 {
		for _, family := range []string{"bench_latest_seconds", "bench_baseline_seconds", "bench_noise_ratio"} {
			p.expectCount(family+`{branch="main", workload=~"Benchmark[ACD]-8"}`, time.Time{}, 3)
			p.expectCount(family+`{branch="main", workload="BenchmarkB-8"} or `+family+`{branch="topic"}`, time.Time{}, 0)
			p.expectCount(family+`{branch="main", workload="BenchmarkB-8"} or `+family+`{branch="topic"}`, main[30].time, 5)
		}
		p.expectCount(`bench_latest_seconds{workload="BenchmarkB-8", branch="main"}`, main[37].time, 0)
		p.expectCount(`bench_latest_seconds{branch="releases"}`, time.Time{}, 4)
		p.expectCount(`last_over_time(bench_track_seconds{workload="BenchmarkB-8"}[1w])`, time.Time{}, 3)
		p.expectText("/metrics", `!branch="topic"`, `!bench_latest_seconds{branch="main",group="example.com/p",machine="m1",measure="time",phase="total",suite="s",workload="BenchmarkB-8"}`)
		page := p.get("/suite?name=s&commits=100")
		movers, cards, _ := strings.Cut(page, "<h2>4 workloads")
		if !strings.Contains(movers, "BenchmarkA") || strings.Contains(movers, "BenchmarkB") || !strings.Contains(cards, "no longer measured") {
			t.Errorf("the suite's page is\n%s", page)
		}
		p.restart()
	}

	p.pushAll(p.commit("topic", topic, 1), 23, 0, steady)
	p.expectCount(`bench_latest_seconds{branch="topic"}`, time.Time{}, 4)
}

func TestExpiredPullRequestsLeaveNoTracks(t *testing.T) {
	keep := config.Duration{}
	p := newProject(t, func(c *config.Config) { c.Retention.PullRequests = keep })
	main := p.commit("main", nil, 3)
	p.push(main[0], setup{})
	for n := range 20 {
		p.push(main[1], setup{branch: fmt.Sprint("pr/", n)})
	}
	p.push(main[1], setup{toolchain: "go2"})
	await(t, p.Client, series.Tracks+" == 88")

	keep = config.Duration{Duration: time.Millisecond}
	p.restart()
	await(t, p.Client, series.Tracks+" == 8")
	if tracks, measures := p.count(`SELECT count(*) FROM tracks`), p.count(`SELECT count(*) FROM measures`); tracks != 8 || measures != 1 {
		t.Errorf("the file has %d tracks and %d measures", tracks, measures)
	}

	// The ids that are left have a gap.
	keep = config.Duration{}
	p.restart()
	p.push(main[2], setup{toolchain: "go2"})
	p.push(main[2], setup{branch: "pr/1"})
	p.judge()
	p.expectCount(`bench_latest_seconds{toolchain="go2"} or bench_latest_seconds{branch="pr/1"}`, time.Time{}, 8)
	p.expectText("/tracks/85", "BenchmarkA-8", "go2")
	if counts := p.compare("main", "pr/1").Comparisons[0].Counts; counts.Unjudged != 4 {
		t.Errorf("got %+v", counts)
	}
}

func TestAPullRequestFixesNothingForABranch(t *testing.T) {
	p := newProject(t)
	for i, tc := range []struct{ branch, line, cause string }{
		{"pr/1", "w,better=lower score=1", ""},
		{"pr/2", "w,better=higher score=1", ""},
		{"main", "w,better=higher score=1", ""},
		{"pr/3", "w,better=lower score=1", `suite "s" has it with higher as better`},
	} {
		if i == 2 {
			p.restart()
		}
		files, err := p.Upload(t.Context(), url.Values{"suite": {"s"}, "branch": {tc.branch}}, []byte(tc.line+"\n"))
		if must(t, err); (files[0].Cause == "") != (tc.cause == "") || !strings.Contains(files[0].Cause, tc.cause) {
			t.Errorf("%+v gave %+v", tc, files)
		}
	}
	p.expectCount(`bench_measure_info{measure="score", better="higher"}`, time.Time{}, 1)
	p.expectCount(`bench_measure_info`, time.Time{}, 1)
}

func TestTheBaseOfAFastForwardedPullRequestIsTheCommitBefore(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*config.Config){"with a clone": func(*config.Config) {}, "without": withoutClone} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, change)
			main := p.commit("main", nil, 23)
			p.push(main[20], setup{branch: "pr/7"}.slower(true))
			p.pushAll(main, 0, 99, func(i int) setup { return setup{}.slower(i >= 20) })
			report := p.compare("main", "pr/7")
			if base := report.Sides[0]; base.Commits[0] != main[19].hash || len(base.Warnings) > 0 || report.Regressions() != 1 {
				t.Errorf("got %+v", report)
			}
		})
	}
}

func TestARenamedWorkloadGetsARuleThatKeepsItsHistory(t *testing.T) {
	p := newProject(t)
	for i, c := range p.commit("main", nil, 14) {
		names := []string{"Parse.v1", "Steady", "Deleted"}
		if i >= 9 {
			names = []string{"Decode.v1", "Steady", "Unlike"}
		}
		text := fmt.Sprintf("pkg: p\nBenchmark%s 1 100 ns/op\nBenchmark%s 1 100 ns/op\nBenchmark%s 1 %d ns/op\nPASS\n", names[0], names[1], names[2], 9000-8000*(i/9))
		_, err := p.Upload(p.Context(), url.Values{"suite": {"s"}, "commit": {c.hash}, "time": {c.time.Format(time.RFC3339)}}, []byte(text))
		must(t, err)
	}
	p.judge()
	sent := p.sent()
	if len(sent) != 1 || strings.Count(sent[0].Description, "action: rename") != 1 {
		t.Fatalf("got %+v", sent)
	}
	file := filepath.Join(t.TempDir(), "benchtail.yml")
	must(t, os.WriteFile(file, []byte("rules: ["+regexp.MustCompile(`\{action.*\}\}`).FindString(sent[0].Description)+"]"), 0o600))
	suggested, err := config.Load(file)
	must(t, err)
	p.with(func(o *Options) { o.Config.Rules = suggested.Rules })
	p.expectCount(`count_over_time(bench_track_seconds{workload="BenchmarkDecode.v1"}[1w]) == 14`, time.Time{}, 1)
}

func TestAStepNamesTheDetailsThatChangedAcrossIt(t *testing.T) {
	p := newProject(t)
	for i, c := range p.commit("main", nil, 30) {
		labels := url.Values{"suite": {"s"}, "commit": {c.hash}, "time": {c.time.Format(time.RFC3339)}, "detail.driver": {fmt.Sprint(550 + i/20)}, "detail.libc": {"2.36"}}
		_, err := p.Upload(p.Context(), labels, []byte(p.output(setup{}.slower(i >= 20))))
		must(t, err)
	}
	p.judge()
	p.restart()
	steps, sent := p.steps(pages), p.sent()
	if len(steps) != 1 || !slices.Equal(steps[0].ChangedDetails, []api.DetailChange{{Key: "driver", Before: "550", After: "551"}}) ||
		len(sent) != 1 || !strings.Contains(sent[0].Description, "driver changed from 550 to 551") {
		t.Fatalf("got %+v and %+v", steps, sent)
	}
	p.expectText("/incidents/"+steps[0].IncidentID, "550 → 551", "!libc")
	p.expectCount("bench_latest_seconds", time.Time{}, 4)
}
