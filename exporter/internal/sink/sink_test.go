package sink

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// These tests are about faults and timing. The tests in deploy use real servers.

const quiet = time.Minute

var day = ledgertest.Day

// A receiver notes each result as "commit workload=value", or fails as told.
type receiver struct {
	mu      sync.Mutex
	results []string
	status  int
	message string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.status != 0 {
		w.Header().Set("Location", "/login")
		http.Error(w, r.message, r.status)
		return
	}
	var write prompb.WriteRequest
	body, _ := io.ReadAll(req.Body)
	if plain, err := snappy.Decode(nil, body); err != nil || write.Unmarshal(plain) != nil {
		http.Error(w, "unreadable", http.StatusTeapot)
	}
	for _, s := range write.Timeseries {
		if l := s.ToLabels(new(labels.ScratchBuilder), nil); l.Get("__name__") == "bench_result_seconds" {
			r.results = append(r.results, fmt.Sprintf("%s %s=%v", l.Get("commit"), l.Get("workload"), s.Samples[0].Value))
		}
	}
}

func (r *receiver) fail(status int, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status, r.message = status, message
}

type rig struct {
	*testing.T
	*Sink
	receiver
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t}
	server := httptest.NewServer(&r.receiver)
	t.Cleanup(server.Close)
	target, err := Prometheus(&url.URL{Scheme: "http", Host: server.Listener.Addr().String(), User: url.UserPassword("me", "secret")})
	if err != nil {
		t.Fatal(err)
	}
	r.Sink = New(target, ledgertest.Open(t, t.TempDir()), quiet, slog.New(slog.DiscardHandler))
	return r
}

// expect syncs, and checks what has arrived since it last did.
func (r *rig) expect(now time.Time, status ledger.SinkStatus, want ...string) {
	r.Helper()
	if _, err := r.Sync(r.Context(), now); err != nil {
		r.Fatal(err)
	}
	got, err := r.ledger.SinkStatus(r.Context(), r.target.address)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || got != status || !slices.Equal(r.results, want) {
		r.Fatalf("got %q, %+v and error %v; want %q and %+v", r.results, got, err, want, status)
	}
	r.results = nil
}

func TestEarlyCorrectionsNeverLeaveAndLateOnesAreCounted(t *testing.T) {
	r := newRig(t)
	busy := ledgertest.AddRun(t, r.ledger, ledgertest.Labels("a"), day(0), ledgertest.Time("w", 1))
	ledgertest.AddRun(t, r.ledger, ledgertest.Labels("b"), day(1), ledgertest.Time("w", 5))
	ledgertest.Rewrite(t, r.ledger, busy, day(2), ledgertest.Time("w", 2))
	r.expect(day(2), ledger.SinkStatus{Pending: 3}, "b w=5")
	r.expect(day(2).Add(quiet), ledger.SinkStatus{}, "a w=2")

	ledgertest.Rewrite(t, r.ledger, busy, day(3), ledgertest.Time("w", 3), ledgertest.Time("more", 4))
	r.expect(day(4), ledger.SinkStatus{Stale: 1}, "a more=4")
	ledgertest.Rewrite(t, r.ledger, busy, day(5), ledgertest.Time("w", 2), ledgertest.Time("more", 4))
	r.expect(day(6), ledger.SinkStatus{})
}

func TestAHeldRunWaitsForItsHarness(t *testing.T) {
	r := newRig(t)
	ledgertest.AddRun(t, r.ledger, ledgertest.Labels("a"), day(0), ledgertest.Time("w", 1))
	if err := r.ledger.Update(t.Context(), day(0), func(tx *ledger.Tx) error { return tx.Hold(1, day(2)) }); err != nil {
		t.Fatal(err)
	}
	r.expect(day(1), ledger.SinkStatus{Pending: 1})
	r.expect(day(2), ledger.SinkStatus{}, "a w=1")
}

func TestFaultsThatCanBeMendedDiscardNothing(t *testing.T) {
	r := newRig(t)
	ledgertest.AddRun(t, r.ledger, ledgertest.Labels("a"), day(0), ledgertest.Time("w", 1))
	for _, status := range []int{302, 401, 403, 404, 429, 500, 503} {
		r.fail(status, "not now")
		if _, err := r.Sync(t.Context(), day(1)); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("status %d: got error %v", status, err)
		}
	}
	r.fail(0, "")
	r.expect(day(1), ledger.SinkStatus{}, "a w=1")
}

func TestARefusedRunBlocksNothingAndIsSentAgain(t *testing.T) {
	for status, message := range map[int]string{400: "out of bounds", 500: "too old sample"} {
		r := newRig(t)
		ledgertest.AddRun(t, r.ledger, ledgertest.Labels("a"), day(0), ledgertest.Time("w", 1))
		r.fail(status, message)
		r.expect(day(1), ledger.SinkStatus{Refused: 1})
		r.fail(0, "")
		ledgertest.AddRun(t, r.ledger, ledgertest.Labels("b"), day(1), ledgertest.Time("w", 2))
		r.expect(day(2), ledger.SinkStatus{Refused: 1}, "b w=2")
		if err := r.resendRefused(t.Context()); err != nil {
			t.Fatal(err)
		}
		r.expect(day(2), ledger.SinkStatus{}, "a w=1")
	}
}

func TestPullRequestsStayInTheLedger(t *testing.T) {
	r := newRig(t)
	pr := ledgertest.Labels("a")
	pr.Branch = "pr/1"
	ledgertest.AddRun(t, r.ledger, pr, day(0), ledgertest.Time("w", 1))
	r.expect(day(1), ledger.SinkStatus{})
}
