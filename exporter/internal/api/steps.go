package api

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

// Steps is the reply at [StepsPath].
type Steps struct {
	// Steps are oldest first.
	Steps []Step `json:"steps"`
}

// A Track is all the labels of a result but its commit.
type Track struct {
	Suite       string `json:"suite"`
	Group       string `json:"group,omitempty"`
	Workload    string `json:"workload"`
	Phase       string `json:"phase"`
	ParentPhase string `json:"parent_phase,omitempty"`
	Measure     string `json:"measure"`
	Toolchain   string `json:"toolchain,omitempty"`
	Machine     string `json:"machine,omitempty"`
	Branch      string `json:"branch"`
}

// NewTrack returns the wire form of t.
func NewTrack(t result.Track) Track {
	return Track{
		Suite: t.Suite, Group: t.Group, Workload: t.Workload, Phase: t.Phase, ParentPhase: t.ParentPhase,
		Measure: t.Measure, Toolchain: t.Toolchain, Machine: t.Machine, Branch: t.Branch,
	}
}

// A Step is a lasting change of level in a track.
type Step struct {
	ID         string `json:"step_id"`
	IncidentID string `json:"incident_id"`
	Track
	BaseCommit string      `json:"base_commit,omitempty"`
	Commit     string      `json:"commit,omitempty"`
	Verdict    string      `json:"verdict"`
	State      string      `json:"state"`
	Unit       result.Unit `json:"unit"`
	Before     float64     `json:"before"`
	After      float64     `json:"after"`
	Time       time.Time   `json:"time"`
	Confidence float64     `json:"confidence"`
	// AdjustedChange is the relative change with the noise of the runs taken out. Only a step that
	// the rank test has found has one.
	AdjustedChange float64 `json:"adjusted_change,omitempty"`
	// Cost is its size as a fraction of its whole workload. IncidentCost sums that over the workloads
	// of the listed steps of its incident, without improvements.
	Cost         float64 `json:"cost"`
	IncidentCost float64 `json:"incident_cost"`
	// Drift reports that it built up slowly over its range.
	Drift bool `json:"drift,omitempty"`
	// Alerting reports that it is recent enough, and has enough evidence, to alert.
	Alerting bool         `json:"alerting"`
	Phases   []PhaseShare `json:"phases,omitempty"`
	// WhyNot says why it does not alert, and what it waits for.
	WhyNot string `json:"why_not,omitempty"`
	// Commits are the last commits of its range, oldest first. CommitCount counts all of them.
	Commits     []Commit `json:"commits,omitempty"`
	CommitCount int      `json:"commit_count,omitempty"`
	// Advice says what makes its cause uncertain, and which run would settle it.
	Advice    string    `json:"advice,omitempty"`
	Note      string    `json:"note,omitempty"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	// Decisions are all that have been made on it, oldest first.
	Decisions []PastDecision `json:"decisions,omitempty"`
	// ChangedDetails are the details that differ between the runs on its two sides.
	ChangedDetails []DetailChange `json:"changed_details,omitempty"`
	// Bisected reports that a bisection has narrowed its range.
	Bisected bool `json:"bisected,omitempty"`
	// RunsBaseCommit and RunsCommit are the range that its runs give, whatever a bisection has found.
	RunsBaseCommit string `json:"runs_base_commit,omitempty"`
	RunsCommit     string `json:"runs_commit,omitempty"`
	// RecoveredBy and RecoveredAt are the id and the commit of the step that undid it.
	// Undoes has the ids of those that it has undone.
	RecoveredBy string   `json:"recovered_by,omitempty"`
	RecoveredAt string   `json:"recovered_at_commit,omitempty"`
	Undoes      []string `json:"undoes,omitempty"`
}

// A DetailChange is a detail of runs that has changed. A value is left out where its run lacks the detail.
type DetailChange struct {
	Key    string `json:"key"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// A PastDecision is an entry in a step's history of decisions.
type PastDecision struct {
	State string    `json:"state"`
	Note  string    `json:"note,omitempty"`
	By    string    `json:"by,omitempty"`
	At    time.Time `json:"at"`
}

// A Bisection is the request at [BisectionsPath], whose reply is the [Steps] that it has narrowed.
type Bisection struct {
	StepIDs    []string `json:"step_ids"`
	BaseCommit string   `json:"base_commit"`
	Commit     string   `json:"commit"`
	Subject    string   `json:"subject,omitempty"`
	Author     string   `json:"author,omitempty"`
}

// A PhaseShare is the part of a step that a phase accounts for.
type PhaseShare struct {
	Phase string  `json:"phase"`
	Share float64 `json:"share"`
}

// A Commit is a commit in a step's range.
type Commit struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject,omitempty"`
	Author  string `json:"author,omitempty"`
}

// MaxDecisionBytes bounds a [Decision], whose note is stored with each step.
const MaxDecisionBytes = 16 << 10

// A Decision is the request at [DecisionsPath], whose reply is the [Steps] decided on.
type Decision struct {
	// Target is a step's id, an incident's id, BASE..COMMIT, or a commit.
	Target string `json:"target"`
	Suite  string `json:"suite,omitempty"`
	// State is acknowledged or dismissed, or open to undo either.
	State string `json:"state"`
	Note  string `json:"note,omitempty"`
	// By names who decides. The user of a request's basic authentication takes its place.
	By string `json:"by,omitempty"`
}

// Steps returns the open and suspected steps or, if all is set, steps in any
// state.
func (c Client) Steps(ctx context.Context, all bool) ([]Step, error) {
	var reply Steps
	err := c.call(ctx, http.MethodGet, StepsPath, url.Values{"all": {strconv.FormatBool(all)}}, &reply)
	return reply.Steps, err
}

// Narrow records what a bisection has found, and returns its steps.
func (c Client) Narrow(ctx context.Context, b Bisection) ([]Step, error) {
	var reply Steps
	err := c.postJSON(ctx, BisectionsPath, b, &reply)
	return reply.Steps, err
}

// Decide acknowledges, dismisses or reopens steps, and returns them.
func (c Client) Decide(ctx context.Context, d Decision) ([]Step, error) {
	var reply Steps
	err := c.postJSON(ctx, DecisionsPath, d, &reply)
	return reply.Steps, err
}
