package ingest

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	resultEndings = []string{".json", ".jsonl", ".csv", ".tsv", ".xml", ".lp"}
	// The first lines of these files can pass for the start of some format.
	documentEndings = []string{".md", ".markdown", ".rst", ".adoc", ".html", ".sh", ".py", ".yml", ".yaml", ".toml"}
	// These are not read at all, since results in them are only examples.
	readmeNames = []string{"readme", "license", "notice", "changelog", "makefile"}

	errReadme = errors.New("a file of this name is a document, and is not read for results")
)

// IsNotResultFile reports whether err only says that a file is not a result file, like
// the logs and reports in a CI artifact. An empty file counts as one, unless its
// extension suggests that a harness crashed before writing its results.
func IsNotResultFile(name string, err error) bool {
	return errors.Is(err, parsers.ErrCompanion) || errors.Is(err, parsers.ErrUnknownFormat) || errors.Is(err, errReadme) ||
		!namedAsResult(name) && errors.Is(err, errEmpty) || namedAsDocument(name) && errors.As(err, new(*result.Error))
}

func namedAsResult(name string) bool {
	return slices.Contains(resultEndings, strings.ToLower(path.Ext(name)))
}

func namedAsDocument(name string) bool {
	return slices.Contains(documentEndings, strings.ToLower(path.Ext(name)))
}

func namedAsReadme(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return slices.Contains(readmeNames, strings.ToLower(stem)) && !namedAsResult(name)
}

// isStray reports whether a file of the drop folder, which could not be read, is plainly
// no result file. If its name or its past says that it is one, it is a broken one.
func (v *Version) isStray(cause error) bool {
	name := v.input.Name
	if v.upload != "" || v.recorded.Accepted.Drop != 0 || namedAsResult(name) {
		return false
	}
	if errors.Is(cause, errNoResultFile) {
		return !slices.ContainsFunc(v.members, func(member Input) bool { return namedAsResult(member.Name) })
	}
	return IsNotResultFile(name, cause)
}
