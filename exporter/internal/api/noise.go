package api

import (
	"context"
	"maps"
	"net/http"
	"net/url"
)

const (
	// SensitivityPath answers with a [Sensitivity], for the tracks that have the labels in its parameters.
	SensitivityPath = Prefix + "sensitivity"
	// WhyPath answers with [Explanations], for the parameter target and those labels.
	WhyPath = Prefix + "why"
)

// Sensitivity ranks tracks, the least sensitive first, and says what would help them.
type Sensitivity struct {
	Tracks []TrackNoise `json:"tracks"`
	Advice []string     `json:"advice,omitempty"`
}

// A TrackNoise is how much a track varies, and how small a regression shows through that.
type TrackNoise struct {
	Track
	// Sensitivity is the smallest regression that would alert within 10 commits in about four cases
	// out of five, as a fraction. It is absent if that is not known, or none would.
	Sensitivity float64 `json:"sensitivity,omitempty"`
	Noise       float64 `json:"noise"`
	// SharedNoise and WithinRun are the parts of its variance that it shares with other workloads,
	// and that the spread of its repetitions explains.
	SharedNoise float64 `json:"shared_noise"`
	WithinRun   float64 `json:"within_run"`
	Flaky       string  `json:"flaky,omitempty"`
	Remedy      string  `json:"remedy,omitempty"`
	MuteID      string  `json:"mute_id,omitempty"`
}

// Explanations is the reply at [WhyPath]. Omitted counts the tracks past its limit.
type Explanations struct {
	Explanations []Explanation `json:"explanations"`
	Omitted      int           `json:"omitted,omitempty"`
}

// An Explanation says why a step or a track has not alerted, and what it waits for.
type Explanation struct {
	Track
	StepID string   `json:"step_id,omitempty"`
	Why    []string `json:"why"`
}

// Sensitivity ranks the tracks that have some labels.
func (c Client) Sensitivity(ctx context.Context, labels url.Values) (reply Sensitivity, err error) {
	err = c.call(ctx, http.MethodGet, SensitivityPath, labels, &reply)
	return reply, err
}

// Why explains a step, the steps of an incident, or the tracks of a workload that have some labels.
func (c Client) Why(ctx context.Context, target string, labels url.Values) (reply Explanations, err error) {
	params := url.Values{"target": {target}}
	maps.Copy(params, labels)
	err = c.call(ctx, http.MethodGet, WhyPath, params, &reply)
	return reply, err
}
