package ledger

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// A TrackID identifies a track. Tracks that first appear together get consecutive ids.
type TrackID int64

// A Track is the labels that a sequence of results share: all but the commit. It
// stays in the ledger even if all its results are withdrawn.
type Track struct {
	ID TrackID
	result.Track
	Unit result.Unit
}

// Tracks returns all tracks, in order of id.
func (l Results) Tracks() []*Track {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.tracks)
}

// Track returns the track with the given id, or nil if it has expired with its pull request.
func (l Results) Track(id TrackID) *Track { return trackByID(l.Tracks(), id) }

func trackByID(tracks []*Track, id TrackID) *Track {
	// Ids have no gaps until a track expires, so try the direct index first.
	if 0 < id && int(id) <= len(tracks) && tracks[id-1].ID == id {
		return tracks[id-1]
	}
	if i, found := slices.BinarySearchFunc(tracks, id, func(t *Track, id TrackID) int { return cmp.Compare(t.ID, id) }); found {
		return tracks[i]
	}
	return nil
}

// TracksOf returns the tracks with the given workload name, in any suite, in order of id.
func (l Results) TracksOf(workload string) []*Track {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.byWorkload[workload])
}

func (ch *changes) loadTracks(ctx context.Context, db queryer) error {
	tracks, err := collect(ctx, db, func(t *Track) []any {
		return []any{&t.ID, &t.Suite, &t.Branch, &t.Toolchain, &t.Machine, &t.Group, &t.Workload, &t.Phase, &t.ParentPhase, &t.Measure}
	}, `SELECT id, suite, branch, toolchain, machine, group_name, workload, phase, parent_phase, measure FROM tracks ORDER BY id`)
	for i := range tracks {
		t := &tracks[i]
		t.Unit = ch.measures[measureKeyOf(&t.Track)].Unit
		ch.tracks = append(ch.tracks, t)
	}
	return err
}

// NewTracks returns how many tracks this transaction has added.
func (tx *DropTx) NewTracks() int { return len(tx.changes.tracks) }

// track returns a track, which may be new in this transaction.
func (tx *DropTx) track(id TrackID) *Track {
	if id > tx.catalog.lastTrack {
		return tx.changes.tracks[id-tx.catalog.lastTrack-1]
	}
	return trackByID(tx.catalog.tracks, id)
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
	t := labels.Track(s.Key)
	if err := tx.checkMeasure(&t, s); err != nil {
		return 0, err
	}
	if id := tx.findTrack(t); id != 0 {
		return id, nil
	}
	id := tx.catalog.lastTrack + TrackID(len(tx.changes.tracks)+1)
	tx.changes.tracks = append(tx.changes.tracks, &Track{ID: id, Track: cloneStrings(t), Unit: s.Unit})
	tx.changes.trackIDs[t] = id
	return id, tx.exec(`INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		id, t.Suite, t.Branch, t.Toolchain, t.Machine, t.Group, t.Workload, t.Phase, t.ParentPhase, t.Measure)
}

// cloneStrings copies t's strings. They may be substrings of a whole file, which a
// long-lived track would otherwise keep in memory.
func cloneStrings(t result.Track) result.Track {
	for _, s := range []*string{&t.Suite, &t.Branch, &t.Toolchain, &t.Machine, &t.Group, &t.Workload, &t.Phase, &t.ParentPhase, &t.Measure} {
		*s = strings.Clone(*s)
	}
	return t
}

// Runner returns the labels that a track shares with its runs.
func (t *Track) Runner() result.Track {
	return result.Track{Suite: t.Suite, Branch: t.Branch, Toolchain: t.Toolchain, Machine: t.Machine}
}
