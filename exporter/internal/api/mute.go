package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/common/model"
)

// The routes of mutes.
const (
	MutesPath  = Prefix + "mutes"
	UnmutePath = Prefix + "unmute"
)

// NewMute is the request at [MutesPath], whose reply is a [Mute].
type NewMute struct {
	// Target is a workload's name, or a step's id for that step's track.
	Target string `json:"target"`
	// Labels narrow it to the tracks that have them.
	Labels map[string]string `json:"labels,omitempty"`
	Reason string            `json:"reason"`
	Until  time.Time         `json:"until,omitzero"`
}

// Unmute is the request at [UnmutePath], whose reply is the [Mute] that has ended.
type Unmute struct {
	ID string `json:"mute_id"`
}

// A Mute keeps the tracks that have its labels from alerting.
type Mute struct {
	ID        string            `json:"mute_id"`
	Labels    map[string]string `json:"labels"`
	Reason    string            `json:"reason"`
	CreatedAt time.Time         `json:"created_at"`
	Until     time.Time         `json:"until,omitzero"`
	Ended     bool              `json:"ended"`
}

// Mutes is the reply to a GET at [MutesPath]. It has ended ones too, oldest first.
type Mutes struct {
	Mutes []Mute `json:"mutes"`
}

// ParseUntil reads when a mute ends: a date, a time or a duration from now. Nothing means never.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if until, err := time.Parse(layout, text); err == nil {
			return until, nil
		}
	}
	length, err := model.ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("the end %q is no date (2027-01-31), time in RFC 3339, or duration (14d)", text)
	}
	return now.Add(time.Duration(length)), nil
}

// Mute makes a mute.
func (c Client) Mute(ctx context.Context, m NewMute) (reply Mute, err error) {
	err = c.postJSON(ctx, MutesPath, m, &reply)
	return reply, err
}

// Unmute ends a mute.
func (c Client) Unmute(ctx context.Context, id string) (reply Mute, err error) {
	err = c.postJSON(ctx, UnmutePath, Unmute{id}, &reply)
	return reply, err
}

// Mutes returns all mutes.
func (c Client) Mutes(ctx context.Context) ([]Mute, error) {
	var reply Mutes
	err := c.call(ctx, http.MethodGet, MutesPath, nil, &reply)
	return reply.Mutes, err
}
