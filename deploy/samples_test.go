package deploy_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/prompb"
)

// influxFields are the labels that InfluxDB holds as fields.
var influxFields = []model.LabelName{"commit", "run_id", "tag", "url"}

// storedSamples returns every history sample on the server, including duplicates.
func (e endpoint) storedSamples(t *testing.T) []sample {
	t.Helper()
	// VictoriaMetrics caches for some seconds which series a selector matched. A
	// random matcher bypasses that.
	return e.history(t, fmt.Sprintf(`{__name__=~"bench_(result|track|spread|run)_.+", uncached!=%q}`, rand.Text()))
}

func (db *tsdb) storedSamples(t *testing.T) (samples []sample) {
	t.Helper()
	if db.kind != kindInflux {
		return db.endpoint.storedSamples(t)
	}
	var reply struct {
		Results []struct {
			Error  string
			Series []struct {
				Name    model.LabelValue
				Tags    model.Metric
				Columns []model.LabelName
				Values  [][]any
			}
		}
	}
	_, body := db.request(t, http.MethodGet, "/query", url.Values{"db": {influxDatabase}, "epoch": {"ms"}, "q": {"SELECT * FROM /.*/ GROUP BY *"}})
	if decode(t, body, &reply); len(reply.Results) != 1 || reply.Results[0].Error != "" {
		t.Fatalf("InfluxDB answered %.500s", body)
	}
	for _, s := range reply.Results[0].Series {
		for _, row := range s.Values {
			metric, numbers := model.Metric{model.MetricNameLabel: s.Name}, map[model.LabelName]float64{"value": math.NaN()}
			maps.Copy(metric, s.Tags)
			for i, cell := range row {
				switch cell := cell.(type) {
				case string:
					metric[s.Columns[i]] = model.LabelValue(cell)
				case float64:
					numbers[s.Columns[i]] = cell
				}
			}
			maps.DeleteFunc(metric, func(_ model.LabelName, value model.LabelValue) bool { return value == "" })
			samples = append(samples, newSample(metric, model.Time(numbers["time"]), model.SampleValue(numbers["value"])))
		}
	}
	return samples
}

// sentSubset filters the ledger's samples down to those that this kind of server
// is sent.
func (db *tsdb) sentSubset(samples []sample) []sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool {
		return db.kind == kindInflux && strings.HasPrefix(s.Series, "bench_track_")
	})
}

// write stores samples as another writer would.
func (db *tsdb) write(t *testing.T, samples ...sample) {
	t.Helper()
	if db.kind == kindInflux {
		db.post(t, "/write?db="+influxDatabase, asLines(t, samples))
		return
	}
	var req prompb.WriteRequest
	for _, s := range samples {
		ts := prompb.TimeSeries{Samples: []prompb.Sample{{Timestamp: s.Time, Value: s.Value}}}
		for _, name := range slices.Sorted(maps.Keys(s.metric)) {
			ts.Labels = append(ts.Labels, prompb.Label{Name: string(name), Value: string(s.metric[name])})
		}
		req.Timeseries = append(req.Timeseries, ts)
	}
	body, err := req.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	db.post(t, "/api/v1/write", snappy.Encode(nil, body))
}

func asLines(t *testing.T, samples []sample) []byte {
	t.Helper()
	var enc lineprotocol.Encoder
	for _, s := range samples {
		enc.StartLine(string(s.metric[model.MetricNameLabel]))
		for _, name := range slices.Sorted(maps.Keys(s.metric)) {
			if name != model.MetricNameLabel && !slices.Contains(influxFields, name) {
				enc.AddTag(string(name), string(s.metric[name]))
			}
		}
		enc.AddField("value", lineprotocol.MustNewValue(s.Value))
		for _, name := range influxFields {
			if value, ok := s.metric[name]; ok {
				enc.AddField(string(name), lineprotocol.MustNewValue(string(value)))
			}
		}
		enc.EndLine(time.UnixMilli(s.Time))
	}
	if err := enc.Err(); err != nil {
		t.Fatal(err)
	}
	return enc.Bytes()
}

// mismatch returns an error that describes how two lists of samples differ,
// ignoring order, or nil if they do not.
func mismatch(want, got []sample) error {
	type point struct {
		series string
		time   int64
	}
	wanted := map[point][]float64{}
	for _, s := range want {
		wanted[point{s.Series, s.Time}] = append(wanted[point{s.Series, s.Time}], s.Value)
	}
	var surplus, missing []string
	for _, s := range got {
		p := point{s.Series, s.Time}
		if i := slices.IndexFunc(wanted[p], func(v float64) bool { return math.Abs(v-s.Value) <= 1e-9*math.Abs(v) }); i >= 0 {
			wanted[p] = slices.Delete(wanted[p], i, i+1)
		} else {
			surplus = append(surplus, fmt.Sprintf("\n+ %s %v @%d", s.Series, s.Value, s.Time))
		}
	}
	for p, values := range wanted {
		for _, value := range values {
			missing = append(missing, fmt.Sprintf("\n- %s %v @%d", p.series, value, p.time))
		}
	}
	if len(missing)+len(surplus) == 0 {
		return nil
	}
	some := func(lines []string) string {
		slices.Sort(lines)
		return strings.Join(lines[:min(len(lines), 6)], "")
	}
	return fmt.Errorf("%d of %d samples are missing and %d are surplus:%s%s", len(missing), len(want), len(surplus), some(missing), some(surplus))
}

// relabelled returns a copy with some labels changed. An empty value removes one.
func (s sample) relabelled(changes model.LabelSet) sample {
	metric := model.Metric(model.LabelSet(s.metric).Merge(changes))
	maps.DeleteFunc(metric, func(_ model.LabelName, value model.LabelValue) bool { return value == "" })
	return newSample(metric, model.Time(s.Time), model.SampleValue(s.Value))
}

// awkwardWorkloads have characters that are special in regular expressions,
// PromQL, InfluxQL or line protocol.
var awkwardWorkloads = []string{"a|b", "a", `x\y`, "f('q')", "µ", "size=1, two words"}

// awkwardRun returns a run of awkwardWorkloads, with values unique to serial. Its
// first workload has repetitions.
func awkwardRun(suite string, commit, serial int) run {
	r := run{suite: suite, machine: "pi 5", toolchain: "clang+O2 (lto)", commit: commit, hash: commitHash(serial)}
	for i, workload := range awkwardWorkloads {
		r.measurements = append(r.measurements, took(workload, float64(100*(i+1))+float64(serial)/1024)...)
	}
	middle := r.measurements[0]
	r.measurements = slices.Concat(r.measurements, took(middle.workload, middle.value-2), took(middle.workload, middle.value+2))
	return r
}

// historyOf returns the samples expected for runs made by [awkwardRun], without
// the run_id label.
func historyOf(runs ...run) (samples []sample) {
	for _, r := range runs {
		at := commitTime(r.commit)
		add := func(name model.LabelValue, labels model.LabelSet, value float64) {
			metric := model.Metric(labels.Merge(model.LabelSet{
				model.MetricNameLabel: name, "suite": model.LabelValue(r.suite), "branch": "main",
				"machine": model.LabelValue(r.machine), "toolchain": model.LabelValue(r.toolchain),
			}))
			samples = append(samples, newSample(metric, model.Time(at.UnixMilli()), model.SampleValue(value)))
		}
		commit := model.LabelSet{"commit": model.LabelValue(cmp.Or(r.hash, commitHash(r.commit)))}
		add("bench_run_info", commit, 1)
		add("bench_run_timestamp_seconds", commit, float64(at.Unix()))

		repetitions := map[string][]float64{}
		for _, m := range r.measurements {
			repetitions[m.workload] = append(repetitions[m.workload], m.value)
		}
		for workload, values := range repetitions {
			track := model.LabelSet{"workload": model.LabelValue(workload), "phase": "total", "measure": "time"}
			add("bench_result_seconds", track.Merge(commit), values[0])
			add("bench_track_seconds", track, values[0])
			if len(values) > 1 {
				// Three evenly spaced values have their spacing as standard deviation.
				add("bench_spread_ratio", track, (values[2]-values[0])/values[0])
			}
		}
	}
	return samples
}

// awaitLedger waits until the daemon holds exactly the given runs, and returns its
// samples.
func (d *daemon) awaitLedger(t *testing.T, runs ...run) (held []sample) {
	t.Helper()
	eventually(t, "the ledger to hold what was generated", func() error {
		held = d.storedSamples(t)
		var anonymous []sample
		for _, s := range held {
			anonymous = append(anonymous, s.relabelled(model.LabelSet{"run_id": ""}))
		}
		return mismatch(historyOf(runs...), anonymous)
	})
	return held
}
