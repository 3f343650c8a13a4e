package ledger

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/parsers/result"
)

// The catalog is the part of the ledger that is held in memory. A slice or map
// that it returns is never modified afterwards, and callers must not modify it.
//
// Only the holder of store.writing changes the catalog, and so may read it without locking mu.
type catalog struct {
	mu           sync.RWMutex
	tracks       []*Track // in order of id
	lastTrack    TrackID  // the highest id since the ledger was opened
	trackIDs     map[result.Track]TrackID
	byWorkload   map[string][]*Track
	measures     map[MeasureKey]Measure
	runs         []*Run  // indexed by id-1
	steps        []*Step // indexed by id-1
	states       map[TrackID]TrackState
	lastIncident IncidentID
	movedTo      map[IncidentID]IncidentID
	alerts       map[string]Alert
	decisions    []*DecisionRecord // indexed by id-1
	mutes        []*Mute           // indexed by id-1
	posted       chan struct{}     // holds a value once a message has been added to the outbox
	head         int64             // the journal's last entry
	headMoved    chan struct{}     // closed when head moves
}

// changes is what a transaction will do to the catalog once it commits.
type changes struct {
	// If keptTracks is not nil, it replaces all tracks, and measures replaces all measures.
	keptTracks   []*Track
	tracks       []*Track
	trackIDs     map[result.Track]TrackID
	measures     map[MeasureKey]Measure
	runs         map[RunID]*Run
	steps        map[StepID]*Step
	states       map[TrackID]TrackState
	lastIncident IncidentID
	movedTo      map[IncidentID]IncidentID
	alerts       map[string]Alert // all of them, or nil for no change
	mutes        map[MuteID]*Mute
	decisions    map[DecisionID]*DecisionRecord
	posted       bool
	head         int64
}

func newChanges() changes {
	return changes{
		movedTo:   map[IncidentID]IncidentID{},
		trackIDs:  map[result.Track]TrackID{},
		measures:  map[MeasureKey]Measure{},
		runs:      map[RunID]*Run{},
		steps:     map[StepID]*Step{},
		states:    map[TrackID]TrackState{},
		mutes:     map[MuteID]*Mute{},
		decisions: map[DecisionID]*DecisionRecord{},
	}
}

func (c *catalog) load(ctx context.Context, db queryer) (err error) {
	all := newChanges()
	for _, load := range []func(context.Context, queryer) error{all.loadMeasures, all.loadTracks, all.loadRuns, all.loadSteps, all.loadStates, all.loadIncidents, all.loadAlerts, all.loadMutes, all.loadDecisions} {
		if err := load(ctx, db); err != nil {
			return err
		}
	}
	if all.head, err = first(ctx, db, oneColumn[int64], `SELECT seq FROM journal ORDER BY seq DESC LIMIT 1`); err != nil {
		return err
	}
	c.trackIDs = make(map[result.Track]TrackID, len(all.tracks))
	c.byWorkload = map[string][]*Track{}
	c.states, c.movedTo = map[TrackID]TrackState{}, map[IncidentID]IncidentID{}
	c.headMoved, c.posted = make(chan struct{}), make(chan struct{}, 1)
	c.apply(all)
	return nil
}

func (c *catalog) apply(ch changes) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ch.keptTracks != nil {
		// A map keeps the memory of deleted entries, so make new ones.
		c.tracks, c.trackIDs, c.byWorkload, c.measures = nil, map[result.Track]TrackID{}, map[string][]*Track{}, nil
	}
	for _, t := range slices.Concat(ch.keptTracks, ch.tracks) {
		c.tracks, c.lastTrack = append(c.tracks, t), max(c.lastTrack, t.ID)
		c.trackIDs[t.Track] = t.ID
		c.byWorkload[t.Workload] = append(c.byWorkload[t.Workload], t)
	}
	if len(ch.measures) > 0 {
		measures := make(map[MeasureKey]Measure, len(c.measures)+len(ch.measures))
		maps.Copy(measures, c.measures)
		maps.Copy(measures, ch.measures)
		c.measures = measures
	}
	c.runs = withChanges(c.runs, ch.runs)
	c.steps = withChanges(c.steps, ch.steps)
	c.mutes = withChanges(c.mutes, ch.mutes)
	c.decisions = withChanges(c.decisions, ch.decisions)
	for track, s := range ch.states {
		if c.states[track] = s; s == (TrackState{}) {
			delete(c.states, track)
		}
	}
	maps.Copy(c.movedTo, ch.movedTo)
	c.lastIncident = max(c.lastIncident, ch.lastIncident)
	if ch.alerts != nil {
		c.alerts = ch.alerts
	}
	if ch.posted && len(c.posted) == 0 {
		c.posted <- struct{}{}
	}
	if ch.head > c.head {
		c.head = ch.head
		close(c.headMoved)
		c.headMoved = make(chan struct{})
	}
}

// withChanges returns a copy of list, which is indexed by id-1, with the changed
// entries set. It does not modify list, which readers may still hold.
func withChanges[ID ~int64, T any](list []*T, changed map[ID]*T) []*T {
	if len(changed) == 0 {
		return list
	}
	list = slices.Clone(list)
	for id, v := range changed {
		if missing := int(id) - len(list); missing > 0 {
			list = append(list, make([]*T, missing)...)
		}
		list[id-1] = v
	}
	return list
}

// Head returns the sequence number of the journal's last entry, and a channel that
// is closed once there is a later one.
func (l Results) Head() (int64, <-chan struct{}) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.head, l.headMoved
}
