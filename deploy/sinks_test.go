package deploy_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// sinkSettings is an entry of "sinks" in the configuration.
type sinkSettings struct {
	Kind         string `yaml:"kind"`
	URL          string `yaml:"url"`
	QueryURL     string `yaml:"query_url,omitempty"`
	AllowDeletes bool   `yaml:"allow_deletes,omitempty"`
	PushState    bool   `yaml:"push_state,omitempty"`
}

// reachedAt returns the settings for a server that is reached at a base URL.
func (db *tsdb) reachedAt(base string) sinkSettings {
	if db.kind == kindInflux {
		base += "?db=" + influxDatabase
	}
	return sinkSettings{Kind: db.kind, URL: base}
}

// withSinks returns the flags for a daemon that has the given sinks, and that
// treats a test's whole history as recent enough to alert on.
func withSinks(t *testing.T, verifyAfter time.Duration, sinks ...sinkSettings) []string {
	t.Helper()
	data, err := yaml.Marshal(map[string]any{
		"sinks":   sinks,
		"sending": map[string]time.Duration{"quiet_period": shortQuietPeriod, "verify_after": verifyAfter, "state_interval": time.Second},
		"alerts":  map[string]time.Duration{"max_age": 365 * day},
	})
	if err != nil {
		t.Fatal(err)
	}
	return configured(t, "%s", data)
}

// A sinkStatus is a sink as the daemon's own API gives it.
type sinkStatus struct {
	Name, State, Reason, Advice string
	Pending                     int `json:"pending_runs"`
	Unverified                  int `json:"unverified_runs"`
	Missing                     int `json:"missing_samples"`
	Stale                       int `json:"stale_samples"`
	Refused                     int `json:"refused_samples"`
}

func (d *daemon) sink(t *testing.T, name string) sinkStatus {
	t.Helper()
	var reply struct{ Sinks []sinkStatus }
	d.get(t, "/api/benchtail/v1/sinks", &reply)
	i := slices.IndexFunc(reply.Sinks, func(s sinkStatus) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("there is no sink %s in %+v", name, reply.Sinks)
	}
	return reply.Sinks[i]
}

// audit returns the daemon's status for a server. It fails the test if the status
// or the gauge says that the server equals the ledger while it does not hold
// exactly want.
func (d *daemon) audit(t *testing.T, db *tsdb, want []sample) sinkStatus {
	t.Helper()
	gauge := d.query(t, fmt.Sprintf("benchtail_sink_differs{sink=%q}", db.kind), time.Now())
	if len(gauge) != 1 {
		t.Fatalf("benchtail_sink_differs of %s is %v", db.kind, gauge)
	}
	status := d.sink(t, db.kind)
	if status.State == "equal" || gauge[0].Value == 0 {
		if err := mismatch(db.sentSubset(want), db.storedSamples(t)); err != nil {
			t.Fatalf("benchtail calls %s equal (%+v), but %v", db.kind, status, err)
		}
	}
	return status
}

// awaitState calls audit until every server is in the given state.
func (d *daemon) awaitState(t *testing.T, state string, want []sample, servers ...*tsdb) {
	t.Helper()
	eventually(t, "the state "+state, func() (err error) {
		for _, db := range servers {
			if status := d.audit(t, db, want); status.State != state {
				err = errors.Join(err, fmt.Errorf("%+v", status))
			}
		}
		return err
	})
}
