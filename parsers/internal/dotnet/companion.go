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

// jsonEndings are the file name endings of a class's JSON reports, the fullest first.
var jsonEndings = []string{
	"-report-full.json", "-report-full-compressed.json", "-report.json",
	"-report-brief.json", "-report-brief-compressed.json",
}

var (
	reportName = regexp.MustCompile(`^(.+)(-report[-a-z]*\.[a-z]+|-measurements\.csv)$`)
	banner     = regexp.MustCompile(`(?m)^BenchmarkDotNet(=| )v\d`)
	// title has the run's time in it, except in old versions.
	title = regexp.MustCompile(`"Title" *: *"([^"]*)"`)
)

// isOtherReport reports whether src is a report in Markdown, HTML or CSV.
func isOtherReport(src *source.File) bool {
	return bytes.Contains(src.Head(), []byte("BenchmarkDotNet")) && banner.Match(src.Head()) ||
		table.Find(src.Head(), func(h table.Header) bool {
			return h.Has("AnalyzeLaunchVariance", "EvaluateOverhead") || h.Has("Target_Method", "Measurement_Value")
		}) != nil
}

// isCompanion reports whether src is the log, or a report that repeats a JSON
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
	class, fuller, own := m[1], jsonEndings, []byte(nil)
	if i := slices.Index(jsonEndings, m[2]); i >= 0 {
		fuller, own = jsonEndings[:i], titleOf(src)
	}
	return slices.ContainsFunc(fuller, func(ending string) bool {
		other, err := src.Beside(class + ending)
		// With another title, it is left over from an earlier run.
		return err == nil && other.JSON().Any(isReport) && (own == nil || bytes.Equal(own, titleOf(other)))
	})
}

// brieferReports returns the names of the JSON reports that a fuller one repeats.
func brieferReports(name string) (names []string) {
	for i, ending := range jsonEndings {
		if class, ok := strings.CutSuffix(name, ending); ok {
			for _, briefer := range jsonEndings[i+1:] {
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
