package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// A TrackID numbers a track. Tracks that first appear together are neighbours.
type TrackID int64

// A Track is a line of results that the ledger has, or once had.
type Track struct {
	ID TrackID
	result.Track
	Unit result.Unit
}

// A MeasureKey names a measure within a suite.
type MeasureKey struct{ Suite, Measure string }

// A Measure is what a suite has fixed about one of its measures.
type Measure struct {
	Unit   result.Unit
	Better result.Direction
}

// A MeasureError refuses a sample that is at odds with its suite's measure.
type MeasureError struct {
	MeasureKey
	Workload     string
	Known, Given Measure
}

func (e *MeasureError) Error() string {
	known, given := "the unit "+string(e.Known.Unit), "the unit "+string(e.Given.Unit)
	if e.Known.Unit == e.Given.Unit {
		known, given = string(e.Known.Better)+" as better", string(e.Given.Better)+" as better"
	}
	return fmt.Sprintf("workload %q gives measure %q with %s, but suite %q has it with %s: use another measure name or another suite",
		e.Workload, e.Measure, given, e.Suite, known)
}

// Tracks returns all tracks, in order of id.
func (l Results) Tracks() []*Track {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.tracks)
}

// Track returns the track with the given id, which must exist.
func (l Results) Track(id TrackID) *Track { return l.Tracks()[id-1] }

// TracksOf returns the tracks of the workloads of one name, in order of id.
func (l Results) TracksOf(workload string) []*Track {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.byWorkload[workload])
}

// Measures returns the measures of all suites.
func (l Results) Measures() map[MeasureKey]Measure {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.measures
}

// MeasureOf returns the measure of a track.
func (l Results) MeasureOf(t *Track) Measure { return l.Measures()[MeasureKey{t.Suite, t.Measure}] }

func (ch *changes) loadTracks(ctx context.Context, db queryer) error {
	type row struct {
		key     MeasureKey
		measure Measure
	}
	measures, err := collect(ctx, db, func(r *row) []any {
		return []any{&r.key.Suite, &r.key.Measure, &r.measure.Unit, &r.measure.Better}
	}, `SELECT suite, measure, unit, better FROM measures`)
	if err != nil {
		return err
	}
	for _, r := range measures {
		ch.measures[r.key] = r.measure
	}
	tracks, err := collect(ctx, db, func(t *Track) []any {
		return []any{&t.ID, &t.Suite, &t.Branch, &t.Toolchain, &t.Machine, &t.Group, &t.Workload, &t.Phase, &t.ParentPhase, &t.Measure}
	}, `SELECT id, suite, branch, toolchain, machine, group_name, workload, phase, parent_phase, measure FROM tracks ORDER BY id`)
	for i := range tracks {
		t := &tracks[i]
		t.Unit = ch.measures[MeasureKey{t.Suite, t.Measure}].Unit
		ch.tracks = append(ch.tracks, t)
	}
	return err
}

// NewTracks returns how many tracks this transaction has added.
func (tx *DropTx) NewTracks() int { return len(tx.changes.tracks) }

// track returns a track, which may be new in this transaction.
func (tx *DropTx) track(id TrackID) *Track {
	if n := len(tx.catalog.tracks); int(id) > n {
		return tx.changes.tracks[int(id)-n-1]
	}
	return tx.catalog.tracks[id-1]
}

// findTrack returns the id of t, or 0.
func (tx *DropTx) findTrack(t result.Track) TrackID {
	if id, ok := tx.catalog.trackIDs[t]; ok {
		return id
	}
	return tx.changes.trackIDs[t]
}

// trackFor returns the track of a sample, adding it if it is new.
func (tx *DropTx) trackFor(labels *result.Labels, s *result.Sample) (TrackID, error) {
	if err := tx.fixMeasure(labels.Suite, s); err != nil {
		return 0, err
	}
	t := labels.Track(s.Key)
	if id := tx.findTrack(t); id != 0 {
		return id, nil
	}
	id := TrackID(len(tx.catalog.tracks) + len(tx.changes.tracks) + 1)
	tx.changes.tracks = append(tx.changes.tracks, &Track{ID: id, Track: cloneStrings(t), Unit: s.Unit})
	tx.changes.trackIDs[t] = id
	return id, tx.exec(`INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		id, t.Suite, t.Branch, t.Toolchain, t.Machine, t.Group, t.Workload, t.Phase, t.ParentPhase, t.Measure)
}

// cloneStrings keeps a long-lived track from pinning the file it was cut from.
func cloneStrings(t result.Track) result.Track {
	for _, s := range []*string{&t.Suite, &t.Branch, &t.Toolchain, &t.Machine, &t.Group, &t.Workload, &t.Phase, &t.ParentPhase, &t.Measure} {
		*s = strings.Clone(*s)
	}
	return t
}

// fixMeasure checks s against its suite's measure. The first sample fixes the
// unit, and the first that knows the better direction fixes that.
func (tx *DropTx) fixMeasure(suite string, s *result.Sample) error {
	key, given := MeasureKey{suite, s.Measure}, Measure{s.Unit, s.Better}
	known, ok := tx.changes.measures[key]
	if !ok {
		known, ok = tx.catalog.measures[key]
	}
	if ok {
		sameUnit := known.Unit == given.Unit
		if sameUnit && (given.Better == known.Better || given.Better == result.UnknownDirection) {
			return nil
		}
		if !sameUnit || known.Better != result.UnknownDirection {
			return &MeasureError{MeasureKey: key, Workload: s.Workload, Known: known, Given: given}
		}
	}
	tx.changes.measures[key] = given
	return tx.exec(`INSERT OR REPLACE INTO measures VALUES (?, ?, ?, ?)`, suite, s.Measure, string(s.Unit), string(s.Better))
}
