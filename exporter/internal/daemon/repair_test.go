package daemon

import (
	"database/sql"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// wipeFirstPages returns a data folder in which the first page of some tables or indexes is zeros.
func wipeFirstPages(t *testing.T, names ...string) (data string) {
	data = t.TempDir()
	unpackLedger(t, "4", data)
	must(t, ledgertest.Open(t, data).Close())
	path := filepath.Join(data, "ledger.db")
	file, err := os.ReadFile(path)
	must(t, err)
	db, err := sql.Open("sqlite", path)
	must(t, err)
	for _, name := range names {
		var start, size int
		must(t, db.QueryRow(`SELECT (rootpage - 1) * page_size, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?`, name).Scan(&start, &size))
		clear(file[start : start+size])
	}
	must(t, db.Close())
	must(t, os.WriteFile(path, file, 0o600))
	return data
}

func repairLedger(t *testing.T, data string) (ledger.Repaired, error) {
	reader, err := ingest.NewReader(config.Default(), "")
	must(t, err)
	return ledger.Repair(t.Context(), data, time.Now(), func(drops ledger.Drops) (err error) {
		ingester := ingest.New(reader, drops, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
		for read := (ingest.Reparsed{}); ; {
			if read, err = ingester.ReparseNext(t.Context(), read.Drop, "", false, time.Now()); err != nil || read.Drop == 0 {
				return err
			}
		}
	})
}

func TestAStoredLedgerIsWholeAfterItsRepair(t *testing.T) {
	for _, wiped := range []string{"runs_by_commit", "chunks", "journal", "journal chunks"} {
		t.Run(wiped, func(t *testing.T) {
			data := wipeFirstPages(t, strings.Fields(wiped)...)
			repaired, err := repairLedger(t, data)
			if _, keptErr := os.Stat(repaired.Kept); err != nil || keptErr != nil || repaired.Reparsed != strings.Contains(wiped, "journal") {
				t.Fatalf("got %+v and the errors %v and %v", repaired, err, keptErr)
			}
			checkStoredLedger(t, data)
		})
	}
}

func TestResultsOutliveTheirStoredFiles(t *testing.T) {
	data := wipeFirstPages(t, "contents")
	if repaired, err := repairLedger(t, data); err != nil || repaired.LostDrops != storedRuns+storedRows {
		t.Fatalf("got %+v and the error %v", repaired, err)
	}
	client, _ := start(t, t.TempDir(), data, func(*Options) {})
	await(t, client, `last_over_time(bench_result_bytes{commit="c0"}[100y]) == 1000`)
}

func TestRepairSaysWhenOnlyABackupHelpsAStoredLedger(t *testing.T) {
	for _, wiped := range []string{"runs", "journal contents"} {
		data := wipeFirstPages(t, strings.Fields(wiped)...)
		if _, err := repairLedger(t, data); !errors.Is(err, ledger.ErrDamaged) || !strings.Contains(err.Error(), "only a backup helps") {
			t.Errorf("%s: got %v", wiped, err)
		}
		if left, _ := filepath.Glob(filepath.Join(data, "ledger.db.*")); len(left) > 0 {
			t.Errorf("%s: the repair left %v", wiped, left)
		}
	}
}

func TestAnUploadIsNotStoredInADeletedLedger(t *testing.T) {
	data := t.TempDir()
	client, _ := start(t, t.TempDir(), data, func(*Options) {})
	must(t, os.RemoveAll(data))
	if _, err := client.Upload(t.Context(), url.Values{"suite": {"s"}}, storedFile(0)); err == nil || !strings.Contains(err.Error(), "benchtail backup") {
		t.Errorf("got %v, want a refusal with advice", err)
	}
}
