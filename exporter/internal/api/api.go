// Package api holds the wire types of benchtail's own HTTP API, and its client.
//
// The daemon and the commands share these types. Their routes and JSON fields stay
// valid from release to release; docs/api.md describes them.
package api

import (
	"time"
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
