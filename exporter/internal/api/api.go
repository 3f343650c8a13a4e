// Package api holds the wire types of benchtail's own HTTP API, and its client.
//
// The daemon and the commands share these types. Their routes and JSON fields stay
// valid from release to release; docs/api.md describes them.
package api

import (
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

// The routes.
const (
	Prefix         = "/api/benchtail/v1/"
	RunsPath       = Prefix + "runs"
	StepsPath      = Prefix + "steps"
	DecisionsPath  = Prefix + "decisions"
	BisectionsPath = Prefix + "bisections"
	DropsPath      = Prefix + "drops"
)

// The parameters of an upload, besides labels.
const (
	// NameParam names the file in messages.
	NameParam = "name"
	// UploadParam is an id shared by the requests that together make one run.
	UploadParam = "upload"
	// DetailPrefix begins the name of a parameter that gives one detail, as in detail.driver=550.
	DetailPrefix = "detail."
)

// Upload is the reply at [DropsPath].
type Upload struct {
	Files []UploadedFile `json:"files"`
	// Error is the Cause of the first rejected file.
	Error string `json:"error,omitempty"`
}

// An UploadedFile says what became of one result file.
type UploadedFile struct {
	Name     string   `json:"name"`
	Outcome  string   `json:"outcome"`
	Results  int      `json:"results"`
	Warnings []string `json:"warnings,omitempty"`
	// Cause is why it was rejected.
	Cause string `json:"cause,omitempty"`
}

// An Error is the body of a reply whose status is not 200.
type Error struct {
	Error string `json:"error"`
}

// Runs is the reply at [RunsPath].
type Runs struct {
	// Runs has the newest runs, oldest first. Total counts all of them.
	Runs     []Run       `json:"runs"`
	Total    int         `json:"total"`
	Rejected []Rejection `json:"rejected"`
	// Stray has the paths of the files in the drop folder that are plainly no results.
	Stray []string `json:"stray"`
}

// A Run is a run that has results.
type Run struct {
	ID             string            `json:"run_id"`
	Suite          string            `json:"suite"`
	Branch         string            `json:"branch"`
	Commit         string            `json:"commit,omitempty"`
	Toolchain      string            `json:"toolchain,omitempty"`
	Machine        string            `json:"machine,omitempty"`
	Tag            string            `json:"tag,omitempty"`
	URL            string            `json:"url,omitempty"`
	Time           time.Time         `json:"time"`
	ArrivedAt      time.Time         `json:"arrived_at"`
	Results        int               `json:"results"`
	Retracted      int               `json:"retracted,omitempty"`
	Subject        string            `json:"subject,omitempty"`
	SharedHardware bool              `json:"shared_hardware,omitempty"`
	Details        map[string]string `json:"details,omitempty"`
	// ShardsArrived counts how many of Shards have arrived, for a run that comes in
	// numbered shards.
	ShardsArrived int      `json:"shards_arrived,omitempty"`
	Shards        int      `json:"shards,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`
}

// A Rejection is a file in the drop folder that could not be read.
type Rejection struct {
	Path string `json:"path"`
	// Cause begins with the file and the place in it where the error is.
	Cause      string    `json:"cause"`
	RejectedAt time.Time `json:"rejected_at"`
}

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
