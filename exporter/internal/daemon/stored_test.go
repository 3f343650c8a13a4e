package daemon

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/series"
)

// testdata/ledgers has a ledger of each released schema, by its version. None is ever written again.
const storedLedgers = "../../../testdata/ledgers"

var storeLedger = flag.String("store-ledger", "", "write a ledger of the present schema under this `version`")

const storedRuns, storedStepAt, storedNote = 20, 10, "The price of a check"

var storedStart = time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)

func storedValue(run int) float64 { return float64(1000 + run%3 + 500*(run/storedStepAt)) }

func storedFile(run int) []byte {
	const line = "BenchmarkA 1 %v B/op\n"
	return fmt.Appendf(nil, "commit: c%d\ncommit_time: %s\n"+strings.Repeat(line, 3),
		run, storedStart.AddDate(0, 0, run).Format(time.RFC3339), storedValue(run)-1, storedValue(run), storedValue(run)+1)
}

// storedRows is how many rows the grown table has, each written under a sidecar of its own.
const storedRows = 2

// growTable gives a table that many rows, the last of a new commit, and waits for that row.
func growTable(t *testing.T, client api.Client, drops string, rows int) {
	dir := filepath.Join(drops, "grown")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "benchtail.json"), fmt.Appendf(nil, `{"suite": "grown", "commit": "g%d", "time": %q}`,
		rows, storedStart.AddDate(0, 0, rows).Format(time.RFC3339)), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "table.csv"), []byte("name,rss\n,KiB\n"+strings.Repeat("w,4\n", rows)), 0o600))
	await(t, client, fmt.Sprintf(`last_over_time(bench_result_bytes{commit="g%d"}[100y]) == 4096`, rows))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeStoredLedger uses files, an upload, sidecars, a grown file, repetitions, a decision, a retraction and a sink.
func writeStoredLedger(t *testing.T, version string) {
	drops, data := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(drops, "benchtail.json"), []byte(`{"suite": "s", "machine": "m"}`), 0o600))
	for run := range storedRuns - 1 {
		must(t, os.WriteFile(filepath.Join(drops, fmt.Sprintf("%02d.txt", run)), storedFile(run), 0o600))
	}
	client, stop := start(t, drops, data, func(o *Options) {
		o.Config.Sinks, o.Config.Sending.QuietPeriod.Duration = []config.Sink{{Kind: config.RemoteWrite, URL: acceptingServer(t)}}, time.Millisecond
	})
	_, err := client.Upload(t.Context(), url.Values{"suite": {"s"}, "machine": {"m"}}, storedFile(storedRuns-1))
	must(t, err)
	await(t, client, series.StepInfo+`{state="open"}`)
	for rows := 1; rows <= storedRows; rows++ {
		growTable(t, client, drops, rows)
	}
	await(t, client, series.SinkDiffers+" == 0")
	_, err = client.Decide(t.Context(), api.Decision{Target: "s1", State: series.StateAcknowledged, Note: storedNote})
	must(t, err)
	_, err = client.Retract(t.Context(), api.Retract{Target: "r3", Reason: storedNote})
	must(t, err)
	stop()
	packLedger(t, data, version)
}

func unpackLedger(t *testing.T, name, data string) {
	packed, err := os.ReadFile(filepath.Join(storedLedgers, name+".db.gz"))
	must(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	plain, err := io.ReadAll(unpacker)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(data, "ledger.db"), plain, 0o600))
}

func packLedger(t *testing.T, data, name string) {
	plain, err := os.ReadFile(filepath.Join(data, "ledger.db"))
	must(t, err)
	out, err := os.OpenFile(filepath.Join(storedLedgers, name+".db.gz"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	must(t, err)
	defer out.Close()
	packer := gzip.NewWriter(out)
	_, err = packer.Write(plain)
	must(t, err)
	must(t, packer.Close())
}

func TestEveryStoredLedgerOpensWhole(t *testing.T) {
	if *storeLedger != "" {
		writeStoredLedger(t, *storeLedger)
	}
	migrations, _ := filepath.Glob("../ledger/migrations/*.sql")
	if len(migrations) == 0 {
		t.Fatal("there are no migrations")
	}
	for version := 1; version <= len(migrations); version++ {
		if _, err := os.Stat(filepath.Join(storedLedgers, fmt.Sprint(version, ".db.gz"))); err != nil {
			t.Fatalf("%v: write it with go test ./exporter/internal/daemon -run Stored -store-ledger %d", err, version)
		}
		for name, check := range map[string]func(*testing.T, string){"schema": checkSchema, "content": checkStoredLedger} {
			data := t.TempDir()
			unpackLedger(t, fmt.Sprint(version), data)
			t.Run(fmt.Sprint(version, "/", name), func(t *testing.T) { check(t, data) })
		}
	}
}

// checkSchema fails if a migration was edited after a ledger had been through it.
func checkSchema(t *testing.T, data string) {
	schema := func(dir string) (text string) {
		must(t, ledgertest.Open(t, dir).Close())
		db, err := sql.Open("sqlite", filepath.Join(dir, "ledger.db"))
		must(t, err)
		defer db.Close()
		must(t, db.QueryRow(`SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema`).Scan(&text))
		return text
	}
	if diff := cmp.Diff(schema(data), schema(t.TempDir())); diff != "" {
		t.Errorf("add a migration, and leave the others as they are (-stored +new):\n%s", diff)
	}
}

func checkStoredLedger(t *testing.T, data string) {
	client, _ := start(t, t.TempDir(), data, func(o *Options) {
		o.Config.Sinks = []config.Sink{{Kind: config.RemoteWrite, URL: acceptingServer(t)}}
	})
	restored, err := client.Restore(t.Context(), api.Restore{Target: "x1"})
	if err != nil || restored.Retractions[0].Reason != storedNote {
		t.Errorf("restoring gave %+v and the error %v", restored, err)
	}
	steps, err := client.Steps(t.Context(), true)
	if err != nil || len(steps) != 1 || steps[0].ID != "s1" || steps[0].State != series.StateAcknowledged || steps[0].Note != storedNote ||
		len(steps[0].Decisions) != 1 || steps[0].Decisions[0].Note != storedNote {
		t.Errorf("got the steps %+v and the error %v", steps, err)
	}
	for run := range storedRuns {
		at := model.TimeFromUnix(storedStart.AddDate(0, 0, run).Unix())
		await(t, client, fmt.Sprintf(`last_over_time(bench_result_bytes{suite="s", machine="m", commit="c%d"}[1ms] @ %v) == %v`+
			` and on () last_over_time(bench_spread_ratio[1ms] @ %[2]v) > 0`, run, at, storedValue(run)))
	}
	read := 0
	for page := (api.Reparsed{}); read == 0 || page.Next != 0; read += page.Read {
		if page, err = client.Reparse(t.Context(), api.Reparse{DryRun: true, After: page.Next}); err != nil || page.Read == 0 || len(page.Drops) > 0 {
			t.Fatalf("reading the stored files again gave %+v and the error %v", page, err)
		}
	}
	if read != storedRuns+storedRows {
		t.Errorf("%d drops are stored, want %d", read, storedRuns+storedRows)
	}
	await(t, client, `count(last_over_time(bench_result_bytes{suite="grown"}[100y]) == 4096) == `+fmt.Sprint(storedRows))
	await(t, client, series.SinkPending)

	// What tells a duplicate is stored too, and is worked out from the labels.
	again, err := client.Upload(t.Context(), url.Values{"suite": {"s"}, "machine": {"m"}}, storedFile(storedRuns-1))
	if err != nil || again[0].Outcome != string(ingest.Duplicate) {
		t.Errorf("a stored file, sent again, gave %+v and the error %v", again, err)
	}
}

func acceptingServer(t *testing.T) (u config.URL) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	must(t, u.UnmarshalText([]byte(server.URL)))
	return u
}
