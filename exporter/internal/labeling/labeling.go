// Package labeling decides the labels of a run from the sources that can give
// them. The first that has a value wins: benchtail.json files from the nearest
// to the farthest, the path, the file itself, and the configured defaults.
package labeling

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Labeler applies configured path patterns and defaults.
type Labeler struct {
	patterns []*regexp.Regexp
	defaults result.Labels
}

// New returns a Labeler. Of the path patterns, the first that matches applies.
func New(pathPatterns []string, defaults result.Labels) (*Labeler, error) {
	l := &Labeler{defaults: defaults}
	for _, pattern := range pathPatterns {
		compiled, err := compilePattern(pattern)
		if err != nil {
			return nil, fmt.Errorf("path pattern %q: %w", pattern, err)
		}
		l.patterns = append(l.patterns, compiled)
	}
	return l, nil
}

// A Source is one place that gives labels.
type Source struct {
	// Name is a sidecar's path, or a word for any other source.
	Name   string
	Labels result.Labels
}

// An Origin says where one label of a run came from.
type Origin struct{ Label, Value, Source string }

// Resolve returns the labels of a run that has the labels own in a file of the
// given format, whose slash-separated path below the drop folder is name.
func (l *Labeler) Resolve(name, format string, sidecars []Source, own result.Labels) (result.Labels, []Origin, error) {
	sources := append(slices.Clip(sidecars),
		Source{"path pattern", l.fromPath(name)},
		Source{"file", own},
	)
	if slices.ContainsFunc(sources, func(s Source) bool { return s.Labels.Tag != "" }) {
		sources = append(sources, Source{"tag", result.Labels{Branch: result.ReleaseBranch}})
	}
	sources = append(sources, Source{"configured default", l.defaults})
	if folder, _, nested := strings.Cut(name, "/"); nested {
		sources = append(sources, Source{"first folder", result.Labels{Suite: folder}})
	}
	sources = append(sources,
		Source{"format", result.Labels{Suite: format}},
		Source{"default", result.Labels{Branch: result.DefaultBranch}},
	)

	var (
		resolved result.Labels
		origins  []Origin
	)
	for _, f := range fields {
		for _, source := range sources {
			value := f.tidy(f.get(&source.Labels))
			if value == "" {
				continue
			}
			if err := cmp.Or(CheckLength(f.name, value), f.set(&resolved, value)); err != nil {
				return resolved, nil, fmt.Errorf("from %s: %w", source.Name, err)
			}
			origins = append(origins, Origin{f.name, value, source.Name})
			break
		}
	}
	return resolved, origins, nil
}

// maxLabelBytes is far below the length at which a TSDB cuts a value silently.
const maxLabelBytes = 2048

// CheckLength refuses a label value that is too long.
func CheckLength(label, value string) error {
	if len(value) > maxLabelBytes {
		return fmt.Errorf("the %s %.40q… has %d bytes, and a label may have %d", label, value, len(value), maxLabelBytes)
	}
	return nil
}

// Contradicts reports whether later changes or drops a label that earlier has.
// To add a label, or to spell out a short commit hash, is no contradiction.
func Contradicts(earlier, later result.Labels) bool {
	if strings.HasPrefix(later.Commit, earlier.Commit) {
		earlier.Commit = ""
	}
	return slices.ContainsFunc(fields, func(f field) bool {
		return f.get(&earlier) != "" && f.get(&earlier) != f.get(&later)
	})
}
