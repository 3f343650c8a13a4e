package labeling

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/benchtail/benchtail/parsers/result"
)

// A field is one label of a run, seen as text.
type field struct {
	name string
	get  func(*result.Labels) string
	set  func(*result.Labels, string) error
	tidy func(string) string
}

// The harness's own run time is the one field that users do not set.
const runTimeField = "run_time"

var fields = []field{
	textField("suite", tidyText, func(l *result.Labels) *string { return &l.Suite }),
	textField("branch", tidyBranch, func(l *result.Labels) *string { return &l.Branch }),
	textField("commit", tidyCommit, func(l *result.Labels) *string { return &l.Commit }),
	textField("toolchain", tidyText, func(l *result.Labels) *string { return &l.Toolchain }),
	textField("machine", tidyText, func(l *result.Labels) *string { return &l.Machine }),
	textField("run", tidyText, func(l *result.Labels) *string { return &l.RunKey }),
	textField("tag", tidyText, func(l *result.Labels) *string { return &l.Tag }),
	textField("url", tidyText, func(l *result.Labels) *string { return &l.URL }),
	timeField("time", func(l *result.Labels) *time.Time { return &l.CommitTime }),
	timeField(runTimeField, func(l *result.Labels) *time.Time { return &l.RunTime }),
}

// set sets a label that a user has named.
func set(l *result.Labels, name, value string) error {
	var known []string
	for _, f := range fields {
		if f.name == runTimeField {
			continue
		}
		if strings.EqualFold(f.name, name) {
			return f.set(l, value)
		}
		known = append(known, f.name)
	}
	return fmt.Errorf("%q is none of %s", name, strings.Join(known, ", "))
}

func textField(name string, tidy func(string) string, of func(*result.Labels) *string) field {
	return field{
		name: name,
		tidy: tidy,
		get:  func(l *result.Labels) string { return *of(l) },
		set:  func(l *result.Labels, value string) error { *of(l) = value; return nil },
	}
}

// timeField keeps a time as the ledger does: in UTC, to the millisecond.
func timeField(name string, of func(*result.Labels) *time.Time) field {
	return field{
		name: name,
		tidy: strings.TrimSpace,
		get: func(l *result.Labels) string {
			if of(l).IsZero() {
				return ""
			}
			return of(l).UTC().Truncate(time.Millisecond).Format(time.RFC3339Nano)
		},
		set: func(l *result.Labels, value string) error {
			if value == "" {
				return nil
			}
			t, err := time.Parse(time.RFC3339, strings.TrimSpace(value))
			if err != nil {
				return fmt.Errorf("%s %q is not like 2006-01-02T15:04:05Z (RFC 3339, as from git log --format=%%cI)", name, value)
			}
			*of(l) = t
			return nil
		},
	}
}

// tidyText makes a value fit for a label. Grafana cannot put both a double
// quote and a backtick into a query.
func tidyText(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '"', r == '`':
			return '\''
		case unicode.IsControl(r):
			return ' '
		}
		return r
	}, s))
}

var (
	pullRequestRef = regexp.MustCompile(`^refs/(?:pull|merge-requests)/(\d+)/(?:head|merge)$`)
	commitHash     = regexp.MustCompile(`^[[:xdigit:]]{7,64}$`)
)

func tidyBranch(s string) string {
	s = strings.TrimPrefix(tidyText(s), "refs/heads/")
	return pullRequestRef.ReplaceAllString(s, result.PullRequestPrefix+"$1")
}

func tidyCommit(s string) string {
	if s = tidyText(s); commitHash.MatchString(s) {
		return strings.ToLower(s)
	}
	return s
}
