package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const valueField, historyMeasurements = "value", "/^bench_/"

// fieldLabels are stored as fields, because they have a new value in each run. As
// tags they would exceed InfluxDB's limit on series within a year.
var fieldLabels = []string{series.Commit, series.RunID, series.Tag, series.URL}

// An influxDB is an InfluxDB of version 1, 2 or 3. Writes use the API of version 1
// or 2, and reads use InfluxQL, which all support.
type influxDB struct {
	client
	writeURL, queryURL *url.URL
	database           string
	// from is the FROM clause that selects benchtail's measurements.
	from string
}

func newInfluxDB(c *config.Sink, client client) (target, error) {
	params := c.URL.Value.Query()
	db := &influxDB{client: client, database: cmp.Or(params.Get("bucket"), params.Get("db"), "benchtail"), from: historyMeasurements}
	switch {
	case params.Has("bucket"):
		db.writeURL = withParams(c.URL.Value.JoinPath("api/v2/write"), url.Values{"precision": {"ms"}})
	case params.Has("org") || params.Has("orgID"):
		return target{}, errors.New("the URL names an org and no bucket")
	default:
		db.writeURL = withParams(c.URL.Value.JoinPath("write"), url.Values{"precision": {"ms"}, "db": {db.database}})
	}
	if params.Has("rp") {
		db.from = identifier(params.Get("rp")) + "." + db.from
	}
	db.queryURL = withParams(cmp.Or(c.QueryURL.Value, c.URL.Value).JoinPath("query"), url.Values{"db": {db.database}, "epoch": {"ms"}})
	return target{server: db, readable: true, overwrites: true, commitIsField: true}, nil
}

func (db *influxDB) write(ctx context.Context, at int64, samples []sample) error {
	var enc lineprotocol.Encoder
	enc.SetPrecision(lineprotocol.Millisecond)
	for _, s := range samples {
		enc.StartLine(s.labels.Get(nameLabel))
		s.labels.Range(func(l labels.Label) {
			if l.Name != nameLabel && !slices.Contains(fieldLabels, l.Name) {
				enc.AddTag(l.Name, l.Value)
			}
		})
		enc.AddField(valueField, lineprotocol.MustNewValue(s.value)) // The ledger holds only finite values.
		for _, name := range fieldLabels {
			if text, ok := lineprotocol.StringValue(s.labels.Get(name)); ok && s.labels.Has(name) {
				enc.AddField(name, text)
			}
		}
		enc.EndLine(time.UnixMilli(at))
		if enc.Err() != nil {
			// From the second point on, the encoder wraps the cause in the point's number.
			return &refusal{error: fmt.Errorf("line protocol cannot express %.300s: %w", s.labels, cmp.Or(errors.Unwrap(enc.Err()), enc.Err())), local: true}
		}
	}
	_, err := db.do(ctx, http.MethodPost, db.writeURL, http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, enc.Bytes())
	switch {
	case errorContains(err, pastRetention...):
		return &refusal{error: err, badTimestamp: true}
	case slices.Contains(refusingStatuses, statusOf(err)) && !errorContains(err, "HTTPS server"):
		return &refusal{error: err}
	}
	return err
}

// pastRetention are the words in which the versions refuse an old point. Their
// statuses differ too, and include 500.
var pastRetention = []string{"beyond retention policy", "outside retention policy", "outside of the retention period"}

var errNoDelete = errors.New("InfluxDB 3 cannot delete points")

const noDeleteAdvice = `unset allow_deletes; to be rid of stale points, drop the tables bench_*, then run "benchtail resync --wiped"`

// isVersion3 reports whether the server says that it is. Earlier versions answer a
// ping with no body.
func (db *influxDB) isVersion3(ctx context.Context) bool {
	var reply struct{ Version string }
	return db.get(ctx, db.config.URL.Value.JoinPath("ping"), &reply) == nil && strings.HasPrefix(reply.Version, "3.")
}

func (db *influxDB) probe(ctx context.Context) error {
	if err := db.write(ctx, 0, nil); !errors.As(err, new(*refusal)) { // Version 2 refuses an empty write, which is fine.
		return err
	}
	return nil
}

// An influxTable is the rows of one series.
type influxTable struct {
	Name    string
	Tags    map[string]string
	Columns []string
	Values  [][]any
}

// text returns a cell, or "" if it holds no string.
func (t influxTable) text(row []any, column string) string {
	if i := slices.Index(t.Columns, column); i >= 0 && i < len(row) {
		text, _ := row[i].(string)
		return text
	}
	return ""
}

func (db *influxDB) query(ctx context.Context, statements ...string) (tables []influxTable, err error) {
	var reply struct {
		Error   string
		Results []struct {
			Series  []influxTable
			Partial bool
			Error   string
		}
	}
	if err := db.post(ctx, db.queryURL, url.Values{"q": {strings.Join(statements, ";")}}, &reply); err != nil {
		return nil, err
	}
	for _, r := range reply.Results {
		if r.Partial {
			r.Error = "the answer was cut off at max-row-limit"
		}
		tables, reply.Error = append(tables, r.Series...), cmp.Or(reply.Error, r.Error)
	}
	if reply.Error != "" || reply.Results == nil {
		return nil, fmt.Errorf("InfluxQL: %.*s", maxReasonBytes, cmp.Or(reply.Error, "the reply has no results"))
	}
	return tables, nil
}

func identifier(name string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}

var literalEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`)

// where returns a WHERE clause that matches the time at and, for each of tags, its
// value in l.
func where(at int64, l labels.Labels, tags []string) string {
	condition := fmt.Sprintf(" WHERE time = %dms", at)
	for _, tag := range tags {
		condition += fmt.Sprintf(" AND %s = '%s'", identifier(tag), literalEscaper.Replace(l.Get(tag)))
	}
	return condition
}

func (db *influxDB) read(ctx context.Context, run *ledger.Run) (samples []sample, err error) {
	runner := labels.FromStrings(series.Suite, run.Suite, series.Branch, run.Branch)
	tables, err := db.query(ctx, "SELECT * FROM "+db.from+where(run.Time, runner, []string{series.Suite, series.Branch})+" GROUP BY *")
	for _, t := range tables {
		column := slices.Index(t.Columns, valueField)
		for _, row := range t.Values {
			if column < 0 || column >= len(row) {
				continue
			}
			b := labels.NewBuilder(labels.FromMap(t.Tags)).Set(nameLabel, t.Name) // A builder leaves out empty values.
			for _, name := range fieldLabels {
				if text := t.text(row, name); text != "" {
					b.Set(name, text)
				}
			}
			if value, ok := row[column].(float64); ok {
				samples = append(samples, sample{b.Labels(), value})
			}
		}
	}
	return samples, err
}

func (db *influxDB) remove(ctx context.Context, at int64, samples []sample) error {
	if db.isVersion3(ctx) {
		return errNoDelete
	}
	if err := db.checkOtherPolicies(ctx, at, samples[0].labels); err != nil {
		return err
	}
	tables, err := db.query(ctx, "SHOW TAG KEYS FROM "+db.from)
	if err != nil {
		return err
	}
	tags := map[string][]string{} // by measurement
	for _, t := range tables {
		for _, row := range t.Values {
			tags[t.Name] = append(tags[t.Name], t.text(row, "tagKey"))
		}
	}
	for batch := range slices.Chunk(samples, deleteBatch) {
		var statements []string
		for _, s := range batch {
			name := s.labels.Get(nameLabel)
			if len(tags[name]) == 0 {
				return fmt.Errorf("the server lists no tags of %s", name) // Without tags, the DELETE would match every series.
			}
			statements = append(statements, "DELETE FROM "+identifier(name)+where(at, s.labels, tags[name]))
		}
		if _, err := db.query(ctx, statements...); err != nil {
			return err
		}
	}
	return nil
}

// A policy is a retention policy. written is true for the one that the sink writes
// to.
type policy struct {
	name, duration string
	written        bool
}

func (db *influxDB) policies(ctx context.Context) (policies []policy, err error) {
	tables, err := db.query(ctx, "SHOW RETENTION POLICIES ON "+identifier(db.database))
	chosen := db.writeURL.Query().Get("rp")
	for _, t := range tables {
		for _, row := range t.Values {
			name, isDefault := t.text(row, "name"), slices.Contains(row, any(true))
			policies = append(policies, policy{name, t.text(row, "duration"), name == chosen || chosen == "" && isDefault})
		}
	}
	return policies, err
}

// checkOtherPolicies returns an error if the run has been copied to another
// retention policy. InfluxQL cannot limit a DELETE to one policy, so the copy
// would be deleted too.
func (db *influxDB) checkOtherPolicies(ctx context.Context, at int64, run labels.Labels) error {
	policies, err := db.policies(ctx)
	for _, p := range policies {
		if p.written {
			continue
		}
		if copies, err := db.query(ctx, "SELECT * FROM "+identifier(p.name)+"."+historyMeasurements+where(at, run, []string{series.Suite})+" LIMIT 1"); err != nil {
			return err
		} else if len(copies) > 0 {
			return fmt.Errorf("the run is also in %s, from which a delete would remove it too", identifier(p.name))
		}
	}
	return err
}

func (db *influxDB) explain(err error, history span) string {
	switch {
	case errors.Is(err, errNoDelete):
		return noDeleteAdvice
	case errorContains(err, pastRetention...):
		return db.whyMissing(history)
	case errorContains(err, "database not found"):
		return "run in InfluxDB: CREATE DATABASE " + identifier(db.database)
	case errorContains(err, "bucket") && statusOf(err) == http.StatusNotFound:
		return "create the bucket " + db.database + ", with no limit on retention"
	case errorContains(err, "retention policy not found"):
		return "create that policy, or correct rp in the sink's URL"
	case errorContains(err, "would remove it too"):
		return "keep copies of the history in another database"
	case errorContains(err, "max-series-per-database"), errorContains(err, "max-values-per-tag"):
		return "raise that limit in the [data] section of influxdb.conf"
	case errorContains(err, "line protocol cannot express"):
		return "give it another name with a rename rule"
	}
	return ""
}

func (db *influxDB) whyMissing(span) string {
	return "lift the limit on the retention of " + identifier(db.database) + ": in InfluxDB 1, ALTER RETENTION POLICY with DURATION INF; in 2, influx bucket update with --retention 0"
}

func (db *influxDB) examine(ctx context.Context, e *checkup) {
	if db.config.AllowDeletes && db.isVersion3(ctx) {
		e.fail(checkDeletes, errNoDelete.Error(), noDeleteAdvice)
	}
	if db.writeURL.Query().Has("bucket") {
		db.examineBucket(ctx, e)
	} else {
		db.examinePolicy(ctx, e)
	}
}

// examineBucket asks version 2's own API, since a bucket has no retention policy.
func (db *influxDB) examineBucket(ctx context.Context, e *checkup) {
	var reply struct {
		Buckets []struct {
			RetentionRules []struct{ EverySeconds int64 }
		}
	}
	err := db.get(ctx, withParams(db.config.URL.Value.JoinPath("api/v2/buckets"), url.Values{"name": {db.database}}), &reply)
	if err != nil || len(reply.Buckets) != 1 {
		e.note(checkRetention, "the server does not show the bucket to this token", "make sure that its retention exceeds "+e.history.String())
		return
	}
	for _, rule := range reply.Buckets[0].RetentionRules {
		if rule.EverySeconds > 0 {
			e.covers(checkRetention, model.Duration(time.Duration(rule.EverySeconds)*time.Second), db.whyMissing(e.history))
			return
		}
	}
	e.ok(checkRetention, "it has no limit")
}

func (db *influxDB) examinePolicy(ctx context.Context, e *checkup) {
	policies, err := db.policies(ctx)
	if err != nil {
		e.note(checkRetention, err.Error(), db.explain(err, e.history))
	}
	for _, p := range policies {
		switch duration, err := time.ParseDuration(p.duration); {
		case err != nil || !p.written:
		case duration == 0:
			e.ok(checkRetention, "it has no limit")
		default:
			e.covers(checkRetention, model.Duration(duration),
				fmt.Sprintf("run in InfluxDB: ALTER RETENTION POLICY %s ON %s DURATION INF", identifier(p.name), identifier(db.database)))
		}
	}
}
