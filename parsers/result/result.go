// Package result is the model that every result format is read into.
//
// A [File] holds runs, a [Run] holds samples, and a [Sample] is one value in a base
// [Unit]. The labels of a run and the [Key] of a sample together name a [Track],
// which is one line on a chart.
//
// In a File from package parsers, every number is finite, no two samples of a run
// share a key, and each measure has one unit and one direction.
package result

import (
	"strings"
	"time"
)

// A File is what one result file says.
type File struct {
	// Format is the name of the format that the file was read as.
	Format string
	// Runs are in the file's order. Most formats hold exactly one.
	Runs []Run
	// Warnings name what was left out, and what the harness itself warned of.
	Warnings []string
	// Root is the folder of the harness's whole output, if it spreads one run over
	// several folders. It is empty if that is the file's own folder.
	Root string
	// RepeatedBy names the files that, if they exist, may only repeat this one, such
	// as a summary. If they were read before this file arrived, their results should
	// be withdrawn.
	RepeatedBy []string
	// Grows reports that files of this kind are written a line at a time, so
	// that each complete line can be counted as it comes.
	Grows bool
	// Header is the text that must precede lines appended to such a file for them to
	// be parsed on their own: a table's headings, or the labels of its tracks. It
	// holds no result, and is in the file's own encoding.
	Header []byte
	// Preamble is the start of Header: the part that still applies if the appended
	// lines bring new headings.
	Preamble []byte
	// CutShort reports that the file ends too early, and that Runs has only its
	// complete rows: its harness is still running, or was killed.
	CutShort bool
	// Failed reports that the harness says that a benchmark, or all of it, failed.
	Failed bool
	// Unterminated reports that the last line has no line break. It was read, but the
	// writer may not have finished it.
	Unterminated bool
}

// A Run is the samples that a file gives for one set of labels.
// No two of them share a [Key].
type Run struct {
	Labels
	Samples []Sample
}

// Labels say where and when a run was made. What is not known is left empty.
type Labels struct {
	Suite     string `json:"suite,omitempty"`
	Branch    string `json:"branch,omitempty"`
	Commit    string `json:"commit,omitempty"`
	Toolchain string `json:"toolchain,omitempty"`
	Machine   string `json:"machine,omitempty"`
	// RunKey joins the shards of one run, and tells reruns apart.
	RunKey string `json:"run,omitempty"`
	// Tag names a release.
	Tag string `json:"tag,omitempty"`
	// URL leads to the job that made the run.
	URL string `json:"url,omitempty"`
	// Subject is the first line of the commit's message.
	Subject string `json:"subject,omitempty"`
	// Shard says which part of its run this is, as in "2/8".
	Shard string `json:"shard,omitempty"`
	// SharedHardware marks a machine that others use too, as on hosted CI.
	SharedHardware bool `json:"shared_hardware,omitempty"`
	// CommitTime places the run on the time axis.
	CommitTime time.Time `json:"time,omitzero"`
	// MergeBase is the commit of the target branch that a pull request was built on.
	MergeBase     string    `json:"merge_base,omitempty"`
	MergeBaseTime time.Time `json:"merge_base_time,omitzero"`
	// RunTime is when the harness says that it ran.
	RunTime time.Time `json:"run_time,omitzero"`
	// Details are free facts such as a driver's version, as lines of KEY=VALUE in order of key.
	Details string `json:"details,omitempty"`
	// DefaultToolchain is the toolchain if nothing else names one.
	DefaultToolchain string `json:"default_toolchain,omitempty"`
	// Warning is a reason to distrust the run that only its runner knows of.
	Warning string `json:"warning,omitempty"`
}

// DetailMap returns the details by key.
func (l Labels) DetailMap() map[string]string {
	details := map[string]string{}
	for line := range strings.SplitSeq(l.Details, "\n") {
		if key, value, ok := strings.Cut(line, "="); ok {
			details[key] = value
		}
	}
	return details
}

// Branches that benchtail gives a meaning.
const (
	// DefaultBranch is the branch of a run that names none.
	DefaultBranch = "main"
	// ReleaseBranch holds tagged builds.
	ReleaseBranch = "releases"
	// PullRequestPrefix starts the branch of a pull request, as in "pr/7815".
	PullRequestPrefix = "pr/"
)

// A Track is one line on a chart: all labels of a result but its commit.
type Track struct {
	Key
	Suite     string
	Branch    string
	Toolchain string
	Machine   string
}

// Track returns the track of the sample with key k in a run with labels l.
func (l Labels) Track(k Key) Track {
	return Track{Key: k, Suite: l.Suite, Branch: l.Branch, Toolchain: l.Toolchain, Machine: l.Machine}
}
