package deploy_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"golang.org/x/crypto/bcrypt"

	"github.com/benchtail/benchtail/exporter/series"
)

const scriptName = `<script>document.title='ran'</script>`

func TestThePageInChromium(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	t.Run("from an alert to a decision by keyboard, behind a prefix and a password", func(t *testing.T) { triageByKeyboard(browser, t) })

	d := newDaemon(t)
	d.start(t, append(configured(t, "sending: {quiet_period: %v}", shortQuietPeriod), "--remote-write", startRefusingSink(t))...)
	t.Run("no data", func(t *testing.T) {
		b := newTab(browser, t)
		b.open(d.url)
		b.expect("main", "No results yet", "benchtail push")
	})
	fillForThePage(t, d)
	for _, sub := range []struct {
		name string
		run  func(tab, *daemon)
	}{
		{"names stay text", namesStayText},
		{"the commit under the pointer", commitUnderThePointer},
		{"compare two runs", compareTwoRuns},
		{"a large run", largeRun},
		{"rejected files and sinks", rejectionsAndSinks},
		{"dark and narrow", darkAndNarrow},
	} {
		t.Run(sub.name, func(t *testing.T) { sub.run(newTab(browser, t), d) })
	}
	t.Run("exploring", func(t *testing.T) { explore(browser, t) })
}

func triageByKeyboard(browser context.Context, t *testing.T) {
	const prefix, token = "/tools/bench", "open-sesame"
	in, hook, dir := newIncident(t), startReceiver[alertText](t), t.TempDir()
	proxy := httptest.NewServer(http.StripPrefix(prefix, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: in.addr})))
	t.Cleanup(proxy.Close)
	hash, err := bcrypt.GenerateFromPassword([]byte("pass"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(dir, "web.yml"), fmt.Appendf(nil, "basic_auth_users: {reader: %q}", hash))
	writeFile(t, filepath.Join(dir, "token"), []byte(token))
	signedIn := strings.NewReplacer("://", "://reader:pass@").Replace
	in.url = signedIn(in.url)
	in.flags[slices.Index(in.flags, "--external-url")+1] = proxy.URL + prefix
	in.start(t, append(in.flags, "--webhook", hook.url,
		"--web-config", filepath.Join(dir, "web.yml"), "--token-file", filepath.Join(dir, "token"))...)
	eventuallyEqual(t, "the alert", 1, func() int { return len(hook.received()) })
	in.awaitMetric(t, series.IncidentOpenSteps, slowedWorkloads)

	b := newTab(browser, t)
	b.open(signedIn(proxy.URL) + prefix + "/-/ready") // The browser keeps the password.
	b.open(hook.received()[0].TriageURL)
	b.expect("main", "engine: 300 workloads got worse", culpritSubject, in.base[:9]+".."+in.commit[:9], "1–20 of 300")
	b.expect(".step", "scene0", "200 ms → 800 ms +300.0% worse", "800 ms at "+in.commit[:9])
	b.expectCount(".step .mark.worse", 20)
	b.expect(`header a[href^="https://grafana.example.com/d/"]`, "Grafana")

	b.tabTo(".step [name=note]")
	b.write("<b>Meant</b>")
	b.tabTo(".step [name=token]")
	b.write("wrong")
	b.enter(http.StatusForbidden)
	b.expect("[role=alert]", "the token is missing or wrong")
	in.expectMetric(t, series.IncidentOpenSteps, slowedWorkloads)

	eventuallyEqual(t, "the focus on the token", true, func() bool { return b.isAt(".step [name=token]") })
	b.write(token)
	b.enter(http.StatusOK)
	b.expect(".step:target", "scene0", "Saved: acknowledged", "<b>Meant</b>")
	in.expectMetric(t, series.IncidentOpenSteps, slowedWorkloads-1)
	if strings.Contains(evaluate[string](b, "document.documentElement.outerHTML + location + document.cookie"), token) {
		t.Error("the page has the token")
	}

	// The worst step is decided on, so the headline is of the others.
	b.expect(".verdict", "299 workloads got worse", "scene1 200 ms → 700 ms", "Alerting since", "to webhook")
	for _, q := range []string{"i1", "s7", in.base[:9] + ".." + in.commit[:9], in.commit, strings.ToUpper(in.commit[:7])} {
		b.open(proxy.URL + prefix + "/incidents?state=alerting&q=" + q)
		b.expect("td", "i1: 299 workloads got worse", "alerting: webhook")
	}

	// The token is not asked for again until the cookie has gone.
	b.open(hook.received()[0].TriageURL + "?q=scene299")
	b.expectCount("[name=token]", 0)
	if _, err := chromedp.Call(b.ctx, network.ClearBrowserCookies, struct{}{}); err != nil {
		t.Fatal(err)
	}
	b.open(hook.received()[0].TriageURL + "?q=scene299")
	b.expect("#i1", "all 300 steps", "299 steps that the search hides", "Dismiss all 300")
	b.load(http.StatusForbidden, chromedp.Click(chromedp.CSS("#i1 [value=dismissed]")))
	eventuallyEqual(t, "the focus on the token", true, func() bool { return b.isAt("#i1 [name=token]") })
	b.write(token)
	b.enter(http.StatusOK)
	b.expect("[role=status]", "The incident is dismissed")
	b.expect("#alert", "Not alerting", "Its alert to webhook ended")
	in.expectMetric(t, series.IncidentOpenSteps, 0)

	b.tabTo(".step .plot")
	b.do(chromedp.KeyEvent(kb.ArrowLeft))
	b.expect(".step .reading", "200 ms at "+in.base[:9])
	b.enter(http.StatusOK)
	b.expect("main", in.base, "300 results")
	if sheets := evaluate[int](b, "document.styleSheets[0].cssRules.length"); sheets == 0 {
		t.Error("the styles were not loaded")
	}
}

func startRefusingSink(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(server.Close)
	return server.URL
}

// fillForThePage gives the daemon a suite whose oddly named workloads slow down at
// commit 10 of 20, a pull request to that suite, a large run, and a file that
// cannot be parsed.
func fillForThePage(t *testing.T, d *daemon) {
	writeFile(t, filepath.Join(d.drops, "odd", "benchtail.json"), []byte(`{"url": "javascript:document.title='ran'"}`))
	for n := range 21 {
		r := run{suite: "odd", commit: n}
		if n == 20 {
			r.branch, r.warns = "pr/7", true
		}
		slow := 10 * float64(1+n/10)
		for _, name := range []string{scriptName, "|x|"} {
			for phase, ms := range map[string]float64{"total": slow + 5, "<i>": slow, "rest": 5} {
				r.measurements = append(r.measurements, measurement{workload: name, phase: phase, field: "time_ms", value: ms + 0.0001*float64(n%3)})
			}
		}
		d.drop(t, r)
	}
	large := run{suite: "large", commit: 21}
	for w := range 2652 {
		large.measurements = append(large.measurements, measurement{workload: fmt.Sprint("Case", w), field: "time_ms", value: float64(1 + w)})
	}
	d.drop(t, large)
	writeFile(t, filepath.Join(d.drops, "odd", "<u>.json"), []byte(`{"benchmarks": 1,,}`))
	eventuallyEqual(t, "the runs", 22, func() int { return len(d.runs(t)) })
	eventuallyEqual(t, "the steps", 4, func() int { return len(d.steps(t)) })
}

func namesStayText(b tab, d *daemon) {
	check := func(wants ...string) {
		b.t.Helper()
		b.expect("main", wants...)
		b.expectCount(`main :is(script, i), a[href^="javascript"], a[href*="/d/benchtail"]`, 0)
	}
	b.open(d.url + "/incidents")
	b.follow("td a")
	check(scriptName, "|x|", "<i> 100%")
	b.follow(`a[href^="suite?"]`)
	check(scriptName, "|x|", "<i>", "+66.7% worse")
	b.follow(".card h3 a")
	check(scriptName, "<i>")
	b.open(d.url + "/runs?q=pull+request+7")
	b.follow("td a")
	check(scriptName, "|x|", "pull request 7", "Warning:", "javascript:document.title")
}

func commitUnderThePointer(b tab, d *daemon) {
	b.open(d.url + "/suite?name=odd")
	b.follow("#movers a")
	const stack = ".chart:has(.layer)"
	box := evaluate[struct{ X, Y, Width float64 }](b, "document.querySelector(%s).getBoundingClientRect().toJSON()", stack+" .plot")
	for commit, ms := range map[int]int{3: 10, 15: 20} {
		b.do(chromedp.MouseEvent("mouseMoved", box.X+box.Width*(float64(commit)+0.5)/20, box.Y+20))
		want := fmt.Sprintf("%d ms at %.9s %s <i> %d ms rest 5 ms", ms+5, commitHash(commit), commitTime(commit).Format("2006-01-02 15:04"), ms)
		eventually(b.t, "the reading", func() error {
			if got := b.text(stack + " figcaption"); !strings.HasPrefix(strings.Replace(got, "(outside its phases) 0 ns ", "", 1), want) {
				return fmt.Errorf("got %q, want %q", got, want)
			}
			return nil
		})
	}
}

func compareTwoRuns(b tab, d *daemon) {
	ids := map[string]string{}
	for _, r := range d.runs(b.t) {
		ids[r.Commit] = r.ID
	}
	b.open(d.url + "/runs")
	b.do(chromedp.Click(chromedp.CSS("[name=base][value="+ids[commitHash(9)]+"]")), chromedp.Click(chromedp.CSS("[name=head][value="+ids[commitHash(12)]+"]")))
	b.follow("#choose button")
	b.expect("main", commitHash(9)[:9], commitHash(12)[:9], "2 slower")
	b.expect("#rows", scriptName+" slower +66.67% worse time 15 ms 25 ms", "|x| slower +66.67% worse time 15 ms 25 ms", "<i> 100%")
	b.expectCount("main :is(script, i)", 0)
}

func largeRun(b tab, d *daemon) {
	b.open(d.url + "/runs?q=large")
	b.follow("td a")
	b.expect("main", "2652 results", "1–100 of 2652")
	b.expectCount("#results tbody tr", 100)
	b.follow(".pager a:last-child")
	b.expect("#results tbody tr:last-child", "Case2651", "2.652 s")
	b.tabTo("[name=q]")
	b.write("case265")
	b.enter(http.StatusOK)
	b.expectCount("#results tbody tr", 3)
	b.follow("h1 a")
	b.expect("main", "2652 workloads")
	b.expectCount(".chart", 24)
}

func rejectionsAndSinks(b tab, d *daemon) {
	d.awaitMetric(b.t, series.RejectedFiles, 1)
	d.awaitMetric(b.t, series.SinkPaused, 1)
	b.open(d.url)
	b.follow(".notice a")
	b.expect("#rejected", "odd/<u>.json")
	b.expect("#sinks", "paused", "401", "What to do:")
}

func darkAndNarrow(b tab, d *daemon) {
	b.do(chromedp.EmulateViewport(360, 700))
	defer b.do(chromedp.ResetViewport())
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"dark", "light"} {
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}); err != nil {
			b.t.Fatal(err)
		}
		backgrounds[evaluate[string](b, "getComputedStyle(document.body).backgroundColor")] = true
	}
	if len(backgrounds) != 2 {
		b.t.Errorf("light and dark have the backgrounds %v", backgrounds)
	}
	for _, path := range []string{"/", "/incidents/i1", "/suite?name=odd", "/tracks/1", "/runs", "/compare?base=main&head=pr/7", "/status"} {
		b.open(d.url + path)
		if over := evaluate[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
			b.t.Errorf("%s is %d pixels wider than the window", path, over)
		}
	}
	for _, path := range []string{"/incidents", "/suite?name=odd", "/tracks/1", "/runs/r12", "/compare?base=main&head=pr/7"} {
		b.open(d.url + path)
		const cut = `[...document.querySelectorAll(".table :is(.delta, td.wrap, .firing)")].map(e => e.getBoundingClientRect().right > innerWidth)`
		if hidden := evaluate[[]bool](b, cut); len(hidden) == 0 || slices.Contains(hidden, true) {
			b.t.Errorf("on %s, whether each change and verdict is out of view: %v", path, hidden)
		}
	}
}
