package deploy_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// culprit is the first commit at which the workload "render" is 20% slower.
	culprit = 20
	// resultsPerRun is the number of results in each run of regressionHistory.
	resultsPerRun = 4
	// samplesPerRun counts each result twice, with and without its commit, plus the
	// run's info and timestamp.
	samplesPerRun = 2*resultsPerRun + 2
)

// regressionHistory returns runs whose noise is within 1%.
func regressionHistory(commits int) []run {
	random := rand.New(rand.NewPCG(1, 2))
	runs := make([]run, commits)
	for n := range runs {
		noisy := func(ms float64) float64 { return ms * (0.99 + 0.02*random.Float64()) }
		draw, rest := noisy(80), noisy(20)
		if n >= culprit {
			draw += 20
		}
		runs[n] = run{suite: "engine", toolchain: "gcc-14", machine: "bench-01", commit: n, measurements: []measurement{
			{workload: "load", phase: "total", field: "time_ms", value: noisy(7)},
			{workload: "render", phase: "total", field: "time_ms", value: draw + rest},
			{workload: "render", phase: "draw", field: "time_ms", value: draw},
			{workload: "render", phase: "(self)", field: "time_ms", value: rest},
		}}
	}
	return runs
}

// expectResults checks that the servers hold runs of regressionHistory, and no others.
func expectResults(t *testing.T, runs []run, servers ...endpoint) {
	t.Helper()
	var want []sample
	for _, r := range runs {
		for _, m := range r.measurements {
			metric := model.Metric{
				"__name__": "bench_result_seconds", "suite": "engine", "branch": "main", "measure": "time",
				"workload": model.LabelValue(m.workload), "phase": model.LabelValue(m.phase),
				"commit": model.LabelValue(commitHash(r.commit)), "toolchain": "gcc-14", "machine": "bench-01",
			}
			if m.phase != "total" {
				metric["parent_phase"] = "total"
			}
			want = append(want, newSample(metric, model.Time(commitTime(r.commit).UnixMilli()), model.SampleValue(m.value/1000)))
		}
	}
	for _, server := range servers {
		if diff := cmp.Diff(sorted(want), server.history(t, "bench_result_seconds"), sameSamples); diff != "" {
			t.Errorf("results on %s (-want +got):\n%s", server.name, diff)
		}
	}
}

// awaitRegression returns the steps of regressionHistory once both are open.
func awaitRegression(t *testing.T, d *daemon) (steps []listedStep) {
	t.Helper()
	step := func(phase string) listedStep {
		return listedStep{
			Workload: "render", Phase: phase, Verdict: "regression", State: "open",
			BaseCommit: commitHash(culprit - 1), Commit: commitHash(culprit),
		}
	}
	eventuallyEqual(t, "the steps", []listedStep{step("draw"), step("total")}, func() []listedStep {
		steps = d.steps(t)
		return steps
	}, cmpopts.IgnoreFields(listedStep{}, "ID", "IncidentID"))
	return steps
}

func TestDroppedRegressionBecomesSeries(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	p := startPrometheus(t, d.addr, "")
	d.start(t, sendingTo(t, p, shortQuietPeriod)...)

	runs := regressionHistory(30)
	d.drop(t, runs...)
	d.awaitSent(t, len(runs))
	expectResults(t, runs, p.endpoint, d.endpoint)

	awaitRegression(t, d)
	eventuallyEqual(t, "bench_step_ratio", []float64{1.2}, func() (ratios []float64) {
		for _, s := range p.query(t, `bench_step_ratio{workload="render", phase="total"}`, time.Now()) {
			ratios = append(ratios, s.Value)
		}
		return ratios
	}, cmpopts.EquateApprox(0, 0.01))
}

func TestRestartKeepsIDsAndSendsNothingTwice(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	p := startPrometheus(t, d.addr, "")
	runs, sent := regressionHistory(32), 30
	d.drop(t, runs[:sent]...)
	d.start(t, sendingTo(t, p, shortQuietPeriod)...)
	d.awaitSent(t, sent)
	d.expectMetric(t, series.SinkSentSamples, sent*samplesPerRun)

	for _, stop := range []func(){func() { d.terminate(t) }, func() { d.kill() }} {
		listed, steps := d.runs(t), awaitRegression(t, d)
		stop()
		// Runs are sent in order, so once this one has been sent, any duplicate has been
		// too.
		d.drop(t, runs[sent])
		sent++
		d.start(t, sendingTo(t, p, shortQuietPeriod)...)
		d.awaitSent(t, sent)

		// Prometheus ignores a duplicate sample, so check the sender's counter.
		d.expectMetric(t, series.SinkSentSamples, samplesPerRun)
		if diff := cmp.Diff(listed, d.runs(t)[:len(listed)]); diff != "" {
			t.Errorf("runs (-before +after):\n%s", diff)
		}
		if diff := cmp.Diff(steps, awaitRegression(t, d)); diff != "" {
			t.Errorf("steps (-before +after):\n%s", diff)
		}
	}
	expectResults(t, runs, p.endpoint, d.endpoint)
}

func TestResultsWaitOutAnOutage(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	p := startPrometheus(t, d.addr, "")
	runs := regressionHistory(6)
	d.drop(t, runs[:3]...)
	d.start(t, sendingTo(t, p, shortQuietPeriod)...)
	d.awaitSent(t, 3)

	p.terminate(t)
	d.drop(t, runs[3:]...)
	d.awaitMetric(t, series.Runs, len(runs))
	d.awaitMetricAbove(t, series.SinkFailures, 0)
	if d.metric(t, series.SinkPending) == 0 {
		t.Errorf("%s is 0 while Prometheus is down", series.SinkPending)
	}
	expectResults(t, runs, d.endpoint)

	p.start(t)
	d.awaitSent(t, len(runs))
	expectResults(t, runs, p.endpoint)
	d.expectMetric(t, series.SinkRefusedSamples, 0)
}

func TestRefusedHistoryArrivesOnceAllowed(t *testing.T) {
	t.Parallel()
	// Prometheus words the refusal differently in each case. Version 2 sends the
	// second with a status that would normally be retried forever.
	for name, window := range map[string]string{"no window": "0s", "short window": "1d"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			setting := []string{"storage", "tsdb", "out_of_order_time_window"}
			d := newDaemon(t)
			p := newPrometheus(t, d.addr, "")
			shipped := p.config.find(setting...).Value
			p.config.set(window, setting...)
			p.start(t)

			runs := regressionHistory(5)
			d.drop(t, runs...)
			d.start(t, sendingTo(t, p, shortQuietPeriod)...)
			d.awaitSent(t, len(runs))
			d.expectMetric(t, series.SinkRefusedSamples, len(d.history(t, `{__name__=~"bench_(result|track|spread|run)_.+"}`)))
			if advice := strings.Join(setting, "."); !strings.Contains(d.output(t), advice) {
				t.Errorf("the log does not name %s", advice)
			}
			expectResults(t, nil, p.endpoint)

			writeFile(t, filepath.Join(d.drops, "live", "now.lp"), fmt.Appendf(nil, "startup rss_bytes=4096 %d\n", time.Now().Unix()))
			d.awaitSent(t, len(runs)+1)
			if got := p.history(t, "bench_result_bytes"); len(got) != 1 || got[0].Value != 4096 {
				t.Errorf("the result behind the refused ones is %v, want 4096", got)
			}

			p.terminate(t)
			p.config.set(shipped, setting...)
			p.start(t)
			d.expectExit(t, 0, "resync")
			d.expectMetric(t, series.SinkRefusedSamples, 0)
			expectResults(t, runs, p.endpoint)
		})
	}
}

func TestOneDaemonForEachDataFolder(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.start(t)

	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	second := exec.CommandContext(ctx, d.binary, "serve", "--drops", t.TempDir(), "--data", d.data, "--listen", freeAddr(t))
	out, err := second.CombinedOutput()
	if reason := d.data + " is in use by another benchtail"; second.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), reason) {
		t.Errorf("the second daemon ended with %v, want status 1 and %q:\n%s", err, reason, out)
	}

	runs := regressionHistory(1)
	d.drop(t, runs...)
	d.awaitMetric(t, series.Runs, len(runs))
	expectResults(t, runs, d.endpoint)
}

func TestSIGTERMEndsCleanlyWithResultsUnsent(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.drop(t, regressionHistory(3)...)
	neverStarted := newPrometheus(t, d.addr, "")
	d.start(t, sendingTo(t, neverStarted, shortQuietPeriod)...)
	d.awaitMetricAbove(t, series.SinkFailures, 0)
	d.terminate(t)
}
