package sink

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// These tests use a fake server to cover errors and timing. The tests in deploy
// use real servers.

// A receiver stores what it is sent, or fails as told.
type receiver struct {
	mu     sync.Mutex
	stored model.Matrix
	// fresh lists the results received since it was last cleared, as "commit
	// workload=value".
	fresh   []string
	writes  int
	largest int
	last    *http.Request
	// intercept may answer a write itself, which then stores nothing.
	intercept  func(http.ResponseWriter, []prompb.TimeSeries) bool
	unreadable bool
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last = req; strings.HasSuffix(req.URL.Path, "/query") {
		r.query(w, req)
		return
	}
	var write prompb.WriteRequest
	body, _ := io.ReadAll(req.Body)
	if plain, err := snappy.Decode(nil, body); err != nil || write.Unmarshal(plain) != nil {
		http.Error(w, "unreadable", http.StatusTeapot)
	}
	r.writes, r.largest = r.writes+1, max(r.largest, len(write.Timeseries))
	if r.intercept != nil && r.intercept(w, write.Timeseries) {
		return
	}
	for _, s := range write.Timeseries {
		m := model.Metric{}
		s.ToLabels(new(labels.ScratchBuilder), nil).Range(func(l labels.Label) { m[model.LabelName(l.Name)] = model.LabelValue(l.Value) })
		point := model.SamplePair{Timestamp: model.Time(s.Samples[0].Timestamp), Value: model.SampleValue(s.Samples[0].Value)}
		r.stored = append(r.stored, &model.SampleStream{Metric: m, Values: []model.SamplePair{point}})
		if m[nameLabel] == "bench_result_seconds" {
			r.fresh = append(r.fresh, fmt.Sprintf("%s %s=%v", m["commit"], m["workload"], point.Value))
		}
	}
}

// query answers with all series that have a commit, or with all that have none.
func (r *receiver) query(w http.ResponseWriter, req *http.Request) {
	if r.unreadable {
		http.NotFound(w, req)
		return
	}
	var reply apiReply[queryData[*model.SampleStream]]
	reply.Status, reply.Data.Result = "success", slices.DeleteFunc(slices.Clone(r.stored), func(s *model.SampleStream) bool {
		return s.Metric["commit"] == "" == strings.Contains(req.FormValue("query"), "commit=")
	})
	_ = json.NewEncoder(w).Encode(reply)
}

func (r *receiver) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// fail makes the receiver answer every write with status and message. A status of
// 0 restores normal behaviour.
func (r *receiver) fail(status int, message string) {
	r.set(func() {
		r.intercept = func(w http.ResponseWriter, _ []prompb.TimeSeries) bool {
			if status != 0 {
				w.Header().Set("Location", "/login")
				http.Error(w, message, status)
			}
			return status != 0
		}
	})
}

const quiet, verifyAfter = time.Minute, time.Hour

var at = ledgertest.Day

type fixture struct {
	*testing.T
	*Sink
	// ledger is the whole ledger. It shadows the Sink's field, which has only the
	// deliveries.
	ledger *ledger.Ledger
	receiver
	url string
}

// newFixture returns a remote-write sink with a fake server. If settings is not
// nil, it may change the sink's configuration.
func newFixture(t *testing.T, settings func(*config.Sink)) *fixture {
	r := &fixture{T: t}
	server := httptest.NewServer(&r.receiver)
	t.Cleanup(server.Close)
	r.url = strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	r.start(ledgertest.Open(t, t.TempDir()), settings)
	return r
}

func readable(c *config.Sink) { c.QueryURL = c.URL }

func (r *fixture) start(l *ledger.Ledger, settings func(*config.Sink)) {
	r.Helper()
	c := config.Sink{Kind: config.RemoteWrite}
	r.must(c.URL.UnmarshalText([]byte(r.url)))
	if settings != nil {
		settings(&c)
	}
	sending := config.Sending{BatchSamples: 100}
	sending.QuietPeriod.Duration, sending.VerifyAfter.Duration, sending.AuditInterval.Duration = quiet, verifyAfter, 100*day
	sinks, err := New([]config.Sink{c}, sending, l.Deliveries, slog.New(slog.DiscardHandler))
	r.must(err)
	r.Sink, r.ledger = sinks[0], l
	r.must(r.Register(r.Context(), at(0)))
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// work runs the sink until nothing more is due at now.
func (r *fixture) work(now time.Time) error {
	for {
		if next, err := r.step(r.Context(), now); err != nil || next.After(now) {
			return err
		}
	}
}

// expect runs the sink, and then checks its state and counts, and the results that
// have arrived since the last call.
func (r *fixture) expect(now time.Time, state string, want ...string) {
	r.Helper()
	r.must(r.work(now))
	status, err := r.Status(r.Context())
	r.must(err)
	got := status.State
	if counts := (api.Sink{PendingRuns: status.PendingRuns, Difference: status.Difference, RefusedSamples: status.RefusedSamples}).Summary(); counts != "" {
		got += ": " + counts
	}
	r.set(func() {
		r.Helper()
		if got != state || !slices.Equal(r.fresh, want) {
			r.Fatalf("got %q and %q, want %q and %q", got, r.fresh, state, want)
		}
		r.fresh = nil
	})
}

func (r *fixture) add(commit string, day int, seconds float64) ledger.Part {
	return ledgertest.AddRun(r.T, r.ledger, ledgertest.Labels(commit), at(day), ledgertest.Time("w", seconds))
}
