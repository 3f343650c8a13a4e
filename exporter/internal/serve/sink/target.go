package sink

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A sample has the timestamp of the run that it belongs to.
type sample struct {
	labels labels.Labels
	value  float64
}

func (s sample) series() uint64 { return labels.StableHash(s.labels) }

// A server is a kind of TSDB. Times are Unix milliseconds.
type server interface {
	// write fails with a *refusal if sending the samples again cannot help.
	write(ctx context.Context, at int64, samples []sample) error
	// probe reports whether a write would be accepted, and writes nothing.
	probe(ctx context.Context) error
	// read returns the history at a run's timestamp that has its runner's labels.
	read(ctx context.Context, run *ledger.Run) ([]sample, error)
	// remove deletes samples, and none of a series with further labels.
	remove(ctx context.Context, at int64, samples []sample) error

	// explain returns the setting that would mend an error, if it knows one.
	explain(err error, history span) string
	// whyMissing returns the likely setting behind samples that were accepted and dropped.
	whyMissing(history span) string
	// examine looks into the settings of a server that is known to answer.
	examine(ctx context.Context, e *checkup)
}

// A target is a server, and the ways in which servers differ.
type target struct {
	server
	readable bool
	// overwrites is whether another value at a timestamp replaces the first.
	overwrites bool
	// removesWholeSeries is whether remove takes the samples of other runs along.
	removesWholeSeries bool
	// commitIsField is whether a commit starts no new series, so that one family does for two.
	commitIsField bool
	// settles is how long it may take to show a sample, and to have it on disk.
	settleTime time.Duration
	// tolerance is the relative error of a value that is read back.
	tolerance float64
}

// same reports whether a value that was read back is the one that is wanted.
func (t *target) same(got, want float64) bool {
	margin := t.tolerance * math.Abs(want)
	if want == math.Trunc(want) && math.Abs(want) < 1e12 {
		margin = min(margin, 0.25) // An exact count may be corrected by one.
	}
	return math.Abs(got-want) <= margin
}

func newTarget(c *config.Sink) (target, error) {
	client, err := newClient(c)
	if err != nil {
		return target{}, err
	}
	switch c.Kind {
	case config.Prometheus:
		return newPrometheus(c, client), nil
	case config.VictoriaMetrics:
		return newVictoriaMetrics(c, client)
	case config.InfluxDB:
		return newInfluxDB(c, client)
	default:
		return newRemoteWrite(c, client), nil
	}
}

// keyOf is equal for settings that write the same series to the same store. It
// holds no secret, and outlasts a change of one.
func keyOf(c *config.Sink) string {
	hash := sha256.New()
	for _, name := range storeParams {
		fmt.Fprintf(hash, "%q ", c.URL.Value.Query().Get(name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.ExtraLabels)) {
		fmt.Fprintf(hash, "%s=%q ", name, c.ExtraLabels[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.HTTP.Headers)) {
		if tenant := c.HTTP.Headers[name].Values; len(tenant) > 0 {
			fmt.Fprintf(hash, "%s:%q ", name, tenant)
		}
	}
	user := c.URL.Value.User.Username() // A hosted service tells its tenants by this.
	if c.HTTP.BasicAuth != nil {
		user = c.HTTP.BasicAuth.Username
	}
	fmt.Fprintf(hash, "user %q", user)
	address := url.URL{Scheme: c.URL.Value.Scheme, Host: c.URL.Value.Host, Path: c.URL.Value.JoinPath("/").Path}
	return fmt.Sprintf("%s %s %.8x", c.Kind, &address, hash.Sum(nil))
}

// storeParams are the parameters of a URL that choose where data goes. Any other may be a secret.
var storeParams = []string{"db", "rp", "org", "orgID", "bucket"}
