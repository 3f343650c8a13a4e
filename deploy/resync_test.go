package deploy_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// victoriaVisibleAfter is longer than VictoriaMetrics takes to make a new series
// visible. With earlier read-backs, resync would give up on samples that are about
// to appear.
const victoriaVisibleAfter = 12 * time.Second

// yearOfHistory has a commit every five days, the last of them this week.
func yearOfHistory() (runs []run) {
	for commit := 30; commit >= 30-365; commit -= 5 {
		runs = append(runs, awkwardRun("engine", commit, len(runs)))
	}
	return runs
}

var (
	advisedFlag      = regexp.MustCompile(`(?:^|\s)(--(?:web|storage)\.[\w.-]*\w(?:=\w+)?|-(?:retentionPeriod|dedup\.\w+)=\w+)`)
	advisedRetention = regexp.MustCompile(`storage\.tsdb\.retention\.time: (\d\w+)`)
	advisedWindow    = regexp.MustCompile(`out_of_order_time_window(?:: | to |=)(\d\w+)`)
)

// follow applies the settings that the advice names, and no others, and restarts
// the server.
func (db *tsdb) follow(t *testing.T, advice string) {
	t.Helper()
	before := fmt.Sprint(db.flags, db.config)
	for _, m := range advisedFlag.FindAllStringSubmatch(advice, -1) {
		name, _, _ := strings.Cut(m[1], "=")
		if i := slices.IndexFunc(db.flags, func(flag string) bool { return strings.HasPrefix(flag, name) }); i >= 0 {
			db.flags[i] = m[1]
		} else {
			db.flags = append(db.flags, m[1])
		}
	}
	if m := advisedWindow.FindStringSubmatch(advice); m != nil {
		db.config = fmt.Sprintf("storage: {tsdb: {out_of_order_time_window: %s}}\n", m[1])
	}
	if m := advisedRetention.FindStringSubmatch(advice); m != nil && current {
		db.flags = slices.DeleteFunc(db.flags, func(flag string) bool { return strings.Contains(flag, "retention") })
		db.config = strings.Replace(db.config, "{tsdb: {", "{tsdb: {retention: {time: "+m[1]+"}, ", 1)
	}
	if fmt.Sprint(db.flags, db.config) == before {
		t.Fatalf("no new setting for %s is named in:\n%s", db.name, advice)
	}
	db.terminate(t)
	db.start(t)
}

// awaitAdvice waits until the sink's status and the log name a setting.
func (d *daemon) awaitAdvice(t *testing.T, db *tsdb, want []sample, setting string) {
	t.Helper()
	eventually(t, "a complaint that names "+setting, func() error {
		if status := d.audit(t, db, want); status.Reason == "" || !strings.Contains(status.Advice, setting) {
			return fmt.Errorf("the status is %+v", status)
		}
		if !strings.Contains(d.output(t), setting) {
			return fmt.Errorf("the log is silent on %s", setting)
		}
		return nil
	})
	if out, _ := d.command(t, "sinks"); !strings.Contains(out, setting) {
		t.Errorf("sinks does not name %s:\n%s", setting, out)
	}
}

// feedAYear starts a daemon that sends a year of history to db. It returns the
// daemon and the samples that db should end up with.
func feedAYear(t *testing.T, db *tsdb, verifyAfter time.Duration) (*daemon, []sample) {
	t.Helper()
	d, runs := plainBuild.newDaemon(t), yearOfHistory()
	d.drop(t, runs...)
	d.start(t, withSinks(t, verifyAfter, db.reachedAt(db.url))...)
	return d, d.awaitLedger(t, runs...)
}

// repairByDoctor follows the doctor's advice once, and expects a resync then to
// deliver the whole history.
func (d *daemon) repairByDoctor(t *testing.T, db *tsdb, want []sample) {
	t.Helper()
	if mismatch(want, db.storedSamples(t)) == nil {
		t.Fatalf("%s took a year of history with its default settings", db.name)
	}
	db.follow(t, d.expectExit(t, 1, "doctor"))
	d.expectExit(t, 0, "resync")
	if status := d.audit(t, db, want); status.State != "equal" {
		t.Errorf("after resync: %+v", status)
	}
}

func TestDefaultPrometheusTakesAYearOnceSetAsAdvised(t *testing.T) {
	t.Parallel()
	db := defaultTSDB(t, kindPrometheus)
	db.config = fmt.Sprintf("scrape_configs: [{job_name: self, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]\n", db.addr)
	db.start(t)
	db.awaitData(t, "up")
	d, want := feedAYear(t, db, shortVerifyAfter)

	d.awaitAdvice(t, db, want, "--web.enable-remote-write-receiver")
	db.follow(t, d.sink(t, db.kind).Advice)
	d.awaitAdvice(t, db, want, "out_of_order_time_window")
	d.repairByDoctor(t, db, want)

	// Prometheus applies its retention hours later, so only the setting can be checked.
	var status struct {
		Data struct{ StorageRetention string }
	}
	db.get(t, "/api/v1/status/runtimeinfo", &status)
	oldest := slices.MinFunc(want, func(a, b sample) int { return int(a.Time - b.Time) })
	if retention, err := model.ParseDuration(status.Data.StorageRetention); err != nil || time.Duration(retention) < time.Since(time.UnixMilli(oldest.Time)) {
		t.Errorf("the retention is %v (%v), which would not keep the history", retention, err)
	}
}

func TestDefaultVictoriaMetricsTakesAYearOnceSetAsAdvised(t *testing.T) {
	t.Parallel()
	db := defaultTSDB(t, kindVictoria)
	db.start(t)
	d, want := feedAYear(t, db, victoriaVisibleAfter)
	d.awaitAdvice(t, db, want, "-retentionPeriod")
	d.repairByDoctor(t, db, want)
}

func TestResyncFillsWipedServers(t *testing.T) {
	t.Parallel()
	servers, runs := startAllKinds(t), awkwardHistory(10)
	d := plainBuild.newDaemon(t)
	d.drop(t, runs...)
	flags := withSinks(t, victoriaVisibleAfter)
	for _, db := range servers {
		flags = append(flags, "--"+db.kind, db.reachedAt(db.url).URL)
	}
	d.start(t, flags...)
	want := d.awaitLedger(t, runs...)
	d.awaitState(t, "equal", want, servers...)
	d.expectExit(t, 0, "resync", "--check")

	for _, db := range servers {
		db.wipe(t)
	}
	d.expectExit(t, 1, "resync", "--check")
	for _, db := range servers {
		if status := d.audit(t, db, want); status.Missing != len(db.sentSubset(want)) {
			t.Errorf("got %+v, want %d missing samples", status, len(db.sentSubset(want)))
		}
		if err := mismatch(nil, db.storedSamples(t)); err != nil {
			t.Errorf("a check wrote to %s: %v", db.name, err)
		}
	}

	d.expectExit(t, 0, "resync")
	for _, db := range servers {
		if status := d.audit(t, db, want); status.State != "equal" {
			t.Errorf("after resync: %+v", status)
		}
	}
}
