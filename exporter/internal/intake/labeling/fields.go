package labeling

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"strconv"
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
	// additive reports that each source adds to it.
	additive bool
}

// The harness's own run time is the one field that users do not set.
const runTimeField = "run_time"

const detailsField = "details"

var fields = []field{
	textField("suite", tidyText, func(l *result.Labels) *string { return &l.Suite }),
	textField("branch", tidyBranch, func(l *result.Labels) *string { return &l.Branch }),
	textField("commit", tidyCommit, func(l *result.Labels) *string { return &l.Commit }),
	textField("toolchain", tidyText, func(l *result.Labels) *string { return &l.Toolchain }),
	textField("machine", tidyText, func(l *result.Labels) *string { return &l.Machine }),
	textField("run", tidyText, func(l *result.Labels) *string { return &l.RunKey }),
	textField("tag", tidyText, func(l *result.Labels) *string { return &l.Tag }),
	textField("url", tidyText, func(l *result.Labels) *string { return &l.URL }),
	textField("subject", tidySubject, func(l *result.Labels) *string { return &l.Subject }),
	{name: "shard", tidy: strings.TrimSpace, get: func(l *result.Labels) string { return l.Shard }, set: setShard},
	{name: "shared_hardware", tidy: strings.TrimSpace, get: getShared, set: setShared},
	timeField("time", func(l *result.Labels) *time.Time { return &l.CommitTime }),
	textField("merge_base", tidyCommit, func(l *result.Labels) *string { return &l.MergeBase }),
	timeField("merge_base_time", func(l *result.Labels) *time.Time { return &l.MergeBaseTime }),
	{name: detailsField, tidy: strings.TrimSpace, get: func(l *result.Labels) string { return l.Details }, set: addDetails, additive: true},
	textField("default_toolchain", tidyText, func(l *result.Labels) *string { return &l.DefaultToolchain }),
	textField("warning", tidySubject, func(l *result.Labels) *string { return &l.Warning }),
	timeField(runTimeField, func(l *result.Labels) *time.Time { return &l.RunTime }),
}

// Set sets a label by the name that users know it by.
func Set(l *result.Labels, name, value string) error {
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

// All yields the names and values of the labels of l that [Set] can set.
func All(l result.Labels) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, f := range fields {
			if value := f.get(&l); value != "" && f.name != runTimeField && !yield(f.name, value) {
				return
			}
		}
	}
}

// ParseShard returns the two numbers of a shard such as "2/8".
func ParseShard(shard string) (index, count int, err error) {
	before, after, _ := strings.Cut(strings.TrimSpace(shard), "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return 0, 0, fmt.Errorf("shard %q is not like 2/8, counting from 1", shard)
	}
	return index, count, nil
}

func setShard(l *result.Labels, value string) error {
	if value == "" {
		return nil
	}
	index, count, err := ParseShard(value)
	l.Shard = fmt.Sprintf("%d/%d", index, count)
	return err
}

func getShared(l *result.Labels) string {
	if l.SharedHardware {
		return "true"
	}
	return ""
}

func setShared(l *result.Labels, value string) (err error) {
	if l.SharedHardware, err = strconv.ParseBool(cmp.Or(value, "false")); err != nil {
		return fmt.Errorf("shared_hardware is %q, and must be true or false", value)
	}
	return nil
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

// tidyText makes a value safe to use as a label. It replaces double quotes and
// backticks, since Grafana cannot put both into a query.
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

// tidySubject keeps the start of the first line, so that a long commit message
// cannot get a file rejected.
func tidySubject(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return tidyText(fmt.Sprintf("%.200s", line))
}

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
