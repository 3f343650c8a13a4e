package deploy_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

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
	d.start(t, withSinks(t, soon, sink)...)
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
