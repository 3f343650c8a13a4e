package ledger

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/parsers/result"
)

// A MuteID identifies a mute. Ids count from 1 without gaps.
type MuteID int64

func (id MuteID) String() string { return "m" + strconv.FormatInt(int64(id), 10) }

// A Mute keeps some tracks from alerting. Their steps are still found and shown.
type Mute struct {
	ID MuteID
	// Labels has the values that a track must have, by the labels' names.
	Labels    map[string]string
	Reason    string
	CreatedAt time.Time
	// EndsAt is zero if it lasts until someone ends it.
	EndsAt time.Time
}

// InForce reports whether it has yet to end.
func (m *Mute) InForce(now time.Time) bool { return m.EndsAt.IsZero() || now.Before(m.EndsAt) }

// Covers reports whether a track has its labels.
func (m *Mute) Covers(t *result.Track) bool { return selector.Equal(m.Labels).Track(t) }

// Mutes returns all mutes, ended ones too, in order of id.
func (l Findings) Mutes() []*Mute {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.mutes
}

// MuteOf returns a mute that is in force for a track, or nil.
func (l Findings) MuteOf(t *result.Track, now time.Time) *Mute {
	mutes := l.Mutes()
	if i := slices.IndexFunc(mutes, func(m *Mute) bool { return m.InForce(now) && m.Covers(t) }); i >= 0 {
		return mutes[i]
	}
	return nil
}

func (ch *changes) loadMutes(ctx context.Context, db queryer) error {
	mutes, err := collect(ctx, db, func(m *Mute) []any {
		return []any{&m.ID, fromJSON{&m.Labels}, &m.Reason, fromMillis{&m.CreatedAt}, fromMillis{&m.EndsAt}}
	}, `SELECT id, labels, reason, created_at, ends_at FROM mutes`)
	for i := range mutes {
		ch.mutes[mutes[i].ID] = &mutes[i]
	}
	return err
}

// PutMute stores a mute, as a new one if it has no ID, and returns it as stored.
func (l AlertWriter) PutMute(ctx context.Context, now time.Time, m Mute) (*Mute, error) {
	m.CreatedAt, m.EndsAt = m.CreatedAt.UTC().Truncate(time.Millisecond), m.EndsAt.UTC().Truncate(time.Millisecond)
	return &m, l.update(ctx, now, func(tx *transaction) error {
		id, err := tx.insert(`INSERT OR REPLACE INTO mutes VALUES (nullif(?, 0), ?, ?, ?, ?)`, m.ID, toJSON{m.Labels}, m.Reason, toMillis(m.CreatedAt), toMillis(m.EndsAt))
		m.ID = MuteID(id)
		tx.changes.mutes[m.ID] = &m
		return err
	})
}
