package sink

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/config"
)

// Neither InfluxDB 2 nor 3 is packaged, so these tests answer as their documentation says.

var onePoint = []sample{{labels: labels.FromStrings(nameLabel, "bench_run_info", "suite", "s")}}

// bucketOn returns a sink for the bucket b of a server that gives one answer on one path.
func bucketOn(t *testing.T, path string, status int, body string) target {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path || path == "/api/v2/buckets" && r.FormValue("name")+r.FormValue("org") != "bo" {
			http.NotFound(w, r)
			return
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	c := config.Sink{Kind: config.InfluxDB, AllowDeletes: true}
	urlErr := c.URL.UnmarshalText([]byte(server.URL + "?org=o&bucket=b"))
	db, err := newTarget(&c)
	if err := errors.Join(urlErr, err); err != nil {
		t.Fatal(err)
	}
	return db
}

func firstFinding(t *testing.T, db target) string {
	t.Helper()
	e := checkup{history: span(year)}
	db.examine(t.Context(), &e)
	return e.findings[0].Check + " " + e.findings[0].Verdict
}

func TestDoctorChecksABucketsRetention(t *testing.T) {
	for buckets, want := range map[string]string{
		`{"retentionRules":[{"type":"expire","everySeconds":2592000}]}`:   "retention fault",
		`{"retentionRules":[{"type":"expire","everySeconds":315360000}]}`: "retention ok",
		`{"retentionRules":[{"type":"expire","everySeconds":0}]}`:         "retention ok",
		``: "retention note",
	} {
		if got := firstFinding(t, bucketOn(t, "/api/v2/buckets", http.StatusOK, `{"buckets":[`+buckets+`]}`)); got != want {
			t.Errorf("%s: got %s, want %s", buckets, got, want)
		}
	}
}

func TestAPointPastTheRetentionRefusesItsWholeRun(t *testing.T) {
	for status, message := range map[int]string{
		500: "partial write: points beyond retention policy dropped=1",
		422: "partial write: dropped 1 points outside retention policy of duration 24h0m0s",
		400: "data in table bench_run_info is outside of the retention period",
	} {
		db := bucketOn(t, "/api/v2/write", status, message)
		err := db.write(t.Context(), 0, onePoint)
		if r, ok := errors.AsType[*refusal](err); !ok || !r.badTimestamp || !strings.Contains(db.explain(err, 0), "--retention 0") {
			t.Errorf("%s: got %#v and the advice %q", message, err, db.explain(err, 0))
		}
	}
}

func TestInfluxDB3IsNotAskedToDelete(t *testing.T) {
	db := bucketOn(t, "/ping", http.StatusOK, `{"version":"3.4.2"}`)
	if err := db.remove(t.Context(), 0, onePoint); !strings.Contains(db.explain(err, 0), "drop the tables") {
		t.Errorf("got the error %v", err)
	}
	if got := firstFinding(t, db); got != "deletes fault" {
		t.Errorf("got the finding %s", got)
	}
}
