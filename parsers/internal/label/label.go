// Package label finds a run's labels among the free-form keys of a file. All formats
// use it, so a key means the same in each.
package label

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

const (
	suite = iota
	branch
	commit
	toolchain
	machine
	run
	tag
	url
	commitTime
	count
)

// spellings lists the keys of each label. An earlier one wins over a later.
var spellings = [count][]string{
	suite:      {"suite"},
	branch:     {"branch", "git_branch"},
	commit:     {"commit", "commit_hash", "commit_sha", "commit_id", "git_commit", "git_sha", "git_hash", "git_revision"},
	toolchain:  {"toolchain", "compiler", "go_version", "goversion"},
	machine:    {"machine"},
	run:        {"run"},
	tag:        {"tag", "git_tag"},
	url:        {"url"},
	commitTime: {"commit_time"},
}

var trackLabels = []int{suite, branch, toolchain, machine}

type key struct{ label, rank int }

var keys = func() map[string]key {
	keys := map[string]key{}
	for label, names := range spellings {
		for rank, name := range names {
			keys[name] = key{label, rank}
		}
	}
	return keys
}()

func lookup(name string) (key, bool) {
	k, ok := keys[strings.ReplaceAll(strings.ToLower(name), "-", "_")]
	return k, ok
}

// IsKey reports whether name sets a label. Letter case does not matter, nor
// whether words are joined by "-" or "_".
func IsKey(name string) bool {
	_, ok := lookup(name)
	return ok
}

// SameKey reports whether both names set one label.
func SameKey(a, b string) bool {
	first, ok := lookup(a)
	second, alsoOK := lookup(b)
	return ok && alsoOK && first.label == second.label
}

// IsPerRun reports whether name sets a label that is not part of a track, and so
// does not carry over to the next run.
func IsPerRun(name string) bool {
	k, ok := lookup(name)
	return ok && !slices.Contains(trackLabels, k.label)
}

// A Set gathers labels. The zero value is empty.
type Set struct {
	values [count]string
	ranks  [count]int
}

// Add takes the value if name sets a label, and reports whether it does.
func (s *Set) Add(name, value string) bool {
	k, ok := lookup(name)
	if value = strings.TrimSpace(value); ok && value != "" && (s.values[k.label] == "" || k.rank <= s.ranks[k.label]) {
		s.values[k.label], s.ranks[k.label] = value, k.rank
	}
	return ok
}

// Over returns base with the labels of s in place of its own, however either were spelt.
func (s *Set) Over(base Set) Set {
	for label, value := range s.values {
		if value != "" {
			base.values[label], base.ranks[label] = value, s.ranks[label]
		}
	}
	return base
}

// Given reports which labels have a value.
func (s *Set) Given() (given [count]bool) {
	for label, value := range s.values {
		given[label] = value != ""
	}
	return given
}

// TrackLines returns the labels that are part of a track, as "key: value" lines.
// Each uses the spelling of lowest precedence, so that any line below it wins.
func (s *Set) TrackLines() (text []byte) {
	for _, label := range trackLabels {
		if s.values[label] != "" {
			text = fmt.Appendf(text, "%s: %s\n", spellings[label][len(spellings[label])-1], s.values[label])
		}
	}
	return text
}

// Labels returns what was added. It fails if the commit time cannot be parsed.
func (s *Set) Labels() (result.Labels, error) {
	v := &s.values
	t, err := Time(v[commitTime])
	if err != nil {
		return result.Labels{}, fmt.Errorf("commit_time: %w", err)
	}
	return result.Labels{
		Suite: v[suite], Branch: v[branch], Commit: v[commit], Toolchain: v[toolchain], Machine: v[machine],
		RunKey: v[run], Tag: v[tag], URL: v[url], CommitTime: t,
	}, nil
}

var timeLayouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05 Z0700",
	time.DateTime,
	"2006/01/02-15:04:05",
	time.DateOnly,
}

// Time reads RFC 3339 and its close relatives, which all put the year first.
// A time with no zone is in UTC, and the empty string is the zero time.
// The result is in UTC, so that labels can be compared with ==.
func Time(s string) (time.Time, error) {
	if s == "" {
		return time.Time{}, nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, s); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2026-01-31T15:04:05Z", s)
}

var ephemeralHost = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`^(localhost|buildkitsandbox)\b`,
	`^[0-9a-f]{12}$`,                                   // Docker
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,        // a UUID
	`-[b-df-hj-np-tv-xz24-9]{8,10}-[a-z0-9]{5}$`,       // Kubernetes
	`-runner-[b-df-hj-np-tv-xz24-9]{5}$`,               // Actions Runner Controller
	`^(fv-az\d|runnervm|pkrvm|mac-\d{10}|codespaces-)`, // GitHub
	`^runner-.*-project-\d+`,                           // GitLab
	`^ip(-\d{1,3}){4}\b`,                               // EC2
}, "|"))

// Machine returns a host name as a machine label, or "" if it looks like that
// of a container or a hosted runner, which would start new tracks on each run.
func Machine(host string) string {
	if ephemeralHost.MatchString(host) {
		return ""
	}
	return host
}
