package sink

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/internal/config"
)

// A victoriaMetrics is a single server, or a cluster reached through vminsert and vmselect.
type victoriaMetrics struct {
	remoteWrite
	// writeBase is the base URL for writes.
	writeBase *url.URL
}

// clusterPath matches the end of a cluster tenant's URL, such as
// /insert/0/prometheus or /select/0.
var clusterPath = regexp.MustCompile(`/(?:insert|select)/(\d+(?::\d+)?)(?:/prometheus)?/?$`)

// clusterURL returns the same tenant's URL for a service: insert, select or
// delete. A URL that is not a cluster's is returned unchanged.
func clusterURL(u *url.URL, service string) *url.URL {
	other := *u
	other.Path = clusterPath.ReplaceAllString(u.Path, "/"+service+"/${1}/prometheus")
	return &other
}

func newVictoriaMetrics(c *config.Sink, client client) (target, error) {
	v := &victoriaMetrics{writeBase: clusterURL(c.URL.Value, "insert")}
	v.client, v.endpoint = client, v.writeBase.JoinPath("api/v1/write")
	switch {
	case c.QueryURL.Value != nil:
		v.base = clusterURL(c.QueryURL.Value, "select")
	case !clusterPath.MatchString(c.URL.Value.Path):
		v.base = c.URL.Value
	case c.AllowDeletes:
		return target{}, errors.New("allow_deletes needs vmselect's address as query_url")
	}
	return target{server: v, readable: v.base != nil, removesWholeSeries: true, settleTime: 15 * time.Second, tolerance: victoriaTolerance}, nil
}

func (v *victoriaMetrics) remove(ctx context.Context, _ int64, samples []sample) error {
	always := url.Values{"start": {"1"}, "end": {timestamp(time.Now().Add(2 * day).UnixMilli())}}
	return v.deleteSeries(ctx, clusterURL(v.base, "delete").JoinPath("api/v1/admin/tsdb/delete_series"), samples, always, nil)
}

const (
	deleteKeyAdvice = "add ?authKey= with the server's -deleteAuthKey to the sink's query_url, or to its url"
	cacheAdvice     = "start vmselect with -search.disableCache"
)

func (*victoriaMetrics) explain(err error, _ span) string {
	switch {
	case errorContains(err, "deleteAuthKey"):
		return deleteKeyAdvice
	case errorContains(err, "unsupported path"):
		return "give the sink the server's base URL or, for a cluster, one such as http://vminsert:8480/insert/0"
	}
	return ""
}

func (*victoriaMetrics) whyMissing(history span) string {
	return "start VictoriaMetrics with -retentionPeriod=" + history.setting()
}

// flagMetric matches the lines of /metrics in which VictoriaMetrics lists its
// flags, including those left at their defaults.
var flagMetric = regexp.MustCompile(`(?m)^flag\{name="([^"]+)", value="([^"]*)", is_set="(\w+)"`)

func (v *victoriaMetrics) examine(ctx context.Context, e *checkup) {
	if v.base == nil {
		return
	}
	root := *v.base
	root.Path = clusterPath.ReplaceAllString(root.Path, "")
	page, _ := v.do(ctx, http.MethodGet, root.JoinPath("metrics"), nil, nil) // A proxy may hide it.
	flags, set := map[string]string{}, map[string]bool{}
	for _, m := range flagMetric.FindAllSubmatch(page, -1) {
		flags[string(m[1])], set[string(m[1])] = string(m[2]), string(m[3]) == "true"
	}

	if retention, ok := retentionPeriod(flags["retentionPeriod"]); ok {
		e.covers(checkRetention, retention, v.whyMissing(e.history))
	} else {
		e.note(checkRetention, "the server does not report it (in a cluster it is vmstorage's)", v.whyMissing(e.history))
	}
	switch interval, err := time.ParseDuration(flags["dedup.minScrapeInterval"]); {
	case err != nil:
		e.note(checkDedup, "the server does not report it", dedupAdvice)
	case interval == 0:
		e.fail(checkDedup, "it is off, so a sample that is sent again after a lost reply counts twice", dedupAdvice)
	case interval > time.Millisecond:
		e.fail(checkDedup, "it keeps one sample in "+interval.String()+", and reruns of a commit are 1ms apart", dedupAdvice)
	default:
		e.ok(checkDedup, interval.String())
	}
	// A single server resets its cache when it is sent old samples. In a cluster,
	// vmselect never hears of them.
	switch disabled := flags["search.disableCache"]; {
	case !clusterPath.MatchString(v.base.Path):
	case disabled == "":
		e.note(checkCache, "the server does not report it", cacheAdvice)
	case disabled != "true":
		e.fail(checkCache, "it is on, so charts miss the results that arrive after they were first drawn", cacheAdvice)
	default:
		e.ok(checkCache, "it is off")
	}
	switch {
	case !v.config.AllowDeletes:
	case len(flags) == 0:
		e.note(checkDeletes, "the server does not report whether they need a key", deleteKeyAdvice)
	case set["deleteAuthKey"] && !v.base.Query().Has("authKey"):
		e.fail(checkDeletes, "the server wants a key", deleteKeyAdvice)
	default:
		e.ok(checkDeletes, "no setting blocks them")
	}
	e.stateAdvice = "have it scrape benchtail's /metrics, or set push_state: true on the sink" +
		"; past 16 MiB a scrape needs a larger -promscrape.maxScrapeSize, or the path /metrics/alerts, which has alerts but no steps"
	v.examineState(ctx, e)
	v.examineRules(ctx, e, `run vmalert on prometheus/rules.yml of "benchtail generate"; with -vmalert.proxyURL, VictoriaMetrics lists its rules`)
}

// retentionPeriod parses the value of -retentionPeriod, where a number with no
// unit means months.
func retentionPeriod(flag string) (model.Duration, bool) {
	if months, err := strconv.ParseFloat(strings.TrimSuffix(flag, "M"), 64); err == nil {
		return model.Duration(months * float64(31*day)), true
	}
	d, err := model.ParseDuration(flag)
	return d, err == nil
}
