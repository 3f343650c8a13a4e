package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/described"
	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// An unsureError refuses a table that a description can settle.
type unsureError struct{ error }

func unsuref(format string, args ...any) error { return unsureError{fmt.Errorf(format, args...)} }

// suggest adds to such an error a description of the table, if that reads its first rows.
func (r *reader) suggest(src *source.File, err error) error {
	ambiguous := errors.Is(err, table.ErrAmbiguous)
	if _, unsure := errors.AsType[unsureError](err); !unsure && !ambiguous {
		return err
	}
	// A description knows no comments, no rows of units, and no time in two columns.
	notes := r.notes.current()
	if labels, _ := notes.Labels(); labels != (result.Labels{}) || r.units.Cells != nil || r.single[clockRole] >= 0 {
		return err
	}
	description := r.description(ambiguous)
	if !reads(description, src, r.table.Line+sampleLines) {
		return err
	}
	located := source.InFile("", r.out.Locate(err))
	located.Err = fmt.Errorf("%w; or add this line to the configuration: %s", located.Err, description)
	return located
}

func reads(description string, src *source.File, lines int) bool {
	var config struct{ Formats []described.Description }
	if yaml.Unmarshal([]byte(description), &config) != nil {
		return false
	}
	end := 0
	for line := range bytes.Lines(src.Text) {
		if lines--; lines < 0 {
			break
		}
		end += len(line)
	}
	format, err := config.Formats[0].Compile()
	head, decodeErr := src.WithContent(src.Text[:end])
	return err == nil && decodeErr == nil && format.Read(head, builder.New()) == nil
}

// fields names the field of a description that takes a column of each role.
var fields = map[role]string{
	workloadRole: "workload", groupRole: "group", phaseRole: "phase", measureRole: "measure", valueRole: "value", unitRole: "unit",
	betterRole: "better", dateRole: "timestamp", commitDateRole: "commit_time", hostRole: "host", statusRole: "status",
}

// description returns YAML on one line, since logs and terminals show an error as one.
func (r *reader) description(ambiguous bool) string {
	var columns, measures, keys, checks, taken []string
	for _, c := range r.columns {
		field := fields[c.role]
		switch c.role {
		case labelRole:
			field = cmp.Or(labelKeys[c.key], c.key)
		case measureRole:
			if r.single[valueRole] < 0 { // In a description, it names only the field value.
				field = "param_" + c.key
			}
		case parameterRole:
			field = "param_" + c.key
		case statusRole:
			ok := "ok: [ok, 'true', 'yes', pass, passed, success, done]"
			if isExitCode(c) {
				ok = "ok: ['0']"
			}
			keys, checks = append(keys, ok), append(checks, "the list ok")
		case numberRole:
			if clock.MatchString(r.first(c)) {
				checks = append(checks, "that "+c.key+" may be left out")
				continue
			}
			var unitName string
			var guessed bool
			if field, unitName, guessed = r.describeMeasure(c); slices.Contains(taken, field) {
				field = c.key
			}
			if guessed {
				checks = append(checks, "the unit of "+field)
			}
			taken, measures = append(taken, field), append(measures, quote(field)+": {unit: "+quote(unitName)+"}")
		}
		if field != "" {
			columns = append(columns, quote(field)+": "+quote(r.header[c.index]))
		}
	}
	if measures != nil {
		keys = append(keys, "measures: {"+strings.Join(measures, ", ")+"}")
	}
	if r.single[workloadRole] < 0 {
		keys = append(keys, "defaults: {workload: all}")
	}
	if ambiguous {
		keys, checks = append(keys, "decimal: '.'"), append(checks, "the decimal mark")
	}
	if checks == nil {
		checks = []string{"the names of the measures"}
	}
	return fmt.Sprintf("formats: [{name: my-table, csv: {columns: {%s}}, %s}] # Check %s.",
		strings.Join(columns, ", "), strings.Join(keys, ", "), strings.Join(checks, ", "))
}

var plainWord = regexp.MustCompile(`^\pL[\w/]*$`)

// quote uses single quotes, which a log does not escape.
func quote(s string) string {
	if plainWord.MatchString(s) && !strings.EqualFold(s, "null") {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

var unitNames = strings.Fields(`ps ns us ms s min h B kB MB GB KiB MiB GiB B/s kB/s MB/s GB/s KiB/s MiB/s GiB/s 1/s k/s M/s ratio % count allocations value`)

// describeMeasure returns the name and the unit of a column's measure, and whether that unit is a guess.
func (r *reader) describeMeasure(c *column) (name, unitName string, guessed bool) {
	h := c.heading
	if _, written, err := firstOf(r.rows).Quantity(c.index); err == nil && written != "" {
		h, _ = withUnit(h, written) // If they do not fit, the description will not read the row.
	} else if r.single[unitRole] >= 0 && !h.HasUnit() {
		return h.Stem, "", false // The row gives the unit.
	}
	if guessed = !h.HasUnit(); guessed && (isTime(h.Stem) || timeLast.MatchString(h.Stem)) {
		h.Unit = unit.Seconds
	}
	if h.Stem == r.timeStem && h.Unit.Base == result.Seconds {
		h.Stem = result.Time
	}
	for _, name := range unitNames {
		if u, _ := heading.Unit(name); u == h.Unit {
			return h.Measure(), name, guessed
		}
	}
	return h.Measure(), "unknown", true
}
