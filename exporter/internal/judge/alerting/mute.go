package alerting

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A MuteError says why a mute cannot be made or ended as asked.
type MuteError struct{ error }

// MuteLabels returns the labels that mute a track on all branches, toolchains and machines.
func MuteLabels(t *result.Track) map[string]string {
	return withLabels(nil, series.Suite, t.Suite, series.Group, t.Group, series.Workload, t.Workload, series.Phase, t.Phase, series.Measure, t.Measure)
}

// Mute stores a new mute. It takes effect at the next [Alerter.Update].
func (al *Alerter) Mute(ctx context.Context, m ledger.Mute) (*ledger.Mute, error) {
	for name := range m.Labels {
		if _, ok := selector.TrackLabel(&result.Track{}, name); !ok {
			return nil, MuteError{fmt.Errorf("%q is not a label of a track", name)}
		}
	}
	switch m.Reason = strings.TrimSpace(m.Reason); {
	case m.Labels[series.Workload] == "":
		return nil, MuteError{errors.New("a mute needs a workload")}
	case m.Reason == "":
		return nil, MuteError{errors.New("a mute needs a reason")}
	case !m.InForce(m.CreatedAt):
		return nil, MuteError{errors.New("the mute would end in the past")}
	case m.EndsAt.After(m.CreatedAt.AddDate(100, 0, 0)):
		return nil, MuteError{errors.New("the mute would last over a hundred years: give it no end")}
	case m.Labels[series.Machine] != "" && slices.ContainsFunc(al.ledger.TracksOf(m.Labels[series.Workload]), func(t *ledger.Track) bool {
		return m.Covers(&t.Track) && al.history.View().EnvironmentOf(t).IsPool()
	}):
		return nil, MuteError{errors.New("that machine is in a pool, whose steps belong to all its machines: leave the machine out")}
	case !slices.ContainsFunc(al.ledger.TracksOf(m.Labels[series.Workload]), func(t *ledger.Track) bool { return m.Covers(&t.Track) }):
		return nil, MuteError{fmt.Errorf("no track of a workload %q has those labels: see benchtail sensitivity", m.Labels[series.Workload])}
	}
	return al.ledger.PutMute(ctx, m.CreatedAt, m)
}

// Unmute ends the mute with an id such as m3. It takes effect at the next [Alerter.Update].
func (al *Alerter) Unmute(ctx context.Context, id string, now time.Time) (*ledger.Mute, error) {
	for _, m := range al.ledger.Mutes() {
		if m.ID.String() == id && m.InForce(now) {
			ended := *m
			ended.EndsAt = now
			return al.ledger.PutMute(ctx, now, ended)
		}
	}
	return nil, MuteError{fmt.Errorf("%q is no mute that is in force: see benchtail mutes", id)}
}

// Pages reports whether a step is part of an alert that notifies someone.
func (al *Alerter) Pages(s *ledger.Step, now time.Time) bool {
	return s.Pages() && !al.muted(s.Track, now)
}

func (al *Alerter) muted(track ledger.TrackID, now time.Time) bool {
	return al.ledger.MuteOf(&al.ledger.Track(track).Track, now) != nil
}
