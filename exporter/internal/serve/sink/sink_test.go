package sink

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	httpconfig "github.com/prometheus/common/config"
	"github.com/prometheus/prometheus/prompb"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestEarlyCorrectionsReplaceUnsentValuesAndLateOnesCountAsStale(t *testing.T) {
	r := newFixture(t, nil)
	busy := r.add("a", 0, 1)
	r.add("b", 1, 5)
	ledgertest.Rewrite(t, r.ledger, busy, at(2), ledgertest.Time("w", 2))
	r.expect(at(2), "behind: 1 run to send", "b w=5")
	r.expect(at(2).Add(quiet), "sent", "a w=2")

	ledgertest.Rewrite(t, r.ledger, busy, at(3), ledgertest.Time("w", 3), ledgertest.Time("more", 4))
	r.expect(at(4), "differs: 2 samples stale", "a more=4")
	ledgertest.Rewrite(t, r.ledger, busy, at(5), ledgertest.Time("w", 2), ledgertest.Time("more", 4))
	r.expect(at(6), "sent")
	if want := 2*3 + 2*2; len(r.stored) != want {
		t.Errorf("%d samples were sent, want each of %d once", len(r.stored), want)
	}
}

func TestAHeldRunWaitsForItsHarness(t *testing.T) {
	r := newFixture(t, nil)
	r.add("a", 0, 1)
	r.must(r.ledger.Drops.Update(t.Context(), at(0), func(tx *ledger.DropTx) error { return tx.Hold(1, at(2)) }))
	r.expect(at(1), "behind: 1 run to send")
	r.expect(at(2), "sent", "a w=1")
}

func TestRecoverableErrorsDiscardNothing(t *testing.T) {
	r := newFixture(t, nil)
	part := r.add("a", 0, 1)
	// This 400 is what a wrong path gets: an empty write gets it too, so it is not
	// about the samples.
	for _, status := range []int{302, 400, 401, 403, 404, 429, 503} {
		r.fail(status, "not now, me:hunter2")
		err := r.work(at(1))
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("status %d: got error %v", status, err)
		}
		r.noteFailure(err, 0)
		if got, _ := r.Status(t.Context()); got.State == api.SinkPaused != (status == 401 || status == 403) {
			t.Errorf("status %d: the state is %s", status, got.State)
		}
	}
	r.fail(0, "")
	r.writeErr.Store(nil)
	ledgertest.Rewrite(t, r.ledger, part, at(1), ledgertest.Time("w", 2))
	r.expect(at(2), "sent", "a w=2")
}

func TestACorrectionAfterALostReplyIsSentAndReportedAsStale(t *testing.T) {
	r := newFixture(t, nil)
	part := r.add("a", 0, 1)
	if r.fail(http.StatusGatewayTimeout, ""); r.work(at(1)) == nil {
		t.Fatal("the write did not fail")
	}
	r.fail(0, "")
	r.start(r.ledger, nil)
	ledgertest.Rewrite(t, r.ledger, part, at(1), ledgertest.Time("w", 2))
	r.expect(at(2), "differs: 2 samples stale", "a w=2")
}

func TestRetryAfterSetsThePause(t *testing.T) {
	r := newFixture(t, nil)
	r.add("a", 0, 1)
	r.intercept = func(w http.ResponseWriter, _ []prompb.TimeSeries) bool {
		w.Header().Set("Retry-After", "90")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}
	if after, ok := errors.AsType[*backoff.RetryAfterError](r.work(at(1))); !ok || after.Duration != 90*time.Second {
		t.Errorf("got %v, want a pause of 90s", after)
	}
}

func TestARunThatIsTooOldBlocksNothingAndWaitsForResync(t *testing.T) {
	for status, message := range map[int]string{400: "out of bounds", 500: "too old sample", 422: "(err-mimir-too-far-in-past)"} {
		r := newFixture(t, readable)
		r.add("a", 0, 1)
		r.fail(status, message)
		r.expect(at(1), "differs: 4 samples refused")
		if r.writes != 1 {
			t.Errorf("it took %d writes", r.writes)
		}
		r.fail(0, "")
		r.add("b", 1, 2)
		r.expect(at(2), "differs: 4 samples refused", "b w=2")
		r.expect(at(3), "differs: 4 samples refused")
		if got, _ := r.Status(t.Context()); !strings.Contains(got.Reason, message) || !strings.Contains(got.Advice, "out_of_order_time_window") || got.VerifiedCursor != 0 {
			t.Errorf("the status is %+v", got)
		}
		r.must(r.Resync(t.Context(), false, at(3)))
		r.expect(at(3), "differs: 4 samples missing", "a w=1")
		r.expect(at(4), "equal")
	}
}

func TestARefusedSampleIsSingledOut(t *testing.T) {
	r := newFixture(t, readable)
	var (
		samples []result.Sample
		want    []string
	)
	for i := range 250 {
		samples = append(samples, ledgertest.Time(fmt.Sprint("w", i), 1))
		if i != 7 && i != 211 {
			want = append(want, fmt.Sprintf("a w%d=1", i))
		}
	}
	ledgertest.AddRun(t, r.ledger, ledgertest.Labels("a"), at(0), samples...)
	r.intercept = func(w http.ResponseWriter, batch []prompb.TimeSeries) bool {
		bad := slices.ContainsFunc(batch, func(s prompb.TimeSeries) bool {
			return slices.ContainsFunc(s.Labels, func(l prompb.Label) bool { return l.Value == "w7" || l.Value == "w211" })
		})
		if bad {
			http.Error(w, "bad label", http.StatusBadRequest)
		}
		return bad
	}
	r.expect(at(1), "differs: 4 samples refused", want...)
	r.expect(at(2), "differs: 4 samples refused")
	if r.largest != r.sending.BatchSamples {
		t.Errorf("the largest batch had %d samples", r.largest)
	}
}

func TestWhatIsDroppedIsSentAgainAndReported(t *testing.T) {
	r := newFixture(t, readable)
	r.add("a", 0, 1)
	r.fail(http.StatusNoContent, "")
	r.expect(at(1), "unverified")
	r.expect(at(2), "differs: 4 samples missing")
	r.expect(at(3), "differs: 4 samples missing")
	if got, _ := r.Status(t.Context()); !strings.Contains(got.Advice, "retention") || got.SentCursor != 1 || got.VerifiedCursor != 0 || got.BusyRuns != 0 {
		t.Errorf("the status is %+v", got)
	}
	r.fail(0, "")
	r.start(r.ledger, readable)
	r.expect(at(4), "differs: 4 samples missing", "a w=1")
	r.expect(at(6), "equal")
	if got, _ := r.Status(t.Context()); got.VerifiedCursor != got.Journal {
		t.Errorf("the status is %+v", got)
	}
}

func TestARunThatIsLostSeveralTimesIsRepairedPromptly(t *testing.T) {
	r := newFixture(t, readable)
	r.add("a", 0, 1)
	now := at(1)
	r.expect(now, "unverified", "a w=1")
	for range 3 {
		r.set(func() { r.stored = nil })
		now = now.Add(verifyAfter + time.Minute)
		r.expect(now, "differs: 4 samples missing", "a w=1")
	}
	r.expect(now.Add(verifyAfter+time.Minute), "equal")
}

func TestOneFailedReadBackDelaysTheOthersBriefly(t *testing.T) {
	r := newFixture(t, readable)
	r.unreadable = true
	r.add("a", 0, 1)
	r.expect(at(1), "unverified", "a w=1")
	r.expect(at(2), "failing")
	r.set(func() { r.unreadable = false })
	r.expect(at(2).Add(2*time.Second), "equal")
}

func TestAnAuditNoticesAWipedServer(t *testing.T) {
	r := newFixture(t, readable)
	r.add("a", 0, 1)
	r.add("b", 1, 2)
	r.expect(at(2), "unverified", "a w=1", "b w=2")
	r.expect(at(3), "equal")
	r.set(func() { r.stored = nil })
	r.expect(at(102), "differs: 8 samples missing", "a w=1", "b w=2")
	r.expect(at(103), "equal")
}

func TestARestoredBackupIsReadBack(t *testing.T) {
	r := newFixture(t, readable)
	r.add("a", 0, 1)
	r.add("b", 1, 2)
	r.expect(at(2), "unverified", "a w=1", "b w=2")
	r.expect(at(3), "equal")
	var backup bytes.Buffer
	r.must(r.ledger.Backup(t.Context(), &backup, func(int64) {}))
	dir := t.TempDir()
	r.must(os.WriteFile(filepath.Join(dir, "ledger.db"), backup.Bytes(), 0o600))

	r.set(func() { r.stored = r.stored[:4] })
	r.start(ledgertest.Open(t, dir), readable)
	r.expect(at(4), "differs: 4 samples missing", "b w=2")
	r.expect(at(5), "equal")
}

func TestARunPastMaxAgeIsNotReportedMissingButCanGoStale(t *testing.T) {
	r := newFixture(t, func(c *config.Sink) { c.QueryURL, c.MaxAge.Duration = c.URL, 5*day })
	part := r.add("a", 0, 5_000_000_001)
	r.expect(at(1), "unverified", "a w=5000000001")
	r.expect(at(2), "equal")
	ledgertest.Rewrite(t, r.ledger, part, at(10), ledgertest.Time("w", 5_000_000_002))
	r.expect(at(11), "differs: 2 samples stale")
	r.expect(at(12), "differs: 2 samples stale")
	r.set(func() { r.stored = nil })
	r.expect(at(20), "equal")
}

func TestDoctorNoticesAWipedServer(t *testing.T) {
	r := newFixture(t, readable)
	r.add("a", 0, 1)
	r.expect(at(1), "unverified", "a w=1")
	r.expect(at(2), "equal")
	r.set(func() { r.stored = nil })
	findings := r.Examine(t.Context(), at(2))
	if got := findings[len(findings)-1]; got.Check != checkContents || got.Verdict != api.FindingFault || got.Advice != resyncAdvice {
		t.Errorf("got %+v", got)
	}
}

func TestCheckWritesNothing(t *testing.T) {
	r := newFixture(t, readable)
	r.add("a", 0, 1)
	r.expect(at(1), "unverified", "a w=1")
	r.expect(at(2), "equal")
	r.set(func() { r.stored = append(r.stored[1:], r.stored[1]) })
	got, err := r.Check(t.Context(), 0)
	want := api.Checked{Done: 1, Runs: 1, Samples: 4, DifferingRuns: 1, Difference: api.Difference{MissingSamples: 1, StaleSamples: 1}}
	if err != nil || got != want {
		t.Errorf("got %+v and error %v, want %+v", got, err, want)
	}
	r.expect(at(3), "differs: 1 sample missing, 1 sample stale")
}

func TestSendingGoesOnWhereReadingFails(t *testing.T) {
	r := newFixture(t, readable)
	r.unreadable = true
	r.add("a", 0, 1)
	r.expect(at(1), "unverified", "a w=1")
	r.expect(at(2), "failing")
	r.add("b", 2, 2)
	r.expect(at(3), "failing", "b w=2")
	r.set(func() { r.unreadable = false })
	r.expect(at(4), "equal")
}

func TestNewFactsAboutARunMakeItPending(t *testing.T) {
	r := newFixture(t, readable)
	part := r.add("a", 0, 1)
	r.expect(at(1), "unverified", "a w=1")
	r.must(r.ledger.Drops.Update(t.Context(), at(2), func(tx *ledger.DropTx) error { return tx.Describe(part.Run, result.Labels{SharedHardware: true}) }))
	r.expect(at(2), "behind: 1 run to send")
	r.expect(at(3), "unverified")
	r.expect(at(4), "equal")
}

func TestSettingsChooseWhatIsSent(t *testing.T) {
	r := newFixture(t, func(c *config.Sink) { c.MaxAge.Duration = 5 * day })
	pr := ledgertest.Labels("pr")
	pr.Branch = "pr/1"
	r.add("old", 0, 1)
	ledgertest.AddRun(t, r.ledger, pr, at(8), ledgertest.Time("w", 2))
	r.expect(at(9), "sent")
	r.start(r.ledger, func(c *config.Sink) { c.PullRequests = true })
	r.expect(at(9), "sent", "old w=1", "pr w=2")

	r.stored = nil
	r.start(r.ledger, func(c *config.Sink) {
		readable(c)
		c.OmitCommits, c.ExtraLabels = true, map[string]string{"site": "lab"}
	})
	r.expect(at(9), "unverified")
	r.expect(at(10), "equal")
	var got []string
	for _, s := range r.stored {
		got = append(got, fmt.Sprint(s.Metric[nameLabel], " ", s.Metric["site"]))
	}
	if want := []string{"bench_track_seconds lab", "bench_run_info lab", "bench_run_timestamp_seconds lab"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSecretsAreReadAnewAndHidden(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	r := newFixture(t, func(c *config.Sink) {
		c.URL.Value.User, c.URL.Value.RawQuery = nil, "key=in-the-url"
		c.HTTP.Authorization = &httpconfig.Authorization{Type: "Bearer", CredentialsFile: file}
		c.HTTP.Headers = map[string]httpconfig.Header{"X-Scope-OrgID": {Values: []string{"team"}}}
	})
	r.add("a", 0, 1)
	r.must(os.WriteFile(file, []byte("first-token\n"), 0o600))
	r.fail(http.StatusUnauthorized, "first-token and in-the-url are wrong")
	if err := r.work(at(1)); err == nil || err.Error() != "401 Unauthorized: <secret> and <secret> are wrong" {
		t.Errorf("got the error %v", err)
	}
	r.must(os.WriteFile(file, []byte("second-token\n"), 0o600))
	r.fail(0, "")
	r.expect(at(1), "sent", "a w=1")
	if h := r.last.Header; h.Get("Authorization") != "Bearer second-token" || h.Get("X-Scope-OrgID") != "team" {
		t.Errorf("the headers are %v", h)
	}
}

func TestAddresses(t *testing.T) {
	for _, tc := range []struct{ kind, url, queryURL, want string }{
		{config.VictoriaMetrics, "http://vm", "", "http://vm/api/v1/write http://vm http://vm"},
		{config.VictoriaMetrics, "http://in/insert/1:2", "http://out/select/1:2/prometheus/",
			"http://in/insert/1:2/prometheus/api/v1/write http://out/select/1:2/prometheus http://out/delete/1:2/prometheus"},
		{config.InfluxDB, "http://db", "", "http://db/write?db=benchtail&precision=ms http://db/query?db=benchtail&epoch=ms"},
		{config.InfluxDB, "http://db?org=o&bucket=b", "", "http://db/api/v2/write?bucket=b&org=o&precision=ms http://db/query?bucket=b&db=b&epoch=ms&org=o"},
	} {
		c := config.Sink{Kind: tc.kind}
		_, _ = c.URL.UnmarshalText([]byte(tc.url)), c.QueryURL.UnmarshalText([]byte(tc.queryURL))
		target, err := newTarget(&c)
		var got string
		switch s := target.server.(type) {
		case *victoriaMetrics:
			got = fmt.Sprint(s.endpoint, s.base, clusterURL(s.base, "delete"))
		case *influxDB:
			got = fmt.Sprint(s.writeURL, s.queryURL)
		}
		if err != nil || got != tc.want {
			t.Errorf("%s: got %s and error %v, want %s", tc.url, got, err, tc.want)
		}
	}
}

func TestAdviceFollowsTheAgeOfTheHistory(t *testing.T) {
	r := newFixture(t, func(c *config.Sink) { c.MaxAge.Duration = 20 * day })
	expect := func(today int, want string) {
		t.Helper()
		if got := r.history(at(today)).String(); got != want {
			t.Errorf("on day %d it is %s, want %s", today, got, want)
		}
	}
	expect(10, "0 days")
	r.add("b", 8, 1)
	expect(10, "2 days")
	r.add("a", 0, 1)
	expect(10, "10 days")
	expect(15, "15 days")
	expect(25, "17 days")
}

func TestAFirstSampleThatLineProtocolCannotExpressHasItsCause(t *testing.T) {
	err := new(influxDB).write(t.Context(), 0, []sample{{labels: labels.FromStrings(nameLabel, "m", "workload", `ends in \`)}})
	if err == nil || strings.Contains(err.Error(), "%!") || !strings.Contains(err.Error(), "invalid tag value") {
		t.Errorf("got the error %v", err)
	}
}
