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

// A sample is one value of a series. It has no timestamp of its own: all samples
// of a run share the run's.
type sample struct {
	labels labels.Labels
	value  float64
}

func (s sample) series() uint64 { return labels.StableHash(s.labels) }

// A server is the API of one kind of TSDB. Times are in Unix milliseconds.
type server interface {
	// write stores samples. It returns a *refusal if sending them again cannot help.
	write(ctx context.Context, at int64, samples []sample) error
	// probe reports whether a write would be accepted, and writes nothing.
	probe(ctx context.Context) error
	// read returns the samples stored at a run's timestamp for the run's suite and
	// branch. Servers that can do so also filter by its toolchain and machine.
	read(ctx context.Context, run *ledger.Run) ([]sample, error)
	// remove deletes samples. It leaves alone any series that has the same labels plus
	// others, since that belongs to another writer.
	remove(ctx context.Context, at int64, samples []sample) error

	// explain returns advice on the setting that would fix err, or "" if it knows
	// none.
	explain(err error, history span) string
	// whyMissing returns advice for when the server accepted samples and then dropped
	// them.
	whyMissing(history span) string
	// examine checks the server's settings for the doctor command. It is called only
	// if the server answers.
	examine(ctx context.Context, e *checkup)
}

// A target is a server together with the properties in which TSDBs differ.
type target struct {
	server
	readable bool
	// overwrites reports that a second value for a timestamp replaces the first.
	overwrites bool
	// removesWholeSeries reports that remove deletes whole series, and so the samples
	// of other runs too.
	removesWholeSeries bool
	// commitIsField reports that the commit is stored as a field, not a label. A new
	// commit then starts no new series, so bench_track_* is not needed beside
	// bench_result_*.
	commitIsField bool
	// settleTime is how long the server may take to make a sample visible and to write
	// it to disk.
	settleTime time.Duration
	// tolerance is the relative error allowed in a value that is read back.
	tolerance float64
}

// same reports whether a value that was read back equals the expected one, within
// the server's precision.
func (t *target) same(got, want float64) bool {
	margin := t.tolerance * math.Abs(want)
	if want == math.Trunc(want) && math.Abs(want) < 1e12 {
		margin = min(margin, 0.25) // A large count that is off by one must still differ.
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

// keyOf returns the key that identifies a sink in the ledger. Settings that write
// the same series to the same store have the same key. The key contains no secret,
// so rotating one does not cause the history to be sent again.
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
	user := c.URL.Value.User.Username() // Hosted services identify the tenant by user name.
	if c.HTTP.BasicAuth != nil {
		user = c.HTTP.BasicAuth.Username
	}
	fmt.Fprintf(hash, "user %q", user)
	address := url.URL{Scheme: c.URL.Value.Scheme, Host: c.URL.Value.Host, Path: c.URL.Value.JoinPath("/").Path}
	return fmt.Sprintf("%s %s %.8x", c.Kind, &address, hash.Sum(nil))
}

// storeParams are the URL parameters that choose where data is stored. Any other
// parameter may be a secret.
var storeParams = []string{"db", "rp", "org", "orgID", "bucket"}
