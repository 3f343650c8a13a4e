// Package ingest turns files and uploads into results in the ledger.
//
// [Ingester.Prepare] reads, parses and compresses a file, and may run for many
// files at once. [Ingester.Commit] then decides what the new version is to the
// ones before it, in one transaction.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// An Outcome is what became of a version of a file.
type Outcome string

// The outcomes.
const (
	Added      Outcome = "added"
	Extended   Outcome = "extended"
	Replaced   Outcome = "replaced"
	Relabelled Outcome = "relabelled"
	Duplicate  Outcome = "duplicate"
	Rejected   Outcome = "rejected"
	// Companion is a file that only describes others, such as a sidecar.
	Companion Outcome = "companion"
	// Unchanged is a file whose results are in the ledger already.
	Unchanged Outcome = "unchanged"
)

// An Ingester puts files into a ledger.
type Ingester struct {
	*Reader
	ledger ledger.Drops
	log    *slog.Logger
	drops  *prometheus.CounterVec
	budget trackBudget
}

// New returns an Ingester that counts its work in reg.
func New(reader *Reader, l ledger.Drops, log *slog.Logger, reg prometheus.Registerer) *Ingester {
	in := &Ingester{Reader: reader, ledger: l, log: log, budget: trackBudget{limit: reader.limits.NewTracksPerHour}, drops: prometheus.NewCounterVec(
		prometheus.CounterOpts{Name: series.Drops, Help: series.Help(series.Drops)}, []string{series.Outcome})}
	for _, outcome := range []Outcome{Added, Extended, Replaced, Relabelled, Duplicate, Rejected, Companion, Unchanged} {
		in.drops.WithLabelValues(string(outcome))
	}
	reg.MustRegister(in.drops)
	return in
}

// A Report says what became of one result file.
type Report struct {
	Name    string
	Outcome Outcome
	// Fault is why it was rejected.
	Fault    error
	Results  int
	Warnings []string
}

// Commit records a version. A fault in the file is the outcome [Rejected]; an
// error means that the ledger could not be written.
func (in *Ingester) Commit(ctx context.Context, v *Version, now time.Time) (Outcome, error) {
	reports, err := in.commit(ctx, v, now)
	if err != nil {
		return "", fmt.Errorf("store %s in the ledger: %w", v.input.Name, err)
	}
	return reports[0].Outcome, nil
}

// Upload stores a file that has come over HTTP. Uploads with one id make one run.
func (in *Ingester) Upload(ctx context.Context, input Input, id string, now time.Time) ([]Report, error) {
	v, err := in.prepare(ctx, input, id, now)
	if err != nil {
		return nil, err
	}
	return in.commit(ctx, v, now)
}

// commit returns one report or more: for an archive, the rejections first.
func (in *Ingester) commit(ctx context.Context, v *Version, now time.Time) (reports []Report, err error) {
	switch {
	case v.members != nil:
		reports, err = in.commitMembers(ctx, v, now)
	case v.err == nil:
		if err := in.takeBackSummaries(ctx, v, now); err != nil {
			return nil, err
		}
		var report Report
		if report, err = in.accept(ctx, v, now); v.err == nil {
			return []Report{report}, err
		}
	}
	if err != nil {
		return nil, err
	}
	outcome, err := in.record(ctx, v, now)
	if len(reports) == 0 {
		reports = []Report{{Name: v.input.Name, Outcome: outcome, Fault: v.err}}
	}
	return reports, err
}

// commitMembers stores each result file of an archive as a drop of its own. If
// some cannot be read, v.err is set, and the others are stored all the same.
func (in *Ingester) commitMembers(ctx context.Context, v *Version, now time.Time) ([]Report, error) {
	var accepted, rejected []Report
	v.file.Sidecars = map[string]ledger.Stamp{}
	for _, input := range v.members {
		m, err := in.prepare(ctx, input, v.upload, now)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		report := Report{Name: input.Name, Outcome: Unchanged}
		if m != nil {
			maps.Copy(v.file.Sidecars, m.file.Sidecars)
			if m.err == nil {
				if report, err = in.accept(ctx, m, now); err != nil {
					return nil, err
				}
			}
		}
		switch {
		case m == nil || m.err == nil:
			accepted = append(accepted, report)
		case !Bystander(input.Name, m.err):
			rejected = append(rejected, Report{Name: input.Name, Outcome: Rejected, Fault: m.err})
		}
	}
	maps.DeleteFunc(v.file.Sidecars, func(name string, _ ledger.Stamp) bool { return strings.HasPrefix(name, v.input.Name+"/") })
	switch {
	case len(rejected) > 1:
		v.err = fmt.Errorf("%w (and %d more of its files)", rejected[0].Fault, len(rejected)-1)
	case len(rejected) == 1:
		v.err = rejected[0].Fault
	case len(accepted) == 0:
		v.err = blame(v.input.Name, errNoResultFile)
	}
	return append(rejected, accepted...), nil
}

// busyHold is how long a run is kept from sinks after its file last grew, if its
// harness is still at work: a median would be sent before its last repetition.
const busyHold = 15 * time.Minute

// atWork reports whether a file that its harness has not closed shows signs of
// life: it grows, or ends in the name of a benchmark whose result is to come.
func (v *Version) atWork(outcome Outcome, gaveResults bool) bool {
	if v.parsed.Unterminated {
		return v.parsed.CutShort && !gaveResults
	}
	return v.parsed.Grows && v.parsed.CutShort && (v.cutBack || outcome == Extended)
}

// accept stores a version that could be read. If the ledger will not have it, v.err is set.
func (in *Ingester) accept(ctx context.Context, v *Version, now time.Time) (Report, error) {
	var d decision
	err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) (err error) {
		if d, err = decide(&placer{tx: tx, reader: in.Reader, v: v, now: now, stopped: ctx.Err, forerunners: map[*result.Run]ledger.Part{}}); err != nil {
			return err
		}
		if err := in.budget.spend(tx.NewTracks(), now); err != nil || v.upload != "" {
			return err
		}
		var until time.Time
		if v.atWork(d.outcome, tx.Journaled()) {
			until = now.Add(busyHold)
		}
		file := v.file
		if file.Accepted = d.accepted; v.badLine != nil {
			file.Rejection = v.badLineRejection()
		}
		return cmp.Or(tx.Hold(d.accepted.Drop, until), tx.PutFile(v.input.Name, file))
	})
	if errors.As(err, new(*ledger.MeasureError)) || errors.As(err, new(limitError)) {
		v.err = blame(v.input.Name, err)
		return Report{}, nil
	} else if err != nil {
		return Report{}, err
	}

	report := Report{Name: v.input.Name, Outcome: d.outcome, Warnings: v.parsed.Warnings}
	for _, run := range v.parsed.Runs {
		report.Results += len(run.Samples)
	}
	if v.badLine != nil && !strings.HasPrefix(v.recorded.Rejection, v.badLine.Error()) {
		in.log.Warn("Rejected a line of a growing file", "file", report.Name, "cause", v.badLine)
	}
	if d.accepted.Outlived && !v.before.Outlived && !v.moved {
		in.log.Info("A sidecar has changed; the file keeps its labels until it is written again", "file", report.Name)
	}
	in.log.Debug("Read a file", "file", report.Name, "format", v.parsed.Format, "outcome", d.outcome, "warnings", report.Warnings)
	in.drops.WithLabelValues(string(d.outcome)).Inc()
	return report, nil
}

// record notes a version that is no drop itself: an archive, a companion, or one that is rejected.
func (in *Ingester) record(ctx context.Context, v *Version, now time.Time) (Outcome, error) {
	outcome := Companion
	if v.err != nil && !errors.Is(v.err, parsers.ErrCompanion) {
		outcome, v.file.Rejection = Rejected, v.err.Error()
		if v.file.Rejection == v.recorded.Rejection && v.file.Stamp == v.recorded.Stamp {
			return Unchanged, nil
		}
		in.log.Warn("Rejected a file", "file", v.input.Name, "cause", v.file.Rejection)
	}
	if v.err != nil {
		in.drops.WithLabelValues(string(outcome)).Inc()
	}
	if v.upload != "" {
		return outcome, nil // Its sender is told.
	}
	return outcome, in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error { return tx.PutFile(v.input.Name, v.file) })
}

// Recheck forgets the rejections of files that are no longer there, and returns
// the other rejected files. Results stay in the ledger when their file goes.
func (in *Ingester) Recheck(ctx context.Context, exists func(name string) bool, now time.Time) ([]string, error) {
	rejections, err := in.ledger.Rejections(ctx)
	if err != nil {
		return nil, err
	}
	var remaining []string
	for _, r := range rejections {
		if exists(r.Path) {
			remaining = append(remaining, r.Path)
			continue
		}
		file, err := in.ledger.File(ctx, r.Path)
		if err != nil {
			return nil, err
		}
		if err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error {
			return tx.PutFile(r.Path, ledger.File{Accepted: file.Accepted})
		}); err != nil {
			return nil, err
		}
	}
	return remaining, nil
}
