package dotnet

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
)

// endings are the file name endings of a class's reports that are read, the fullest
// first. Markdown names the machine, and CSV does not.
var endings = []string{
	"-report-full.json", "-report-full-compressed.json", "-report.json",
	"-report-brief.json", "-report-brief-compressed.json",
	"-report-github.md", "-report-default.md", "-report.csv",
}

var (
	reportName  = regexp.MustCompile(`^(.+)(-report[-a-z]*\.[a-z]+|-measurements\.csv)$`)
	banner      = regexp.MustCompile(`(?m)^BenchmarkDotNet(=| )v\d`)
	bannerStart = []byte("BenchmarkDotNet v")
	// unreadReport is one in HTML, XML, AsciiDoc or Atlassian's markup, or the CSV of single measurements.
	unreadReport = regexp.MustCompile(`(?i)<!DOCTYPE html|<\?xml|\|===|\{noformat\}|Target_Method`)
	// title has the run's time in it, except in old versions.
	title = regexp.MustCompile(`"Title" *: *"([^"]*)"`)
)

// isOtherReport reports whether src is a report in Markdown, HTML or CSV.
func isOtherReport(src *source.File) bool {
	return bytes.Contains(src.Head(), []byte("BenchmarkDotNet")) && banner.Match(src.Head()) ||
		table.Find(src.Head(), func(h table.Header) bool {
			return isCSVHeader(h) || h.Has("Target_Method", "Measurement_Value")
		}) != nil
}

// isCompanion reports whether src is the log, or a report that repeats a fuller
// report beside it.
func isCompanion(src *source.File) bool {
	name := path.Base(src.Name)
	if strings.HasSuffix(name, ".log") {
		return bytes.Contains(src.Head(), []byte("// ***** BenchmarkRunner: Start"))
	}
	m := reportName.FindStringSubmatch(name)
	if m == nil {
		return false
	}
	class, fuller, own := m[1], endings, []byte(nil)
	if i := slices.Index(endings, m[2]); i >= 0 {
		fuller, own = endings[:i], titleOf(src)
	}
	return slices.ContainsFunc(fuller, func(ending string) bool {
		other, err := src.Beside(class + ending)
		// With another title, it is left over from an earlier run.
		return err == nil && (other.JSON().Any(isReport) || isOtherReport(other)) && (own == nil || bytes.Equal(own, titleOf(other)))
	})
}

// brieferReports returns the names of the reports that a fuller one repeats.
func brieferReports(name string) (names []string) {
	for i, ending := range endings {
		if class, ok := strings.CutSuffix(name, ending); ok {
			for _, briefer := range endings[i+1:] {
				names = append(names, class+briefer)
			}
		}
	}
	return names
}

func titleOf(src *source.File) []byte {
	if m := title.FindSubmatch(src.Head()); m != nil {
		return m[1]
	}
	return nil
}
