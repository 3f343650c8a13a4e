package dotnet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	markdownHeader = regexp.MustCompile(`(?m)^(?:.*\|)? *Method *\|(?:.*\|)? *(?:Mean|Median)(?: \[\S+\])? *\|.*\n[ |:]*-[-|: ]*$`)
	markup         = strings.NewReplacer("**", "", `\|`, "&#124;", `"`, "&quot;", "\u00a0", " ")
	// micros matches µs after any code page has garbled it.
	micros      = regexp.MustCompile(`(\d[ \x{a0}]|\[)(?:[^\x00-\x7f]|\?)+s\b`)
	hostRuntime = regexp.MustCompile(`\[Host\] *: ([^(,\n]*[^(,\s])`)
	// processor leaves out the clock rate that was measured, as the JSON does.
	processor    = regexp.MustCompile(`(?m)^(.*?CPU [\d.]+GHz.*?|.*?)(?: [\d.]+GHz)?, \d+ CPU, `)
	measuredRate = regexp.MustCompile(` \(Max: [\d.]+GHz\)`)
	// sharedSetting is one that all rows have, which Markdown lists above the table.
	sharedSetting = regexp.MustCompile(`(?m)(?:^ *|  )(\w+)=(\S+(?: \S+)*)`)
	sizes         = map[string]float64{"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}
)

// settings are the columns that describe a job, each with its value where no job sets
// it. That is "*" if it depends on the machine.
var settings = func() map[string]string {
	settings := map[string]string{}
	for usual, keys := range map[string]string{
		"*":     "Affinity Jit Platform Runtime",
		"True":  "Concurrent Force",
		"False": "AnalyzeLaunchVariance AllowVeryLargeObjects CpuGroups NoAffinitize RetainVm Server",
		"Empty": "EnvironmentVariables",
		"Default": `Job EvaluateOverhead LargeAddressAware HeapAffinitizeMask HeapCount Arguments BuildConfiguration Clock EngineFactory
			NuGetReferences Toolchain IsMutator MemoryRandomization RunStrategy RemoveOutliers`,
	} {
		for key := range strings.FieldsSeq(keys) {
			settings[key] = usual
		}
	}
	return settings
}()

func isCSVHeader(h table.Header) bool { return h.Has("Method", "AnalyzeLaunchVariance") }

func hasMarkdownTable(src *source.File) bool {
	return bytes.Contains(src.Text, []byte("Method ")) && bytes.Contains(src.Text, []byte("-:")) && markdownHeader.Match(src.Text)
}

// A summary is a table of results, and what the text above it says.
type summary struct {
	*table.Table
	group  string
	labels result.Labels
	shared map[string]string
	// listsDefaults is set for CSV, which has a column for each setting that there is.
	listsDefaults bool
	// varies has the columns whose cells are not all the same.
	varies map[int]bool
}

// summaries returns the table of a CSV file, or those of Markdown. A log has one for each class.
func summaries(src *source.File) (all []summary) {
	content := micros.ReplaceAll(src.Text, []byte("${1}us"))
	if t := table.Find(content, isCSVHeader); t != nil {
		return []summary{{Table: t, listsDefaults: true}}
	}
	content = []byte(markup.Replace(string(content)))
	from := 0
	for _, at := range markdownHeader.FindAllIndex(content, -1) {
		end := min(at[1]+1, len(content))
		for line := range bytes.Lines(content[end:]) {
			if !bytes.Contains(line, []byte("|")) {
				break
			}
			end += len(line)
		}
		if at[0] < from {
			continue
		}
		header, _, _ := bytes.Cut(content[at[0]:], []byte("\n"))
		s := summary{Table: table.Headless(content[at[1]:end], '|'), shared: map[string]string{}}
		s.Header = table.Split(header, '|')
		s.Line, _ = text.Position(content, at[0]) // The rows start with the end of the line of dashes.
		above := content[from:at[0]]
		above = above[max(bytes.LastIndex(above, []byte("// * Summary *")), 0):]
		if m := hostRuntime.FindSubmatch(above); m != nil {
			s.labels.Toolchain = string(m[1])
		}
		if m := processor.FindSubmatch(above); m != nil && !bytes.HasPrefix(m[1], []byte("Unknown")) {
			s.labels.Machine = measuredRate.ReplaceAllString(string(m[1]), "")
		}
		for _, m := range sharedSetting.FindAllSubmatch(above, -1) {
			s.shared[string(m[1])] = string(m[2])
		}
		all, from = append(all, s), end
	}
	return all
}

func readTables(src *source.File, out *builder.File) error {
	names, seen := naming.NameCounts{}, false
	src.Memory.Take(source.AllRows(src))
	for _, s := range summaries(src) {
		if m := reportName.FindStringSubmatch(path.Base(src.Name)); m != nil && !strings.HasPrefix(m[1], "BenchmarkRun-") {
			s.group = m[1]
		}
		// Parameters are known only by their place, and settings by their spelling.
		if first, _ := s.column("Mean", "Median"); len(s.Rows()) > 0 && (first < s.Header.Index("Method") || !slices.Contains(s.Header, "Method")) {
			out.Line = s.Line
			return errors.New("the columns Method and Mean are not as BenchmarkDotNet writes them: use its report as it is")
		}
		rows := slices.DeleteFunc(s.Rows(), func(row table.Row) bool { return row.Get("Method") == "" || len(row.Cells) == 1 })
		s.varies = map[int]bool{}
		for _, row := range rows {
			for i, cell := range row.Cells {
				s.varies[i] = s.varies[i] || cell != rows[0].Cell(i)
			}
		}
		for _, row := range rows {
			out.Line, seen = row.Line, true
			if err := s.add(row, names, out); err != nil && row.Unterminated {
				return fmt.Errorf("%w: its last row is unfinished", result.ErrIncomplete)
			} else if err != nil {
				return err
			}
			out.Unterminated = row.Unterminated
		}
	}
	if !seen {
		return source.NoResults(src)
	}
	return nil
}

// column is like Header.Index, but a heading may end in its unit: "Mean [ns]".
func (s *summary) column(names ...string) (index int, unitName string) {
	for _, name := range names {
		for i, heading := range slices.Backward(s.Header) { // A parameter may have the same name.
			if stem, in, _ := strings.Cut(heading, " ["); strings.EqualFold(stem, name) {
				return i, strings.TrimSuffix(in, "]")
			}
		}
	}
	return -1, ""
}

// identify returns a row's benchmark and job as the JSON has them.
func (s *summary) identify(row table.Row, out *builder.File) (group, name string, j job) {
	j.settings = map[string]string{}
	for key, value := range s.shared {
		if settings[key] != "" {
			j.settings[key] = value
		}
	}
	first, _ := s.column("Mean", "Median")
	var params strings.Builder
	for i, key := range s.Header[:first] {
		cell, usual := html.UnescapeString(row.Cell(i)), settings[key]
		switch {
		case cell == "?" || sampling.MatchString(key) || slices.Contains([]string{"", "method", "type", "namespace", "categories"}, strings.ToLower(key)):
		case usual == "":
			params.WriteString("/" + key + "=" + cell)
			if s.listsDefaults {
				row.CheckParameter(i, key, out)
			}
		case cell == "Default" || strings.EqualFold(cell, usual) || s.listsDefaults && usual == "*" && !s.varies[i]:
		default:
			j.settings[key] = cell
		}
	}
	if j.id = j.settings["Job"]; j.id == "DefaultJob" {
		clear(j.settings)
	}
	if delete(j.settings, "Job"); generatedID.MatchString(j.id) {
		j.id = ""
	}
	// The column shows the host's runtime for a job that sets none.
	if runtime := j.settings["Runtime"]; j.id != "" && !strings.HasSuffix(j.id, runtime) && strings.HasPrefix(s.labels.Toolchain, runtime) {
		delete(j.settings, "Runtime")
	}
	group = cmp.Or(strings.Trim(cmp.Or(row.Get("Namespace"), s.shared["Namespace"])+"."+row.Get("Type"), "."), s.group)
	return group, html.UnescapeString(row.Get("Method")) + params.String() + j.suffix(), j
}

func (s *summary) add(row table.Row, names naming.NameCounts, out *builder.File) error {
	if n := len(s.Header); len(row.Cells) < n && s.Header[n-1] != "" || len(row.Cells) > n && strings.Join(row.Cells[n:], "") != "" {
		return fmt.Errorf("the row has %d cells, and the header %d", len(row.Cells), n)
	}
	group, name, j := s.identify(row, out)
	name = names.Distinct(group, name, out)
	// The median has a column only where it is far from the mean.
	if i, _ := s.column("Median", "Mean"); row.Cell(i) == "NA" {
		out.WarnOfFailuref("%s failed: it has no statistics", strings.TrimPrefix(group+"."+name, "."))
		return nil
	}
	centre, err := s.value(row, unit.Seconds, "Median", "Mean")
	if err != nil {
		return err
	}
	labels, stats := s.labels, builder.Summary{Value: centre}
	labels.Toolchain = cmp.Or(j.settings["Runtime"], labels.Toolchain, row.Get("Runtime"))
	if stats.StdDev, err = s.value(row, unit.Seconds, "StdDev"); err == nil {
		stats.N = 2 // The table has no count, but a deviation takes two.
	}
	w := out.Run(labels).Workload(group, name)
	w.Set(phase.Total, out.Measure(result.Time, unit.Seconds), stats)

	allocated := []string{"Allocated", "Allocated Memory/Op"}
	if i, _ := s.column(allocated...); slices.Contains([]string{"", "NA", "N/A", "?"}, row.Cell(i)) {
		return nil
	}
	size, err := s.value(row, unit.Bytes, allocated...)
	if err == nil {
		w.Add(phase.Total, out.Measure(result.AllocatedBytes, unit.Bytes), size)
	}
	return err
}

// value returns a time in seconds, or a size in bytes.
func (s *summary) value(row table.Row, in unit.Unit, columns ...string) (float64, error) {
	i, ofColumn := s.column(columns...)
	if row.Cell(i) == "-" && in == unit.Bytes {
		return 0, nil
	}
	v, written, err := row.Quantity(i)
	written = cmp.Or(written, ofColumn)
	u, ok := unit.Period(written)
	if in == unit.Bytes {
		size := sizes[strings.ToUpper(written)]
		u, ok = in.Multiple(size), size > 0
	}
	if err == nil && !ok {
		err = fmt.Errorf("column %q: %.40q has no unit of %s", s.Header[i], row.Cell(i), in.Base)
	}
	return u.ToBase(v), err
}
