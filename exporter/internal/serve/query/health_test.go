package query

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/prometheus/promql"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/series"
)

func TestCountersHaveRates(t *testing.T) {
	l, c, registry := ledgertest.Open(t, t.TempDir()), config.Default(), prometheus.NewRegistry()
	drops := prometheus.NewCounter(prometheus.CounterOpts{Name: series.Drops})
	registry.MustRegister(drops)
	e := New(l.Findings, history.New(l.Findings, &c, nil), c.Limits)
	e.ExposeHealth(registry)
	at := func(minutes int) time.Time { return time.Now().Add(time.Duration(minutes) * time.Minute) }
	for minute := 1; minute <= 60; minute++ {
		if minute <= 30 {
			drops.Add(120)
		}
		e.counters.record(t.Context(), at(minute))
	}
	for minute, want := range map[int]float64{20: 2, 50: 0} {
		if err := e.Query(t.Context(), Request{Expr: "round(rate(" + series.Drops + "[5m]), 0.1)", End: at(minute)}, func(a Answer) {
			if got := a.Value.(promql.Vector); len(got) != 1 || got[0].F != want {
				t.Errorf("after %d minutes: got %v, want %v", minute, got, want)
			}
		}); err != nil {
			t.Fatal(err)
		}
	}
}
