package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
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
	located.Err = fmt.Errorf("%w\nOr add this to the configuration, and check the marked lines:\n\n%s", located.Err, description)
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

func (r *reader) description(ambiguous bool) string {
	var columns, measures, rest strings.Builder
	var taken []string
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
			ok := `[ok, "true", "yes", pass, passed, success, done]`
			if isExitCode(c) {
				ok = `["0"]`
			}
			fmt.Fprintf(&rest, "    ok: %s # check\n", ok)
		case numberRole:
			if clock.MatchString(r.first(c)) {
				fmt.Fprintf(&columns, "        # check: %q is left out\n", c.name)
				continue
			}
			var settings string
			if field, settings = r.describeMeasure(c); slices.Contains(taken, field) {
				field = c.key
			}
			taken = append(taken, field)
			fmt.Fprintf(&measures, "      %q: %s\n", field, settings)
		}
		if field != "" {
			fmt.Fprintf(&columns, "        %q: %q\n", field, r.header[c.index])
		}
	}
	if r.single[workloadRole] < 0 {
		rest.WriteString("    defaults: {workload: all}\n")
	}
	if ambiguous {
		rest.WriteString("    decimal: \".\" # check: \".\" or \",\"\n")
	}
	if measures.Len() > 0 {
		columns.WriteString("    measures:\n" + measures.String())
	}
	return strings.TrimSuffix("formats:\n  - name: my-table\n    csv:\n      columns:\n"+columns.String()+rest.String(), "\n")
}

var unitNames = strings.Fields(`ps ns us ms s min h B kB MB GB KiB MiB GiB B/s kB/s MB/s GB/s KiB/s MiB/s GiB/s 1/s k/s M/s ratio % count allocations`)

// describeMeasure returns the name of a column's measure, and its entry under measures.
func (r *reader) describeMeasure(c *column) (name, settings string) {
	h, settings := c.heading, "{unit: value} # check: a unit such as KiB, and better: lower or higher"
	if _, written, err := firstOf(r.rows).Quantity(c.index); err == nil && written != "" {
		h, _ = withUnit(h, written) // If they do not fit, the description will not read the row.
	} else if r.single[unitRole] >= 0 && !h.HasUnit() {
		return h.Stem, "{}" // The row gives the unit.
	}
	if h.HasUnit() {
		settings = "{unit: unknown}"
		if i := slices.IndexFunc(unitNames, func(name string) bool { u, _ := heading.Unit(name); return u == h.Unit }); i >= 0 {
			settings = fmt.Sprintf("{unit: %q}", unitNames[i])
		}
	} else if isTime(h.Stem) || timeLast.MatchString(h.Stem) {
		h.Unit, settings = unit.Seconds, "{unit: s} # check: ns, us, ms or s"
	}
	if h.Stem == r.timeStem && h.Unit.Base == result.Seconds {
		h.Stem = result.Time
	}
	return h.Measure(), settings
}
