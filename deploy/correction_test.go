package deploy_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// shortVerifyAfter is a delay before read-backs that is safe if no server is
// killed.
const shortVerifyAfter = time.Second

// lookAlikes returns samples of another writer that a careless delete would
// remove: some with a run's labels plus one more, and some of a workload that
// "a|b" matches as a regular expression.
func lookAlikes(r run) (samples []sample) {
	for _, s := range historyOf(r) {
		if s.metric["workload"] == "a|b" {
			samples = append(samples, s.relabelled(model.LabelSet{"origin": "elsewhere"}), s.relabelled(model.LabelSet{"workload": "b"}))
		}
	}
	return samples
}

func withoutWorkload(r run, workload string) run {
	r.measurements = slices.DeleteFunc(slices.Clone(r.measurements), func(m measurement) bool { return m.workload == workload })
	return r
}

func awkwardHistory(commits int) (runs []run) {
	for n := range commits {
		runs = append(runs, awkwardRun("engine", n, n))
	}
	return runs
}

// awaitCorrected waits until all servers equal the ledger. It triggers
// compactions, of which Prometheus may need several for a correction, and then one
// more to check that the correction holds.
func (d *daemon) awaitCorrected(t *testing.T, want []sample, servers []*tsdb) {
	t.Helper()
	prom, compacted := servers[0], time.Time{}
	eventually(t, "the correction", func() (err error) {
		for _, db := range servers {
			status := d.audit(t, db, want)
			if status.State == "equal" {
				continue
			}
			err = fmt.Errorf("%+v", status)
			if db == prom && time.Since(compacted) > 3*shortVerifyAfter {
				prom.compact(t)
				compacted = time.Now()
			}
		}
		return err
	})
	prom.compact(t)
	d.awaitState(t, "equal", want, servers...)
}

func TestCorrectionsReachEveryServer(t *testing.T) {
	t.Parallel()
	servers, runs := startAllKinds(t), awkwardHistory(5)
	foreign := slices.Concat(lookAlikes(runs[1]), lookAlikes(runs[2]), lookAlikes(runs[3]))
	var sinks []sinkSettings
	for _, db := range servers {
		db.write(t, db.sentSubset(foreign)...)
		sink := db.reachedAt(db.url)
		sink.AllowDeletes = true
		sinks = append(sinks, sink)
	}
	d, flags := plainBuild.newDaemon(t), withSinks(t, shortVerifyAfter, sinks...)
	expect := func(runs ...run) []sample { return append(d.awaitLedger(t, runs...), foreign...) }
	d.drop(t, runs...)
	d.start(t, flags...)
	d.awaitState(t, "equal", expect(runs...), servers...)

	t.Log("Retracting a commit, and a workload of a run")
	d.expectExit(t, 0, "retract", runs[1].hash, "--reason", "The probe measured the wrong thing")
	d.expectExit(t, 0, "retract", d.runOf(t, runs[2]), "--workload", "a|b", "--reason", "So did this one")
	want := expect(runs[0], withoutWorkload(runs[2], "a|b"), runs[3], runs[4])
	d.awaitState(t, "equal", want, servers[1:]...)
	// Prometheus has accepted the delete, but does not apply it until a compaction.
	d.awaitState(t, "differs", want, servers[0])
	d.kill()
	d.start(t, flags...)
	d.awaitCorrected(t, want, servers)

	t.Log("Restoring both")
	d.expectExit(t, 0, "restore", runs[1].hash)
	d.expectExit(t, 0, "restore", d.runOf(t, runs[2]))
	d.awaitCorrected(t, expect(runs...), servers)

	t.Log("Rewriting a file with other values and one workload fewer")
	rewritten := awkwardRun("engine", 3, 99)
	rewritten.hash = runs[3].hash
	runs[3] = withoutWorkload(rewritten, `x\y`)
	d.drop(t, runs[3])
	want = expect(runs...)
	d.kill()
	d.start(t, flags...)
	d.awaitCorrected(t, want, servers)
	d.expectExit(t, 0, "resync", "--check")
}

func (d *daemon) runOf(t *testing.T, r run) (id string) {
	t.Helper()
	listed := d.runs(t)
	i := slices.IndexFunc(listed, func(l listedRun) bool { return l.Commit == r.hash })
	if i < 0 {
		t.Fatalf("no run has the commit %s", r.hash)
	}
	return listed[i].ID
}

func TestSinkThatMayNotDeleteSaysItDiffers(t *testing.T) {
	t.Parallel()
	servers, runs := startAllKinds(t), awkwardHistory(3)
	var sinks []sinkSettings
	for _, db := range servers {
		sinks = append(sinks, db.reachedAt(db.url))
	}
	d := plainBuild.newDaemon(t)
	d.drop(t, runs...)
	d.start(t, withSinks(t, shortVerifyAfter, sinks...)...)
	whole := d.awaitLedger(t, runs...)
	d.awaitState(t, "equal", whole, servers...)

	d.expectExit(t, 0, "retract", runs[1].hash, "--reason", "The machine was busy")
	left := d.awaitLedger(t, runs[0], runs[2])
	d.awaitState(t, "differs", left, servers...)
	d.expectExit(t, 1, "resync", "--check")
	for _, db := range servers {
		status, stale := d.audit(t, db, left), len(db.sentSubset(historyOf(runs[1])))
		if status.Stale != stale || !strings.Contains(status.Advice, "allow_deletes") {
			t.Errorf("got %+v, want %d stale samples and the advice to set allow_deletes", status, stale)
		}
		if err := mismatch(db.sentSubset(whole), db.storedSamples(t)); err != nil {
			t.Errorf("%s was changed: %v", db.name, err)
		}
	}

	d.expectExit(t, 0, "restore", runs[1].hash)
	d.awaitState(t, "equal", d.awaitLedger(t, runs...), servers...)
}

func TestACopyInAnotherRetentionPolicyIsNotDeleted(t *testing.T) {
	t.Parallel()
	db, runs := readyTSDB(t, kindInflux), awkwardHistory(2)
	db.start(t)
	ask := func(statement string) string {
		_, reply := db.request(t, http.MethodPost, "/query", url.Values{"db": {influxDatabase}, "q": {statement}})
		return string(reply)
	}
	sink := db.reachedAt(db.url)
	sink.AllowDeletes = true
	d := plainBuild.newDaemon(t)
	d.drop(t, runs...)
	d.start(t, withSinks(t, shortVerifyAfter, sink)...)
	d.awaitState(t, "equal", d.awaitLedger(t, runs...), db)

	ask("CREATE RETENTION POLICY archive ON " + influxDatabase + " DURATION INF REPLICATION 1")
	ask("SELECT * INTO archive.bench_run_info FROM bench_run_info GROUP BY *")
	d.expectExit(t, 0, "retract", runs[0].hash, "--reason", "The machine was busy")
	eventually(t, "the refusal", func() error {
		if status := d.sink(t, kindInflux); status.State != "differs" || !strings.Contains(status.Reason, `"archive"`) {
			return fmt.Errorf("%+v", status)
		}
		return nil
	})
	if held := ask("SELECT * FROM archive.bench_run_info"); !strings.Contains(held, runs[0].hash) {
		t.Errorf("the copy is gone: %s", held)
	}
}
