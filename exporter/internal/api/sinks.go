package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

// The routes about sinks.
const (
	SinksPath  = Prefix + "sinks"
	ResyncPath = Prefix + "resync"
	CheckPath  = ResyncPath + "/check"
	DoctorPath = Prefix + "doctor"
)

// The states of a [Sink].
const (
	// SinkEqual means that read-backs have confirmed that the sink holds exactly what
	// the ledger does.
	SinkEqual = "equal"
	// SinkSent means that the sink has accepted everything, but cannot be read back.
	SinkSent       = "sent"
	SinkBehind     = "behind"
	SinkUnverified = "unverified"
	SinkDiffers    = "differs"
	SinkFailing    = "failing"
	// SinkPaused means that the server refuses the credentials.
	SinkPaused = "paused"
)

// Sinks is the reply at [SinksPath] and [ResyncPath].
type Sinks struct {
	Sinks []Sink `json:"sinks"`
}

// A Sink is the status of one sink: how its TSDB differs from the ledger.
type Sink struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	State string `json:"state"`
	// Reason says what is wrong, and Advice what to change.
	Reason string `json:"reason,omitempty"`
	Advice string `json:"advice,omitempty"`
	// Readable reports whether the sink is read back, and Deletes whether benchtail
	// may delete from it.
	Readable bool `json:"readable"`
	Deletes  bool `json:"deletes"`

	// Journal is the number of entries in the ledger's journal. The cursors say how
	// many of them have been sent, and confirmed by read-backs.
	Journal        int64 `json:"journal"`
	SentCursor     int64 `json:"sent_cursor"`
	VerifiedCursor int64 `json:"verified_cursor"`

	PendingRuns    int `json:"pending_runs"`
	UnverifiedRuns int `json:"unverified_runs"`
	// BusyRuns counts the runs that are still being sent or checked. It leaves out
	// those that repairs have failed to fix.
	BusyRuns int `json:"busy_runs"`
	Difference
	RefusedSamples int `json:"refused_samples"`
}

// InSync reports whether the sink holds what the ledger does, as far as can be known.
func (s Sink) InSync() bool { return s.State == SinkEqual || s.State == SinkSent }

// Summary describes the sink's status in one line.
func (s Sink) Summary() string {
	var counts []string
	for _, c := range []struct {
		n          int
		noun, what string
	}{
		{s.PendingRuns, "run", "to send"}, {s.UnverifiedRuns, "run", "to confirm"},
		{s.RefusedSamples, "sample", "refused"}, {s.MissingSamples, "sample", "missing"}, {s.StaleSamples, "sample", "stale"},
	} {
		if c.n > 0 {
			counts = append(counts, display.Count(c.n, c.noun)+" "+c.what)
		}
	}
	switch summary := strings.Join(counts, ", "); {
	case s.State == SinkEqual:
		return "read back, and equal to the ledger"
	case s.State == SinkSent:
		return "all is sent; it cannot be read back"
	case s.Reason == "" || summary == "":
		return summary + s.Reason
	default:
		return summary + ": " + s.Reason
	}
}

// A Difference counts the samples that a sink lacks, and those that it should not have.
type Difference struct {
	MissingSamples int `json:"missing_samples"`
	StaleSamples   int `json:"stale_samples"`
}

// A Resync is the request at [ResyncPath].
type Resync struct {
	// Sink is a name, or empty for all.
	Sink string `json:"sink,omitempty"`
	// Wiped says that the server is empty, so everything is sent without reading it
	// first.
	Wiped bool `json:"wiped,omitempty"`
}

// A Check is the request at [CheckPath]. It asks for some runs to be compared.
type Check struct {
	Sink string `json:"sink"`
	// Done is the Done of the previous reply, or 0 in the first request.
	Done int `json:"done"`
}

// Checked is the reply to a [Check].
type Checked struct {
	// Done is how many of the ledger's Runs have been compared so far. The other
	// counts cover only the runs that this request compared.
	Done          int `json:"done"`
	Runs          int `json:"runs"`
	Samples       int `json:"samples"`
	DifferingRuns int `json:"differing_runs"`
	Difference
}

// The verdicts of a [Finding].
const (
	FindingOK = "ok"
	// FindingNote is for something that is not an error by itself, or that could not
	// be checked.
	FindingNote  = "note"
	FindingFault = "fault"
)

// Findings is the reply at [DoctorPath].
type Findings struct {
	Findings []Finding `json:"findings"`
}

// A Finding is the outcome of one of the doctor's checks.
type Finding struct {
	Subject string `json:"subject"`
	Check   string `json:"check"`
	Verdict string `json:"verdict"`
	Detail  string `json:"detail"`
	Advice  string `json:"advice,omitempty"`
}

// Sinks returns the state of each sink.
func (c Client) Sinks(ctx context.Context) ([]Sink, error) {
	var reply Sinks
	err := c.call(ctx, http.MethodGet, SinksPath, nil, &reply)
	return reply.Sinks, err
}

// Resync starts a resync, and returns the status of the sinks that it applies to.
func (c Client) Resync(ctx context.Context, r Resync) ([]Sink, error) {
	var reply Sinks
	err := c.postJSON(ctx, ResyncPath, r, &reply)
	return reply.Sinks, err
}

// Check compares the next few runs with a sink's copies.
func (c Client) Check(ctx context.Context, check Check) (reply Checked, err error) {
	err = c.postJSON(ctx, CheckPath, check, &reply)
	return reply, err
}

// Doctor asks the daemon to check its folders, its ledger and its sinks.
func (c Client) Doctor(ctx context.Context) ([]Finding, error) {
	var reply Findings
	err := c.postJSON(ctx, DoctorPath, struct{}{}, &reply)
	return reply.Findings, err
}
