// Package labeling decides the labels of a run, and records where each came from.
//
// For each label, the first source that has a value wins: the upload, the
// benchtail.json files from the nearest to the farthest, the path, the file itself,
// and the configured defaults. Every run gets a suite and a branch, and no label
// holds a double quote, a backtick or a control character.
package labeling

import (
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

// The names of the sources, other than sidecars, that callers need to recognise.
const (
	FromUpload  = "upload"
	FromFile    = "file"
	FromConfig  = "configured default"
	FromDefault = "default"
)

// Resolve returns the final labels of a run, given the labels own that its file
// gives it. paths holds the file's slash-separated path below the drop folder and,
// for a file in an archive, the path that it would have if unpacked. first lists the
// sources that take precedence over the path.
func (l *Labeler) Resolve(paths []string, format string, first []Source, own result.Labels) (result.Labels, []Origin, error) {
	sources := append(slices.Clip(first), Source{"path pattern", l.fromPath(paths)}, Source{FromFile, own})
	if slices.ContainsFunc(sources, func(s Source) bool { return s.Labels.Tag != "" }) {
		sources = append(sources, Source{"tag", result.Labels{Branch: result.ReleaseBranch}})
	}
	sources = append(sources, Source{FromConfig, l.defaults})
	if i := slices.IndexFunc(sources, func(s Source) bool { return s.Labels.DefaultToolchain != "" }); i >= 0 {
		sources = append(sources, Source{sources[i].Name, result.Labels{Toolchain: sources[i].Labels.DefaultToolchain}})
	}
	if folder, _, nested := strings.Cut(paths[0], "/"); nested {
		sources = append(sources, Source{"first folder", result.Labels{Suite: folder}})
	}
	sources = append(sources,
		Source{"format", result.Labels{Suite: format}},
		Source{FromDefault, result.Labels{Branch: result.DefaultBranch}},
	)
	return resolve(sources)
}

// Given is [Labeler.Resolve] for a file with no labels of its own, and without any default.
func (l *Labeler) Given(paths []string, first []Source) (result.Labels, error) {
	labels, _, err := resolve(append(slices.Clip(first), Source{"path pattern", l.fromPath(paths)}))
	return labels, err
}

func resolve(sources []Source) (result.Labels, []Origin, error) {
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
			if err := f.set(&resolved, value); err != nil {
				return resolved, nil, fmt.Errorf("from %s: %w", source.Name, err)
			}
			if origins = append(origins, Origin{f.name, value, source.Name}); !f.additive {
				break
			}
		}
	}
	resolved.DefaultToolchain = "" // It has been used or outranked.
	return resolved, origins, nil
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
