package deploy_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/chromedp/chromedp"
)

// The suite that is explored has exploredCommits on master. Its toolchain changes
// at upgradeCommit, and the workload "slowed" doubles at slowedCommit.
const (
	exploredCommits = 60
	upgradeCommit   = 45
	slowedCommit    = 52
)

func explore(browser context.Context, t *testing.T) {
	d := newDaemon(t)
	d.start(t, append(configured(t, "detection: [{workload: overlapping, phase: total, measure: time, budget: 0.001}]"), "--webhook", startRefusingSink(t))...)
	fillForExploring(t, d)
	for _, sub := range []struct {
		name string
		run  func(tab, *daemon)
	}{
		{"every alert is on the front page", everyAlertOnTheFrontPage},
		{"from a suite to a workload", fromSuiteToWorkload},
		{"the way to a chart's link", wayToAChartsLink},
		{"an earlier push", earlierPush},
		{"colours and sorting of a run", coloursAndSorting},
		{"ticks last", ticksLast},
		{"side by side", sideBySide},
		{"retracted runs", retractedRuns},
	} {
		t.Run(sub.name, func(t *testing.T) { sub.run(newTab(browser, t), d) })
	}
}

func exploredRun(random *rand.Rand, commit int, slowed bool) run {
	// It begins before the epoch, so as to end in the present.
	r := run{suite: "app", branch: "master", toolchain: "go1", commit: commit - 31, hash: commitHash(commit)}
	if commit >= upgradeCommit {
		r.toolchain = "go2"
	}
	add := func(workload, phase string, ms float64) {
		// The repetitions agree far better than the runs do.
		ms *= 1 + 0.03*random.NormFloat64()
		for i := range 5 {
			r.measurements = append(r.measurements, measurement{workload: workload, phase: phase, field: "time_ms", value: ms + 0.0001*float64(i)})
		}
	}
	if slowed {
		add("slowed", "total", 200)
	} else {
		add("slowed", "total", 100)
	}
	for _, phase := range []string{"total", "read", "write"} {
		add("overlapping", phase, 10)
	}
	add("steady", "total", 500)
	if commit < exploredCommits-5 {
		add("removed", "total", 5)
	}
	return r
}

func fillForExploring(t *testing.T, d *daemon) {
	random := rand.New(rand.NewPCG(5, 6))
	for n := range exploredCommits {
		d.drop(t, exploredRun(random, n, n >= slowedCommit))
	}
	// The first push of the pull request undoes the regression, and the second does not.
	for n, branch := range []string{"pr/1", "pr/1", "a-feature"} {
		r := exploredRun(random, exploredCommits+n, n > 0)
		r.branch = branch
		d.drop(t, r)
	}
	eventuallyEqual(t, "the runs", exploredCommits+3, func() int { return len(d.runs(t)) })
	eventuallyEqual(t, "a step", true, func() bool { return len(d.steps(t)) > 0 })
}

func (b tab) openRun(d *daemon, commit int) {
	b.t.Helper()
	b.open(d.url + "/runs?q=" + commitHash(commit))
	b.follow("td a")
}

func everyAlertOnTheFrontPage(b tab, d *daemon) {
	b.open(d.url)
	b.expect(".verdict.bad", "alerts firing")
	b.expect("main", "past budget", "against a budget of 1 ms", "1 workload stopped giving results", "app: 1 workload got worse", "alerting: webhook")
	b.follow("article h2 a")
	b.expect("#alert", "Alerting since", "Not delivered yet to webhook")
}

func fromSuiteToWorkload(b tab, d *daemon) {
	b.open(d.url + "/suite?name=app")
	b.expect("[name=branch] :checked", "master")
	b.expect("#movers", "slowed") // The last 30 commits have both toolchains.
	b.expect(".card:has(.layer)", "overlapping", "times the total", "timers overlap")
	b.expectCount(".card:has(.layer) .line.total", 1)

	b.open(d.url + "/suite?name=app&commits=10&phase=read")
	b.expect(".card h3", "overlapping read")
	b.follow(".card h3 a")
	b.expect("[name=commits] :checked", "10")
	b.follow(`a[href^="suite?"]`)
	b.expect("[name=commits] :checked", "10")
}

func wayToAChartsLink(b tab, d *daemon) {
	type box struct{ X, Y, Width, Height float64 }
	b.open(d.url + "/suite?name=app&commits=100")
	b.follow("#movers a")
	const commit = 50
	plot := evaluate[box](b, `document.querySelector(".plot").getBoundingClientRect().toJSON()`)
	x, y := plot.X+plot.Width*(commit+0.5)/exploredCommits, plot.Y+10
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
	eventuallyEqual(b.t, "the reading", commitHash(commit)[:9], func() string { return b.text(".reading a") })

	// The page makes the moves, so that a busy machine cannot put a rest between them.
	evaluate[bool](b, `(() => {
		const moves = 25, x = Number(%s), y = Number(%s);
		const plot = document.querySelector(".plot"), to = document.querySelector(".reading a").getBoundingClientRect();
		for (let i = 1; i <= moves; i++) {
			const clientX = x + (to.x + 5 - x) * i / moves, clientY = y + (to.y + 5 - y) * i / moves;
			if (clientY > plot.getBoundingClientRect().bottom) return plot.dispatchEvent(new PointerEvent("pointerleave"));
			plot.dispatchEvent(new PointerEvent("pointermove", {clientX, clientY}));
		}
	})()`, fmt.Sprint(x), fmt.Sprint(y))
	b.follow(".reading a")
	b.expect("dl", commitHash(commit))
}

func earlierPush(b tab, d *daemon) {
	for push, want := range []string{"1 faster", "0 slower"} {
		b.openRun(d, exploredCommits+push)
		b.follow(`a[href*="head=pr"]`)
		b.expect("dl", commitHash(exploredCommits + push)[:9])
		b.expect("#pairs", want)
	}
}

func coloursAndSorting(b tab, d *daemon) {
	for _, commit := range []int{1, 2, 3, 4, 5, 20, 30} {
		b.openRun(d, commit)
		if row := b.text("#results tr:has(.worse, .better)"); row != "" {
			b.t.Errorf("noise has a colour at commit %d: %s", commit, row)
		}
	}
	b.openRun(d, slowedCommit)
	b.expectCount("#results .worse", 1)
	for _, click := range []struct{ link, first string }{{"-change", "slowed"}, {"-value", "steady"}, {"value", "(outside its phases)"}} {
		b.follow(`th a[href$="sort=` + click.link + `"]`)
		b.expect("#results tbody tr", click.first)
	}
}

func ticksLast(b tab, d *daemon) {
	b.open(d.url + "/runs")
	base := evaluate[string](b, `document.querySelector("td [name=base]").value`)
	b.do(chromedp.Click(chromedp.CSS("td [name=base]")))
	b.follow("[rel=next]")
	b.expect(".bar", "The base is "+base)
	b.do(chromedp.Click(chromedp.CSS("td [name=head]")))
	b.follow("#choose button")
	b.expect("dd b", base)
}

func sideBySide(b tab, d *daemon) {
	b.open(d.url + "/suite?name=app")
	b.follow("[action=compare] button")
	b.expect("#pairs", "toolchain=go2,branch=master against toolchain=go1,branch=master", "1 slower")
	b.follow(`th a[href*="sort=workload"]`)
	b.expect("#rows tbody tr", "overlapping")
}

func retractedRuns(b tab, d *daemon) {
	d.expectExit(b.t, 0, "retract", commitHash(7), "--reason", "a loud fan")
	b.open(d.url + "/runs?only=retracted")
	b.expectCount("tbody tr", 1)
	b.expect("tbody tr", commitHash(7)[:9], "retracted")
}
