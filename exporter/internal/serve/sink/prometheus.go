package sink

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/series"
)

const adminAdvice = "start Prometheus with --web.enable-admin-api"

type prometheusServer struct {
	remoteWrite
	// filledAt is when the server was last known to hold something. The sink's lock
	// guards it.
	filledAt time.Time
}

func newPrometheus(c *config.Sink, client client) target {
	api := queryAPI{client, cmp.Or(c.QueryURL.Value, c.URL.Value)}
	return target{server: &prometheusServer{remoteWrite: remoteWrite{api, c.URL.Value.JoinPath("api/v1/write")}}, readable: true}
}

func (p *prometheusServer) write(ctx context.Context, at int64, samples []sample) error {
	err := p.setClock(ctx, time.Now())
	if err == nil {
		err = p.remoteWrite.write(ctx, at, samples)
	}
	if err != nil && !errors.As(err, new(*refusal)) {
		p.filledAt = time.Time{} // The server may come back empty.
	}
	return err
}

// setClock gives an empty server a sample at the present. Prometheus takes its first
// sample's time for now, so it would take a backfill for years passing by, and
// compact again and again while it arrives. The sample is a staleness marker, which
// no query returns.
func (p *prometheusServer) setClock(ctx context.Context, now time.Time) error {
	if now.Sub(p.filledAt) < time.Minute {
		return nil
	}
	var names apiReply[[]string]
	err := names.check(p.get(ctx, withParams(p.base.JoinPath("api/v1/labels"), url.Values{"limit": {"1"}}), &names))
	// Sending goes on where only reading fails.
	if err == nil && len(names.Data) == 0 {
		marker := sample{labels.FromStrings(nameLabel, series.BuildInfo), math.Float64frombits(value.StaleNaN)}
		if err := p.remoteWrite.write(ctx, now.UnixMilli(), []sample{marker}); err != nil && !errors.As(err, new(*refusal)) {
			return err
		}
	}
	p.filledAt = now
	return nil
}

// remove has no effect on samples that are still in the out-of-order head.
func (p *prometheusServer) remove(ctx context.Context, at int64, samples []sample) error {
	instant := url.Values{"start": {timestamp(at)}, "end": {timestamp(at)}}
	return p.deleteSeries(ctx, p.base.JoinPath("api/v1/admin/tsdb/delete_series"), samples, instant, instant)
}

func windowAdvice(history span) string {
	return "set storage.tsdb.out_of_order_time_window: " + history.setting() + " in prometheus.yml"
}

func retentionAdvice(history span) string {
	// Where both are given, the file wins, and the flag is deprecated.
	return "set storage.tsdb.retention.time: " + history.setting() + " in prometheus.yml (before Prometheus 3.11, start it with --storage.tsdb.retention.time=" + history.setting() + ")"
}

func (*prometheusServer) explain(err error, history span) string {
	switch {
	case errorContains(err, "remote write receiver"):
		return "start Prometheus with --web.enable-remote-write-receiver"
	case errorContains(err, "admin APIs disabled"):
		return adminAdvice
	case errorContains(err, tooOld...) || errorContains(err, "out of order"):
		return windowAdvice(history) + " and " + retentionAdvice(history)
	}
	return ""
}

func (*prometheusServer) whyMissing(history span) string {
	return retentionAdvice(history) + "; a sample that was deleted and restored shows after the next compaction"
}

func (p *prometheusServer) examine(ctx context.Context, e *checkup) {
	p.examineWindow(ctx, e)
	p.examineRetention(ctx, e)
	var flags apiReply[map[string]string]
	switch err := flags.check(p.get(ctx, p.base.JoinPath("api/v1/status/flags"), &flags)); {
	case !p.config.AllowDeletes:
	case err != nil:
		e.note(checkDeletes, err.Error(), adminAdvice)
	case flags.Data["web.enable-admin-api"] != "true":
		e.fail(checkDeletes, "the admin API is off", adminAdvice)
	default:
		e.ok(checkDeletes, "the admin API is on")
	}
	e.stateAdvice = "add a scrape job for benchtail's /metrics to prometheus.yml"
	p.examineState(ctx, e)
	p.examineRules(ctx, e, `add prometheus/rules.yml of "benchtail generate" to rule_files`)
}

func (p *prometheusServer) examineWindow(ctx context.Context, e *checkup) {
	var (
		reply apiReply[struct{ YAML string }]
		file  struct {
			Storage struct {
				TSDB struct {
					// Prometheus 2 prints the window in milliseconds, under another key.
					Millis int64          `yaml:"outofordertimewindow"`
					Window model.Duration `yaml:"out_of_order_time_window"`
				}
			}
		}
	)
	err := reply.check(p.get(ctx, p.base.JoinPath("api/v1/status/config"), &reply))
	if err = cmp.Or(err, yaml.Unmarshal([]byte(reply.Data.YAML), &file)); err != nil {
		e.note(checkWindow, err.Error(), windowAdvice(e.history))
		return
	}
	tsdb := file.Storage.TSDB
	window := max(tsdb.Window, model.Duration(tsdb.Millis*1e6))
	if window == 0 {
		e.fail(checkWindow, "there is none, so results of commits more than an hour old are refused", windowAdvice(e.history))
		return
	}
	e.covers(checkWindow, window, windowAdvice(e.history))
}

func (p *prometheusServer) examineRetention(ctx context.Context, e *checkup) {
	var reply apiReply[struct{ StorageRetention string }]
	if err := reply.check(p.get(ctx, p.base.JoinPath("api/v1/status/runtimeinfo"), &reply)); err != nil {
		e.note(checkRetention, err.Error(), retentionAdvice(e.history))
		return
	}
	byTime, _, _ := strings.Cut(reply.Data.StorageRetention, " or ")
	if retention, err := model.ParseDuration(byTime); err == nil {
		e.covers(checkRetention, retention, retentionAdvice(e.history))
	}
	// A limit on size is in bytes, or a percentage of the disk.
	if strings.HasSuffix(reply.Data.StorageRetention, "B") || strings.HasSuffix(reply.Data.StorageRetention, "%") {
		e.note(checkRetention, "it is "+reply.Data.StorageRetention+": past that size, the oldest history goes first", "")
	}
}
