package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// commit returns one report or more: for an archive, the rejections first.
func (in *Ingester) commit(ctx context.Context, v *Version, now time.Time) (reports []Report, err error) {
	switch {
	case v.members != nil:
		reports, err = in.commitMembers(ctx, v, now)
	case v.err == nil:
		if err := in.withdrawSummaries(ctx, v, now); err != nil {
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
		v.err = inFile(v.input.Name, errNoResultFile)
	}
	return append(rejected, accepted...), nil
}

// withdrawSummaries withdraws what came shortly before v and turns out only to
// repeat it, as a report does that is copied ahead of its exports.
func (in *Ingester) withdrawSummaries(ctx context.Context, v *Version, now time.Time) error {
	if v.upload != "" {
		return nil // Its files come together.
	}
	for _, name := range v.parsed.RepeatedBy {
		file, err := in.ledger.File(ctx, name)
		if err != nil {
			return err
		}
		was := file.Accepted
		if was.Drop == 0 || was.Repeat || was.Commit != v.labels().Commit || was.Stamp != stampAt(v.input.FS, name) ||
			arrival(v.file.Stamp).Sub(arrival(was.Stamp)) > shardWindow {
			continue
		}
		summary := Input{FS: v.input.FS, Name: name, DropPath: name}
		if _, err := in.parse(summary, in.snapshot(summary), false, now); !errors.Is(err, parsers.ErrCompanion) {
			continue
		}
		if err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error {
			drop, err := tx.LiveDrop(was.Drop)
			if drop == nil {
				return err
			}
			return cmp.Or(tx.Undo(drop), tx.PutFile(name, ledger.File{Stamp: file.Stamp}))
		}); err != nil {
			return err
		}
	}
	return nil
}

// accept stores a version that could be read. If the ledger will not have it, v.err is set.
func (in *Ingester) accept(ctx context.Context, v *Version, now time.Time) (Report, error) {
	var d decision
	u := update{placer: placer{reader: in.Reader, v: v, now: now, stopped: ctx.Err, predecessors: map[*result.Run]ledger.Part{}}}
	err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) (err error) {
		u.tx = tx
		if d, err = u.decide(); err != nil {
			return err
		}
		if err := in.budget.spend(tx.NewTracks(), now); err != nil || v.upload != "" {
			return err
		}
		var until time.Time
		if v.stillRunning(d.outcome, tx.Journaled()) {
			until = now.Add(busyHold)
		}
		file := v.file
		if file.Accepted = u.accepted; v.badLine != nil {
			file.Rejection = v.badLineRejection()
		}
		return cmp.Or(tx.Hold(u.accepted.Drop, until), tx.PutFile(v.input.Name, file))
	})
	if errors.As(err, new(*ledger.MeasureError)) || errors.As(err, new(limitError)) {
		v.err = inFile(v.input.Name, err)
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
	if u.accepted.Outlived && !v.previous.Outlived && !v.moved {
		in.log.Info("A sidecar has changed; the file keeps its labels until it is written again", "file", report.Name)
	}
	in.log.Debug("Read a file", "file", report.Name, "format", v.parsed.Format, "outcome", d.outcome, "reason", d.reason, "warnings", report.Warnings)
	in.drops.WithLabelValues(string(d.outcome)).Inc()
	return report, nil
}

// busyHold is how long a run is kept from sinks after its file last grew, if its
// harness is still at work: a median would be sent before its last repetition.
const busyHold = 15 * time.Minute

// stillRunning reports whether a file that its harness has not closed shows signs of
// life: it grows, or ends in the name of a benchmark whose result is to come.
func (v *Version) stillRunning(outcome Outcome, gaveResults bool) bool {
	if v.parsed.Unterminated {
		return v.parsed.CutShort && !gaveResults
	}
	return v.parsed.Grows && v.parsed.CutShort && (v.trimmed || outcome == Extended)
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

// A trackBudget counts the tracks added in the last hour. A label that changes
// on every run would otherwise fill the ledger and the TSDB unnoticed.
// It is used only within transactions, which take turns.
type trackBudget struct {
	limit int
	spent []newTracks
}

type newTracks struct {
	at     time.Time
	tracks int
}

func (b *trackBudget) spend(tracks int, now time.Time) error {
	if tracks == 0 {
		return nil
	}
	b.spent = slices.DeleteFunc(b.spent, func(s newTracks) bool { return now.Sub(s.at) >= time.Hour })
	total := tracks
	for _, s := range b.spent {
		total += s.tracks
	}
	if total > b.limit {
		return limitError{fmt.Errorf("it would make more than %d new tracks in an hour (limits.new_tracks_per_hour): does a workload, machine or toolchain get a new name on each run?", b.limit)}
	}
	b.spent = append(b.spent, newTracks{now, tracks})
	return nil
}
