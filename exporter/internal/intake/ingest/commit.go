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

// commit returns one report, or for an archive one for each result file, the rejected first.
func (in *Ingester) commit(ctx context.Context, v *Version, now time.Time) ([]Report, error) {
	if v.members != nil {
		return in.commitArchive(ctx, v, now)
	}
	if err := in.withdrawSummaries(ctx, v, now); err != nil {
		return nil, err
	}
	report, err := in.store(ctx, v, now)
	if err == nil && report.Err != nil {
		report.Outcome, err = in.recordWithoutDrop(ctx, v, report.Err, now)
	}
	return []Report{report}, err
}

// smallSlotTime is how long an archive of many files may keep others from a small slot.
const smallSlotTime = 2 * time.Second

// commitArchive stores each result file of an archive as a drop of its own. If
// some cannot be read, the archive is rejected but the others are still stored.
func (in *Ingester) commitArchive(ctx context.Context, v *Version, now time.Time) ([]Report, error) {
	var accepted, rejected []Report
	v.file.Sidecars = map[string]ledger.Stamp{}
	memory, began := v.files.meter, time.Now()
	for _, input := range v.members {
		if time.Since(began) > smallSlotTime {
			if err := memory.slot.enlarge(ctx); err != nil {
				return nil, err
			}
		}
		report := Report{Name: input.Name, Outcome: Unchanged}
		member, err := in.prepareIn(ctx, memory.slot, memory.bytes, input, v.upload, now)
		if err = cmp.Or(err, ctx.Err()); err == nil && member != nil {
			maps.Copy(v.file.Sidecars, member.file.Sidecars)
			report, err = in.store(ctx, member, now)
		}
		switch {
		case err != nil:
			return nil, err
		case report.Err == nil:
			accepted = append(accepted, report)
		case !IsNotResultFile(input.Name, report.Err):
			rejected = append(rejected, report)
		}
	}
	// Sidecars inside the archive change only with it, so they need no watching.
	maps.DeleteFunc(v.file.Sidecars, func(name string, _ ledger.Stamp) bool { return strings.HasPrefix(name, v.input.Name+"/") })
	var cause error
	switch {
	case len(rejected) > 1:
		cause = fmt.Errorf("%w (and %d more of its files)", rejected[0].Err, len(rejected)-1)
	case len(rejected) == 1:
		cause = rejected[0].Err
	case len(accepted) == 0:
		cause = inFile(v.input.Name, errNoResultFile)
	}
	outcome, err := in.recordWithoutDrop(ctx, v, cause, now)
	if len(rejected)+len(accepted) == 0 {
		return []Report{{Name: v.input.Name, Outcome: outcome, Err: cause}}, err
	}
	return append(rejected, accepted...), err
}

// withdrawSummaries withdraws files that came shortly before v and turn out only
// to repeat it, such as a summary that was copied ahead of its raw results.
func (in *Ingester) withdrawSummaries(ctx context.Context, v *Version, now time.Time) error {
	if v.err != nil || v.upload != "" || v.profile != nil {
		return nil //nolint:nilerr // Only a readable file replaces a summary, and an upload's files come together.
	}
	for _, name := range v.parsed.RepeatedBy {
		file, err := in.ledger.File(ctx, name)
		if err != nil {
			return err
		}
		was := file.Accepted
		if was.Drop == 0 || was.Duplicate || was.Commit != v.labels().Commit || was.Stamp != stampAt(v.input.FS, name) ||
			arrival(v.file.Stamp).Sub(arrival(was.Stamp)) > shardWindow {
			continue
		}
		summary := Input{FS: v.input.FS, Name: name, DropPath: name}
		if _, err := v.reader.parse(summary, v.reader.snapshotAlone(summary), parsers.Options{}, now); !errors.Is(err, parsers.ErrCompanion) {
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

// store puts a version's results into the ledger, or reports why it is rejected.
func (in *Ingester) store(ctx context.Context, v *Version, now time.Time) (Report, error) {
	if v.err != nil {
		return Report{Name: v.input.Name, Outcome: Rejected, Err: v.err}, nil //nolint:nilerr // The report has the file's error.
	}
	if v.profile != nil {
		return in.storeProfile(ctx, v, now)
	}
	var d decision
	u := update{placer: placer{v: v, now: now, stopped: ctx.Err, predecessors: map[*result.Run]ledger.Part{}}}
	err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) (err error) {
		if u.tx = tx; v.reader != in.Reader() {
			return errReadWhole
		}
		u.tracksBefore = len(in.ledger.Tracks())
		if d, err = u.decide(); err != nil {
			return err
		}
		if err := offerRun(tx, v.place(now), u.accepted.Drop); err != nil {
			return err
		}
		if err := in.budget.spend(tx.NewTracks(), v.reader.limits.NewTracksPerHour, now); err != nil || v.upload != "" {
			return err
		}
		file := v.file
		if file.Accepted = u.accepted; isOnward(v.parsed.badLine) {
			file.Rejection = v.parsed.badLine.Error() + " (only the lines above count)"
		} else if v.parsed.badLine != nil {
			file.Rejection = v.parsed.badLine.Error() + " (its other lines count)"
		}
		return cmp.Or(tx.Hold(u.accepted.Drop, v.holdUntil(d.outcome, tx.Journaled(), now)), tx.PutFile(v.input.Name, file))
	})
	// What the ledger refuses below a checkpoint may be only a bad line in the whole file.
	if errors.Is(err, errReadWhole) || v.from != nil && isRefusal(err) {
		if err := v.parseAgain(ctx, in.Reader(), now); err != nil {
			return Report{}, err
		}
		return in.store(ctx, v, now)
	}
	if isRefusal(err) {
		return Report{Name: v.input.Name, Outcome: Rejected, Err: inFile(v.input.Name, err)}, nil
	} else if err != nil {
		return Report{}, err
	}

	report := Report{Name: v.input.Name, Outcome: d.outcome, Warnings: v.parsed.Warnings}
	if u.repeatsJob {
		report.Warnings = append(slices.Clip(report.Warnings), MatrixWarning)
		in.log.Warn("Two files of one CI run measure the same", "file", report.Name, "advice", MatrixWarning)
	}
	for _, run := range v.parsed.Runs {
		report.Results += len(run.Samples)
	}
	if bad := v.parsed.badLine; bad != nil && !strings.HasPrefix(v.recorded.Rejection, bad.Error()) {
		in.log.Warn("Rejected a line of a growing file", "file", report.Name, "cause", bad)
	}
	if u.accepted.LabelsFrozen && !v.previous.LabelsFrozen && !v.moved {
		in.log.Info("A sidecar has changed; the file keeps its labels until it is written again", "file", report.Name)
	}
	in.log.Debug("Read a file", "file", report.Name, "format", v.parsed.Format, "outcome", d.outcome, "reason", d.reason, "warnings", report.Warnings)
	in.drops.WithLabelValues(string(d.outcome)).Inc()
	return report, nil
}

// parseAgain parses all of v's segment with r.
func (v *Version) parseAgain(ctx context.Context, r *Reader, now time.Time) error {
	memory := v.files.meter
	v.reader = r
	if v.setSegment(v.parseSegment(v.offset, len(v.content), v.header, now)); errors.Is(memory.err, errNeedsLargeSlot) {
		if memory.err = memory.slot.enlarge(ctx); memory.err == nil {
			return v.parseAgain(ctx, r, now)
		}
	}
	return ctx.Err()
}

// isRefusal reports whether a transaction failed because of the file, not the ledger.
func isRefusal(err error) bool {
	return errors.As(err, new(*ledger.MeasureError)) || errors.As(err, new(limitError))
}

// holdUntil returns how long sinks must wait for a harness that is still running,
// so that they get no median of half its repetitions. The signs are an unfinished
// report that grows, or that ends in the name of a benchmark with no result yet.
func (v *Version) holdUntil(outcome Outcome, gaveResults bool, now time.Time) time.Time {
	grows := v.parsed.Grows && (v.trimmed || outcome == Extended)
	if v.parsed.CutShort && (v.parsed.Unterminated && !gaveResults || !v.parsed.Unterminated && grows) {
		return now.Add(15 * time.Minute)
	}
	return time.Time{}
}

// recordWithoutDrop remembers a rejected or stray file, a companion or, with no cause, an archive.
func (in *Ingester) recordWithoutDrop(ctx context.Context, v *Version, cause error, now time.Time) (Outcome, error) {
	outcome := Companion
	if cause != nil && !errors.Is(cause, parsers.ErrCompanion) {
		outcome, v.file.Rejection, v.file.Stray = Rejected, cause.Error(), v.isStray(cause)
		switch {
		case v.file.Rejection == v.recorded.Rejection && v.file.Stamp == v.recorded.Stamp && v.file.Stray == v.recorded.Stray:
			return Unchanged, nil
		case v.file.Stray:
			outcome = Stray
			in.log.Debug("Passed over a file that is no result", "file", v.input.Name, "cause", v.file.Rejection)
		default:
			in.log.Warn("Rejected a file", "file", v.input.Name, "cause", v.file.Rejection)
		}
	}
	if cause != nil && outcome != Stray {
		in.drops.WithLabelValues(string(outcome)).Inc()
	}
	if v.upload != "" {
		return outcome, nil // Its sender gets the report instead.
	}
	return outcome, in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error { return tx.PutFile(v.input.Name, v.file) })
}
