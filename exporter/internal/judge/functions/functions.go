// Package functions compares the profiles that the ledger holds, for a step or for
// the sides of a comparison. It reads one pair of sides at a time, which bounds its memory.
package functions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// maxRemembered is how many steps' comparisons are kept, at some tens of kilobytes each.
const maxRemembered = 500

// A Finder is safe for concurrent use.
type Finder struct {
	ledger ledger.Results
	limit  profiles.Limit
	turn   chan struct{}

	mu         sync.Mutex
	remembered map[ledger.StepID]*OfStep
}

// New returns a Finder for l.
func New(l ledger.Results, limits config.Limits) *Finder {
	return &Finder{ledger: l, limit: profiles.Limit{MiB: limits.ProfileMiB}, turn: make(chan struct{}, 1), remembered: map[ledger.StepID]*OfStep{}}
}

// OfStep is the comparison of the profiles on either side of a step. It must not be changed.
type OfStep struct {
	*profiles.Diff
	Base, Head []compare.Profile
	// Warnings name the profiles that were left out.
	Warnings []string

	// from has all that it was worked out from.
	from string
}

// inTurn runs work while no other profiles are being read.
func (f *Finder) inTurn(ctx context.Context, work func() error) error {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *Finder) reader(ctx context.Context) func(compare.Profile) (*profiles.Profile, error) {
	return func(p compare.Profile) (*profiles.Profile, error) {
		_, data, err := f.ledger.ProfileFile(ctx, ledger.ParseProfileID(p.ID))
		if err != nil {
			return nil, err
		} else if data == nil {
			return nil, errors.New("it has expired")
		}
		return profiles.Parse(p.Name, data, f.limit)
	}
}

// AddTo adds the functions that have changed to a report on sides of the ledger.
func (f *Finder) AddTo(ctx context.Context, r *compare.Report, sides []compare.Side) error {
	if len(sides[0].Profiles) == 0 {
		return nil
	}
	return f.inTurn(ctx, func() error { return r.AddFunctions(ctx, sides, f.reader(ctx)) })
}

// List returns the profiles of a run.
func List(ctx context.Context, l ledger.Results, run *ledger.Run) (list []compare.Profile, err error) {
	stored, err := l.Profiles(ctx, run)
	for _, p := range stored {
		list = append(list, compare.Profile{ID: p.ID.String(), Name: p.Name})
	}
	return list, err
}

// side returns the profiles of a run or, failing that, of the last rerun that has any, with that run.
func (f *Finder) side(ctx context.Context, id ledger.RunID) (*ledger.Run, []compare.Profile, error) {
	run := f.ledger.Run(id)
	if list, err := List(ctx, f.ledger, run); len(list) > 0 || err != nil || run.Commit == "" {
		return run, list, err
	}
	for _, rerun := range slices.Backward(f.ledger.Runs()) {
		if rerun.Commit == run.Commit && rerun.ID != id && rerun.Track(result.Key{}) == run.Track(result.Key{}) {
			if list, err := List(ctx, f.ledger, rerun); len(list) > 0 || err != nil {
				return rerun, list, err
			}
		}
	}
	return run, nil, nil
}

// Step returns nil unless both sides of a step have profiles, and a nil Diff unless they
// suit its measure. It reads them only if they or the step have changed since it last did.
func (f *Finder) Step(ctx context.Context, s *ledger.Step) (*OfStep, error) {
	baseRun, base, err := f.side(ctx, s.BaseRun)
	if len(base) == 0 {
		return nil, err
	}
	headRun, head, err := f.side(ctx, s.Run)
	if len(head) == 0 {
		return nil, err
	}
	found := &OfStep{Base: base, Head: head, from: fmt.Sprint(s.Track, s.Before, s.After, baseRun.Results, headRun.Results, base, head)}
	f.mu.Lock()
	known := f.remembered[s.ID]
	f.mu.Unlock()
	if known != nil && known.from == found.from {
		return known, nil
	}

	track := f.ledger.Track(s.Track)
	subject := profiles.Subject{Key: track.Key, Unit: track.Unit, Base: s.Before, Head: s.After}
	for _, run := range []*ledger.Run{baseRun, headRun} {
		if peers, err := f.workloads(ctx, run); err != nil {
			return nil, err
		} else if len(peers) > len(subject.Peers) {
			subject.Peers = peers
		}
	}
	if err := f.inTurn(ctx, func() error {
		before, baseWarnings := compare.ReadProfiles(base, f.reader(ctx))
		after, headWarnings := compare.ReadProfiles(head, f.reader(ctx))
		found.Diff, found.Warnings = profiles.Compare(before, after, subject), slices.Concat(baseWarnings, headWarnings)
		return ctx.Err()
	}); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for id := range f.remembered {
		if len(f.remembered) < maxRemembered {
			break
		}
		delete(f.remembered, id)
	}
	f.remembered[s.ID] = found
	return found, nil
}

func (f *Finder) workloads(ctx context.Context, run *ledger.Run) ([]profiles.Workload, error) {
	results, err := f.ledger.Measurements(ctx, run.ID)
	var tracks []result.Track
	for _, r := range results {
		if t := f.ledger.Track(r.Track); t != nil {
			tracks = append(tracks, t.Track)
		}
	}
	return profiles.Workloads(tracks), err
}

// Clause returns the words by which an alert names a step's top function, from their
// comma on. It returns "" if there is none or f is nil. An alert must not fail for a
// profile, and the ledger's own health check reports a read that has failed.
func (f *Finder) Clause(s *ledger.Step) string {
	if f == nil {
		return ""
	}
	found, _ := f.Step(context.Background(), s)
	if found == nil || found.Diff == nil {
		return ""
	}
	rose := s.Verdict != series.VerdictImprovement
	if found.Basis == profiles.PerOperation {
		rose = s.After > s.Before
	}
	top, ok := found.Top(rose)
	if !ok {
		return ""
	}
	text := fmt.Sprintf(", top function %.80s", profiles.ShortName(top.Name))
	if top.Caller != "" {
		text += fmt.Sprintf(" under %.80s", profiles.ShortName(top.Caller))
	}
	if found.Basis == profiles.PerOperation {
		return text + " (" + found.Change(top.Base, top.Head) + " per operation)"
	}
	return text + " (" + found.Cost(top.Base) + " → " + found.Cost(top.Head) + " of the profile)"
}
