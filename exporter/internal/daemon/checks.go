package daemon

import (
	"errors"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/intake/tail"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
)

// The doctor looks into these checks more deeply than the others can.
const (
	checkReadable  = "readable"
	checkWritable  = "writable"
	checkIntegrity = "integrity"
	checkDelivery  = "delivery"
)

// ledgerProblem returns a check for some kinds of the ledger's problems.
func ledgerProblem(l *ledger.Ledger, kinds ...error) func() error {
	return func() error {
		if err := l.Problem(); slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) {
			return err
		}
		return nil
	}
}

// healthChecks lists the checks in the order in which a result passes through their subjects.
func healthChecks(tailer *tail.Tailer, l *ledger.Ledger, judge *triage.Triage, reloads *reloader, alerts []health.Check, sinks []*sink.Sink) []health.Check {
	checks := []health.Check{{
		Subject: "drop folder", Name: checkReadable, Problem: tailer.Problem,
		OK: "all of it was read", Advice: "see that --drops exists, and let the daemon's user read all of it",
	}, {
		Subject: "data folder", Name: checkWritable, Problem: ledgerProblem(l, ledger.ErrFull),
		OK: "there was room for the last change", Advice: "make room in --data, and let the daemon's user write there",
	}, {
		Subject: "ledger", Name: "files", Problem: ledgerProblem(l, ledger.ErrGone),
		OK: "they are in place", Advice: "nothing is stored until the daemon is restarted: see docs/data.md first",
	}, {
		Subject: "ledger", Name: checkIntegrity, Problem: ledgerProblem(l, ledger.ErrDamaged),
		OK: "no damage has been met", Advice: `stop the daemon, and run "benchtail repair"`,
	}, {
		Subject: "detector", Name: "judging", Problem: judge.Problem,
		OK: "every suite is judged", Advice: "see the daemon's log; to get past a result that causes it, retract that or set ignore for it",
	}, {
		Subject: "configuration", Name: "reload", Problem: reloads.problem,
		OK: "no reload has failed", Advice: `correct the file, try it with "benchtail check-config", and send SIGHUP again; the old settings are in force`,
	}}
	checks = append(checks, alerts...)
	for _, s := range sinks {
		checks = append(checks, health.Check{
			Subject: "sink " + s.Name(), Name: checkDelivery, Problem: s.Problem,
			OK: "it answers", Advice: `check the sink's URL, and that the server runs; "benchtail doctor" looks at its settings`,
		})
	}
	return checks
}
