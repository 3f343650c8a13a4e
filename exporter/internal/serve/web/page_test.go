package web_test

import (
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/serve/web"
	"github.com/benchtail/benchtail/parsers/result"
)

type site struct {
	http.Handler
	*ledger.Ledger
	server web.Server
}

// newSite has 20 runs. At the 11th a rate halves, and a time with 10 phases too;
// at the 16th another machine takes over, with twice the time.
func newSite(t *testing.T, access web.Access, grafanaURL string) site {
	l, log := ledgertest.Open(t, t.TempDir()), slog.New(slog.DiscardHandler)
	for n := range 20 {
		labels, level := ledgertest.Labels(fmt.Sprint("c", n)), 2-float64(n/10)
		labels.Machine, labels.URL = "old", "javascript:alert(1)"
		rate, time := ledgertest.Time("w", 100*level), level
		rate.Measure, rate.Unit, rate.Better = "rate", result.ItemsPerSecond, result.Higher
		if n >= 15 {
			labels.Machine, time = "new", 2
		}
		samples := []result.Sample{rate, ledgertest.Time("w", time), ledgertest.Time("zero", 0)}
		for p := range 10 {
			phase := ledgertest.Time("w", time/10)
			phase.Phase, phase.ParentPhase = fmt.Sprint("p", p), result.TotalPhase
			samples = append(samples, phase)
		}
		ledgertest.AddRun(t, l, labels, ledgertest.Day(n), samples...)
	}
	s := site{Ledger: l, server: web.Server{Ledger: l.Findings, Retractions: l.Retractions, Outbox: l.Outbox, Log: log, Access: access, GrafanaURL: grafanaURL, Health: new(health.List)}}
	s.server.Functions = functions.New(l.Results, config.Default().Limits)
	s = s.configure(func(*config.Config) {})
	if err := s.server.Triage.Sync(t.Context(), ledgertest.Day(20)); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s site) with(access web.Access) site {
	s.server.Access = access
	s.Handler = s.server.Handler()
	return s
}

// ask posts the form if there is one. Headers are names and values in turn.
func (s site) ask(path string, form url.Values, headers ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodGet, "http://localhost:9877"+path, strings.NewReader(form.Encode()))
	if form != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, req)
	return reply
}

func (s site) stepOf(t *testing.T, verdict string) *ledger.Step {
	t.Helper()
	for _, step := range s.Steps() {
		if step.Verdict == verdict && s.Track(step.Track).Phase == result.TotalPhase {
			return step
		}
	}
	t.Fatalf("no step has the verdict %s", verdict)
	return nil
}

func TestEveryLinkLeadsToAPageOfTheSite(t *testing.T) {
	s := newSite(t, web.Access{Loopback: true}, "")
	links := regexp.MustCompile(`(?:<a [^>]*|<link [^>]*|<script |<img )(?:href|src)="([^"#]*)`)
	seen := map[string]bool{"": true, "metrics": true}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		reply := s.ask("/"+queue[0], nil)
		page := reply.Body.String()
		if reply.Code != http.StatusOK || strings.Contains(page, "NaN") || strings.Contains(page, "ZgotmplZ") {
			t.Fatalf("/%s: %d\n%s", queue[0], reply.Code, page)
		}
		for _, match := range links.FindAllStringSubmatch(page, -1) {
			to := strings.TrimPrefix(html.UnescapeString(match[1]), "./")
			if u, err := url.Parse(to); err != nil || u.IsAbs() || strings.HasPrefix(to, "/") {
				t.Fatalf("/%s links to %s", queue[0], to)
			}
			if strings.HasPrefix(to, "tracks/") {
				to, _, _ = strings.Cut(to, "?")
			}
			if !seen[to] {
				seen[to], queue = true, append(queue, to)
			}
		}
	}
	if want := len(s.Runs()) + len(s.Tracks()); len(seen) < want {
		t.Errorf("%d pages were reached, want at least %d", len(seen), want)
	}
}

func TestWhatPagesSay(t *testing.T) {
	s := newSite(t, web.Access{}, "http://grafana.test")
	if _, _, err := s.Retractions.Retract(t.Context(), ledgertest.Day(21), "r2", "", ledger.Scope{Workloads: []string{"zero"}}, "a loud fan"); err != nil {
		t.Fatal(err)
	}
	regression, environment := "/incidents/"+s.stepOf(t, "regression").Incident.String(), "/incidents/"+s.stepOf(t, "environment").Incident.String()
	for _, tc := range []struct {
		path   string
		status int
		want   string
	}{
		{regression, 200, `200/s → 100/s</span> <span class="delta worse">−50.0% worse`},
		{regression, 200, `2 s → 1 s</span> <span class="delta better">−50.0% better`},
		{regression, 200, "start it with --token-file"},
		{regression, 200, `href="http://grafana.test/d/benchtail-workload?`},
		{environment, 200, `aria-label="w over 20 runs`},
		{"/suite?name=s&measure=rate", 200, `<span class="delta worse">−50.0% worse`},
		{"/suite?name=s", 200, "3 others"},
		{"/suite?name=s&q=nothing", 200, "No workload matches"},
		{"/runs/r11?q=RATE+w", 200, "1 result found"},
		{"/runs/r2", 200, "<q>a loud fan</q>"},
		{"/runs?q=c19&base=r1", 200, `name="base" value="r1" checked`},
		{"/compare?base=r1&head=r11&head=&q=rate", 200, `<span class="delta worse">−50.00% worse`},
		{"/compare?base=r1&head=r2&head=r11&pair=2&q=rate", 200, `<td class="n">200/s<td class="n">200/s<td class="n">100/s`},
		{"/compare?base=r1&head=nothing", 404, "Cannot compare"},
		{"/compare?base=r1", 400, "Cannot compare"},
		{"/runs/r21", 404, "There is no run"},
		{"/runs/r0", 404, "There is no run"},
		{"/tracks/-1", 404, "There is no workload"},
		{"/incidents/i99", 404, "There is no incident"},
		{"/suite?name=t", 404, "There is no suite"},
	} {
		reply := s.ask(tc.path, nil)
		if reply.Code != tc.status || !strings.Contains(reply.Body.String(), tc.want) {
			t.Errorf("%s: got %d, want %d and %s in\n%.4000s", tc.path, reply.Code, tc.status, tc.want, reply.Body)
		}
		if policy := reply.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%s: the policy is %q", tc.path, policy)
		}
	}
}

func TestFormsAreGuardedAsTheAPIIs(t *testing.T) {
	local, locked := web.Access{Loopback: true}, web.Access{Token: "the-secret", UploadToken: "for-uploads", Loopback: true}
	open := newSite(t, local, "")
	for name, tc := range map[string]struct {
		access  web.Access
		token   string
		headers []string
		saved   bool
	}{
		"on loopback":           {local, "", nil, true},
		"from elsewhere":        {web.Access{}, "", nil, false},
		"through a proxy":       {local, "", []string{"X-Forwarded-For", "192.0.2.1"}, false},
		"from another site":     {local, "", []string{"Sec-Fetch-Site", "cross-site"}, false},
		"with the token":        {locked, "the-secret", nil, true},
		"with it, another site": {locked, "the-secret", []string{"Origin", "http://other.test"}, false},
		"with no token":         {locked, "", nil, false},
		"with a wrong one":      {locked, "the-secret!", nil, false},
		"with the runners'":     {locked, "for-uploads", nil, false},
		"with a made-up pass":   {locked, "", []string{"Cookie", "benchtail_pass=99999999999.00"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := open.with(tc.access)
			step := s.stepOf(t, "regression")
			form := url.Values{"target": {step.ID.String()}, "state": {"dismissed"}, "note": {name}, "token": {tc.token}}
			path := "/decide?incident=" + step.Incident.String()
			reply := s.ask(path, form, tc.headers...)
			status := http.StatusForbidden
			if tc.saved {
				status = http.StatusSeeOther
			}
			got := s.Steps()[step.ID-1].Decision
			if reply.Code != status || (got.State == "dismissed" && got.Note == name) != tc.saved {
				t.Errorf("got %d and %+v, want %d", reply.Code, got, status)
			}
			if tc.token != "" && strings.Contains(fmt.Sprint(reply.Header(), reply.Body), tc.token) {
				t.Error("the reply repeats the token")
			}
			pass, _, given := strings.Cut(reply.Header().Get("Set-Cookie"), ";")
			if given != (tc.saved && tc.token != "") {
				t.Fatalf("the pass is %q", pass)
			}
			if given {
				form.Del("token")
				again, api := s.ask(path, form, "Cookie", pass).Code, s.ask("/api/benchtail/v1/backup", form, "Cookie", pass).Code
				if again != http.StatusSeeOther || api != http.StatusUnauthorized {
					t.Errorf("with the pass, the form gives %d and the API %d", again, api)
				}
			}
		})
	}
}

func TestAReasonStandsApartFromThePhases(t *testing.T) {
	s := newSite(t, web.Access{}, "")
	for n := range 2 {
		labels, phase := ledgertest.Labels(fmt.Sprint("d", n)), ledgertest.Time("w", float64(1+n))
		labels.Suite, phase.Phase, phase.ParentPhase = "young", "typecheck", result.TotalPhase
		ledgertest.AddRun(t, s.Ledger, labels, ledgertest.Day(21+n), ledgertest.Time("w", float64(2+n)), phase)
	}
	want := `typecheck <span class="muted">100%</span><div class="muted">one sample a side`
	if page := s.ask("/compare?base=r21&head=r22", nil).Body.String(); !strings.Contains(page, want) {
		t.Errorf("want %s in\n%s", want, page)
	}
}

func TestRunsAreMarkedWhileTheyLackShards(t *testing.T) {
	s := newSite(t, web.Access{}, "")
	for i, shard := range []string{"1/2", "2/2"} {
		part := ledgertest.AddRun(t, s.Ledger, ledgertest.Labels("sharded"), ledgertest.Day(21+i))
		if err := s.Drops.Update(t.Context(), ledgertest.Day(21+i), func(tx *ledger.DropTx) error {
			drop := ledger.Drop{Content: ledger.NewContent(nil), Shard: shard}
			if err := tx.AddDrop(&drop); err != nil {
				return err
			}
			return tx.Set(part, drop.ID, []result.Sample{ledgertest.Time(shard, 1)})
		}); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{"/runs", "/runs/r21"} {
			if page := s.ask(path, nil).Body.String(); strings.Contains(page, "1 of 2 shards") != (i == 0) || strings.Contains(page, "2 of 2") {
				t.Errorf("%s after shard %s:\n%s", path, shard, page)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFormRefusesANoteThatTheAPIWould(t *testing.T) {
	s := newSite(t, web.Access{Loopback: true}, "")
	step := s.stepOf(t, "regression")
	reply := s.ask("/decide?incident="+step.Incident.String(), url.Values{"target": {step.ID.String()}, "state": {"dismissed"}, "note": {strings.Repeat("x", 17<<10)}})
	if state := s.Steps()[step.ID-1].State; reply.Code != http.StatusBadRequest || state != step.State {
		t.Errorf("got %d, and the step is %s", reply.Code, state)
	}
}

// configure has the site's daemon restarted with other settings.
func (s site) configure(change func(*config.Config)) site {
	c := config.Default()
	change(&c)
	s.server.Config, s.server.History = &c, history.New(s.Findings, &c, s.server.Log)
	s.server.Alerter = alerting.New(s.AlertWriter, s.server.History, alerting.Options{Config: &c, GrafanaURL: "http://grafana.test"})
	s.server.Triage = triage.New(s.StepWriter, s.server.History, &c, s.server.Alerter.Update, s.server.Log)
	return s.with(s.server.Access)
}

func TestMoversGoByTheConfiguredDirection(t *testing.T) {
	s := newSite(t, web.Access{}, "").configure(func(c *config.Config) { c.Detection = []config.Policy{{Better: result.Lower}} })
	for _, path := range []string{"/suite?name=s&measure=rate", "/runs/r11?q=rate"} {
		if page := s.ask(path, nil).Body.String(); !strings.Contains(page, "−50.0% better") {
			t.Errorf("%s does not call half the rate better:\n%s", path, page)
		}
	}
}

func TestSuitesWhoseTrunkIsNotMain(t *testing.T) {
	s := newSite(t, web.Access{}, "")
	for n, run := range []struct{ suite, branch, commit, mergeBase string }{
		{"old", "develop", "aaaa1", ""}, {"old", "develop", "aaaa2", ""}, {"old", "master", "bbbb1", ""}, {"old", "stable", "cccc1", ""},
		{"old", "pr/1", "dddd1", "cccc1"}, {"old", "pr/2", "dddd2", ""}, {"drafts", "pr/3", "dddd3", ""},
		{"moved", "master", "eeee1", ""}, {"moved", "develop", "ffff1", ""}, {"moved", "develop", "ffff2", ""},
	} {
		labels := result.Labels{Suite: run.suite, Branch: run.branch, Commit: run.commit, MergeBase: run.mergeBase}
		ledgertest.AddRun(t, s.Ledger, labels, ledgertest.Day(21+n), ledgertest.Time("w", 1))
	}
	told := s.configure(func(c *config.Config) { c.Labels.Defaults.Branch = "develop" })
	for _, tc := range []struct {
		site       site
		path, want string
	}{
		{s, "/runs/r25", `base=stable&amp;head=pr%2F1%2Ccommit%3Ddddd1&amp;suite=old">Compare this push of the pull request with stable`},
		{s, "/runs/r26", "the pull request with master"},
		{told, "/runs/r26", "the pull request with develop"},
		{s, "/suite?name=old", `<option value="master" selected>`},
		{s, "/suite?name=moved", `<option value="develop" selected>`},
		{told, "/suite?name=old", `<option value="develop" selected>`},
		{told, "/compare?base=suite%3Dold&head=r21", "commit aaaa2"},
		{s, "/compare?base=main&head=r21", "main has no results in the suite old"},
		{s, "/compare?base=r1&head=r21", "the suites differ: r1 has s, and r21 has old"},
	} {
		if page := tc.site.ask(tc.path, nil).Body.String(); !strings.Contains(page, tc.want) {
			t.Errorf("%s: want %s in\n%.3000s", tc.path, tc.want, page)
		}
	}
	if page := s.ask("/runs/r27", nil).Body.String(); strings.Contains(page, "of the pull request") {
		t.Error("a pull request is offered a base, and its suite has no branch")
	}
}

func TestAMuteDoesNotJudgeHalfAnImport(t *testing.T) {
	s, ready := newSite(t, web.Access{}, ""), make(chan struct{})
	s.server.Ready = ready
	s = s.with(web.Access{Loopback: true})
	for n := range 20 {
		ledgertest.AddRun(t, s.Ledger, ledgertest.Labels(fmt.Sprint("d", n)), ledgertest.Day(21+n), ledgertest.Time("new", float64(1+n/10)))
	}
	judged := func() bool {
		before := len(s.Steps())
		if reply := s.ask("/mute?track=1", url.Values{"reason": {"flaky"}}); reply.Code != http.StatusSeeOther {
			t.Fatalf("got %d: %s", reply.Code, reply.Body)
		}
		return len(s.Steps()) > before
	}
	if judged() {
		t.Error("results were judged during the import")
	}
	if close(ready); !judged() {
		t.Error("results were not judged after it")
	}
}

func TestTheFrontPageCountsWhatItCannotJudge(t *testing.T) {
	s := newSite(t, web.Access{}, "")
	labels := ledgertest.Labels("young")
	labels.Suite = "young"
	ledgertest.AddRun(t, s.Ledger, labels, ledgertest.Day(21), ledgertest.Time("a", 1), ledgertest.Time("b", 1))
	for _, tc := range []struct {
		ignored bool
		want    int
	}{{false, 2}, {true, 0}} {
		s = s.configure(func(c *config.Config) { c.Detection = []config.Policy{{Ignore: &tc.ignored}} })
		must(t, s.server.Triage.Sync(t.Context(), ledgertest.Day(22)))
		// Both the verdict and the suite's row say so.
		if page := s.ask("/", nil).Body.String(); strings.Count(page, "2 workloads too new") != tc.want {
			t.Errorf("ignored is %v:\n%.3000s", tc.ignored, page)
		}
	}
}

func TestAPhaseThatMovesMoreThanItsWorkload(t *testing.T) {
	s := newSite(t, web.Access{}, "")
	for n := range 20 {
		labels, moved := ledgertest.Labels(fmt.Sprint("e", n)), float64(n/10)
		labels.Suite = "against"
		up, down := ledgertest.Time("x", 5+4*moved), ledgertest.Time("x", 5-3*moved)
		up.Phase, up.ParentPhase, down.Phase, down.ParentPhase = "up", result.TotalPhase, "down", result.TotalPhase
		ledgertest.AddRun(t, s.Ledger, labels, ledgertest.Day(21+n), ledgertest.Time("x", 10+moved), up, down)
	}
	must(t, s.server.Triage.Sync(t.Context(), ledgertest.Day(41)))
	for path, wants := range map[string][]string{
		"/incidents?q=against":       {": 1 workload got worse</a>", `<td class="n">10%`},
		"/compare?base=r30&head=r35": {`up <span class="muted">more than all`},
	} {
		for _, want := range wants {
			if page := s.ask(path, nil).Body.String(); !strings.Contains(page, want) {
				t.Errorf("%s: want %s in\n%s", path, want, page)
			}
		}
	}
}
