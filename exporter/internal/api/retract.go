package api

import (
	"context"
	"net/http"
	"time"
)

// The routes of retractions.
const (
	RetractionsPath  = Prefix + "retractions"
	RestorationsPath = Prefix + "restorations"
)

// Retract is the request at [RetractionsPath].
type Retract struct {
	// Target is a run's id or a commit.
	Target    string   `json:"target"`
	Suite     string   `json:"suite,omitempty"`
	Workloads []string `json:"workloads,omitempty"`
	Measures  []string `json:"measures,omitempty"`
	Reason    string   `json:"reason"`
}

// Restore is the request at [RestorationsPath].
type Restore struct {
	// Target is a retraction's id, a run's id or a commit.
	Target string `json:"target"`
	Suite  string `json:"suite,omitempty"`
}

// A Retraction excludes results from queries and detection until it is undone.
type Retraction struct {
	ID        string    `json:"retraction_id"`
	Suite     string    `json:"suite"`
	Commit    string    `json:"commit,omitempty"`
	Runs      []string  `json:"run_ids"`
	Workloads []string  `json:"workloads,omitempty"`
	Measures  []string  `json:"measures,omitempty"`
	Reason    string    `json:"reason"`
	At        time.Time `json:"retracted_at"`
}

// Retractions is the reply to a GET at [RetractionsPath].
type Retractions struct {
	Retractions []Retraction `json:"retractions"`
}

// A Correction is the reply to [Retract] and to [Restore].
type Correction struct {
	// Retractions are those that the request made or undid.
	Retractions []Retraction   `json:"retractions"`
	Runs        []CorrectedRun `json:"runs"`
}

// A CorrectedRun is a run after a [Correction].
type CorrectedRun struct {
	Run
	// Changed counts the run's results that were retracted or restored.
	Changed int `json:"changed"`
}

// Retract retracts the results that r selects.
func (c Client) Retract(ctx context.Context, r Retract) (reply Correction, err error) {
	err = c.postJSON(ctx, RetractionsPath, r, &reply)
	return reply, err
}

// Restore undoes the retractions that r selects.
func (c Client) Restore(ctx context.Context, r Restore) (reply Correction, err error) {
	err = c.postJSON(ctx, RestorationsPath, r, &reply)
	return reply, err
}

// Retractions returns the retractions in force, oldest first.
func (c Client) Retractions(ctx context.Context) ([]Retraction, error) {
	var reply Retractions
	err := c.call(ctx, http.MethodGet, RetractionsPath, nil, &reply)
	return reply.Retractions, err
}
