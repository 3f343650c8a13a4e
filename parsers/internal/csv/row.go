package csv

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/history"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	failure = regexp.MustCompile(`(?i)^(?:false|no$|fail|err|crash|abort|kill|cancel|oom|out.of.memory|seg(?:v|fault)|sig(?:segv|kill|abrt|term)|time(?:d )?out|skip)`)
	success = regexp.MustCompile(`(?i)^(?:|[01]|ok|true|yes|pass(?:ed)?|succe(?:ss(?:ful)?|eded)|done|completed?|finished)$`)
	// footerName needs a capital letter, since people type one and scripts seldom do.
	footerName = regexp.MustCompile(`^(?:Grand [Tt]otal|Sub-?total|Total|Sum|Average|Avg|Mean|GRAND TOTAL|SUBTOTAL|TOTAL|SUM|AVERAGE|AVG|MEAN)[sS]?:?$`)
	// mangledHash is what a spreadsheet makes of a hash such as 1234e56.
	mangledHash = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d+$`)
)

type reader struct {
	*layout
	out    *builder.File
	table  *table.Table
	header table.Header
	units  table.Row // the row below the header, if it gives units
	runs   *history.Runs
	notes  *notes

	dates, commitDates *dates
	// parameters are sorted by key. values are all columns of results, including one named value.
	parameters, values []*column
	// timeStem is the stem of the column that gives the measure time.
	timeStem string
	// measures caches the parsed cells of the measure column, since a few repeat on every row.
	measures map[string]heading.Heading
	// inputs holds each workload's first cell in its latest run, for each column that may be a parameter.
	inputs map[inputKey]firstInput
	// implied caches the units of measures that have none written.
	implied map[string]unit.Unit
	// names holds one copy of each workload's name, since a cell keeps its whole row in memory.
	names map[string]string
}

func newReader(content []byte, t *table.Table, out *builder.File) *reader {
	return &reader{
		out: out, table: t, header: t.Header, runs: history.New(out), notes: newNotes(content, t),
		measures: map[string]heading.Heading{}, inputs: map[inputKey]firstInput{}, names: map[string]string{},
		implied: map[string]unit.Unit{},
	}
}

// inferColumns decides from the header and the rows below a line what each column means.
func (r *reader) inferColumns(below int) error {
	rows := func(yield func(table.Row) bool) {
		for row := range r.table.All() {
			if row.Line > below && !isLogLine(row) && !yield(row) {
				return
			}
		}
	}
	if r.units.Cells == nil {
		r.units, _ = cutUnits(r.header, []table.Row{firstOf(rows)})
		below = max(below, r.units.Line)
	}
	l, err := newLayout(r.header, r.units, rows)
	if err != nil {
		return err
	}
	r.layout, r.parameters, r.values = l, l.with(parameterRole), append(l.with(valueRole), l.with(numberRole)...)
	r.dates, r.commitDates = newDates(rows, l.single[dateRole]), newDates(rows, l.single[commitDateRole])
	if len(r.values) == 0 {
		return errors.New("no column holds results: name one value, or give it a unit, as in time_ms")
	}
	slices.SortFunc(r.parameters, func(a, b *column) int { return strings.Compare(a.key, b.key) })
	for _, c := range r.parameters {
		if c.guessed {
			r.out.Warnf("the column %q is taken for a parameter: call it param_%[2]s to say so, or give it a unit, as in %[2]s_count, if it is a result", c.name, c.key)
		}
	}
	for _, c := range l.unnamed {
		if !l.numbersRows(c) {
			r.out.Warnf("left out column %d, which has no heading: give it one if it holds results or tells rows apart", c.index+1)
		}
	}
	r.timeStem = r.findTimeStem()
	return nil
}

// forget takes a skipped row out of what was inferred from all rows, so that it
// cannot make the rows below it look bad. The first row decides the role of some
// columns, so without it they are inferred again.
func (r *reader) forget(row table.Row) error {
	switch {
	case isLogLine(row) || r.firstLine == 0:
	case row.Line != r.firstLine:
		r.dates.count(r.cell(row, dateRole), -1)
		r.commitDates.count(r.cell(row, commitDateRole), -1)
	default:
		return r.inferColumns(r.firstLine)
	}
	return nil
}

// inferred describes all that the reading of a row takes from other rows.
func (r *reader) inferred() string {
	var b strings.Builder
	for _, c := range r.columns {
		fmt.Fprintln(&b, c.index, c.role)
	}
	for _, c := range slices.Concat(r.values, r.parameters) {
		fmt.Fprintln(&b, r.table.DecimalMarks(c.index))
	}
	notes := r.notes.current()
	fmt.Fprintln(&b, r.dates.dayFirst > 0, r.dates.monthFirst > 0, r.commitDates.dayFirst > 0, r.commitDates.monthFirst > 0, notes.Given())
	return b.String()
}

func (r *reader) cell(row table.Row, of role) string { return row.Cell(r.single[of]) }

func (r *reader) add(row table.Row) error {
	if ok, err := r.check(row); !ok {
		return err
	}
	values, err := r.read(row)
	if err != nil || len(values) == 0 {
		return err
	}
	run, err := r.run(row)
	if err != nil {
		return err
	}
	p, err := phase.Parse(cmp.Or(r.cell(row, phaseRole), result.TotalPhase))
	if err != nil {
		return err
	}
	var parameters strings.Builder
	for _, c := range r.parameters {
		if cell := parameter(row, c.index); cell != "" {
			fmt.Fprintf(&parameters, "/%s=%s", c.key, cell)
		}
	}
	for _, val := range values {
		name := r.name(val.workload + parameters.String())
		w := run.Workload(r.cell(row, groupRole), name)
		w.Add(p, r.out.Measure(val.measure, val.unit), val.number)
		if val.column.mayBeInput {
			r.checkInput(w, name, val.column, row)
		}
	}
	return nil
}

func (r *reader) name(written string) string {
	name, ok := r.names[written]
	if !ok {
		r.out.Memory.Take(80)
		written = strings.Clone(written)
		name = norm.NFC.String(written)
		r.names[written] = name
	}
	return name
}

// check reports whether a row is one of results.
func (r *reader) check(row table.Row) (bool, error) {
	switch {
	case slices.Equal(row.Cells, r.units.Cells):
	case strings.HasPrefix(row.Cell(0), "#") && !strings.EqualFold(row.Cell(0), r.header[0]):
		r.notes.addComment(row, r.out)
		if r.isHeaderInComment(row) {
			r.out.Warnf("a comment has other headings, but the rows below it were read under the first ones")
		}
	case r.givesOtherUnits(row):
		return false, row.Changed("units")
	case r.isAnotherHeader(row):
		return false, row.Changed("columns")
	case strings.HasPrefix(row.Cell(0), "#"):
	case width(row.Cells) > len(r.header) && hasNumber(row):
		return false, fmt.Errorf("the row has %d cells and the header %d: quote any cell that holds the separator", len(row.Cells), len(r.header))
	case len(row.Cells) == 1 || width(row.Cells) > len(r.header):
		r.out.Warnf("left out %.60q, which is not a row of the table", row.Cell(0))
	case r.single[workloadRole] >= 0 && r.cell(row, workloadRole) == "":
		r.out.Warnf("left out a row whose column %q is empty", r.header[r.single[workloadRole]])
	default:
		if len(row.Cells) < width(r.header) {
			r.out.Warnf("a row has fewer cells than the header, and was read as lacking the last ones")
		}
		return r.checkFooter(row) && r.succeeded(row), nil
	}
	return false, nil
}

// checkFooter warns of a summary row that someone may have added in a spreadsheet,
// and reports whether to keep it. Its numbers cannot decide that, since a steady
// benchmark equals its own mean.
func (r *reader) checkFooter(row table.Row) bool {
	name := ""
	for _, c := range r.columns {
		cell := row.Cell(c.index)
		isLabel := c.role == labelRole || c.role == hostRole || c.role == dateRole || c.role == commitDateRole
		switch named := footerName.MatchString(cell); {
		case named && (isLabel || c.role == ignoredRole && c.index == 0):
			r.out.Warnf("left out a row whose %s is %q", c.key, cell)
			return false
		case isLabel && cell != "":
			return true // A row with its own label was written by a script.
		case named && (c.role == workloadRole || c.role == groupRole || c.role == parameterRole):
			name = cell
		}
	}
	if name != "" {
		r.out.Warnf("kept %q as a benchmark: remove the row if it only sums up others", name)
	}
	return true
}

func isExitCode(c *column) bool { return strings.HasPrefix(c.key, "exit") || c.key == "returncode" }

func (r *reader) succeeded(row table.Row) bool {
	for _, c := range r.columns {
		if c.role != statusRole {
			continue
		}
		cell := row.Cell(c.index)
		failed := failure.MatchString(cell)
		if isExitCode(c) {
			failed = cell != "0" && cell != ""
		} else if c.key != "status" {
			failed = failed || cell == "0"
		}
		if failed {
			r.out.Warnf("left out %s, whose %s is %.40q", cmp.Or(r.cell(row, workloadRole), "a row"), c.key, cell)
			return false
		}
		// In a column named status, scripts write 1 for either outcome.
		if !success.MatchString(cell) || c.key == "status" && cell == "1" {
			r.out.Warnf("kept rows whose %s is %.40q: write ok or failed to say which that is", c.key, cell)
		}
	}
	return true
}

func (r *reader) run(row table.Row) (*builder.Run, error) {
	own, host := label.Set{}, ""
	for _, c := range r.columns {
		switch cell := row.Cell(c.index); c.role {
		case labelRole:
			own.Add(cmp.Or(labelKeys[c.key], c.key), cell)
		case hostRole:
			host = label.Machine(cell)
		}
	}
	set := own.Over(r.notes.current())
	labels, err := set.Labels()
	if err != nil {
		return nil, err
	}
	if mangledHash.MatchString(labels.Commit) {
		return nil, fmt.Errorf("a spreadsheet has made the number %s of a commit: import that column as text", labels.Commit)
	}
	labels.Machine = cmp.Or(labels.Machine, host)
	if cell := r.cell(row, commitDateRole); cell != "" {
		if labels.CommitTime, err = r.commitDates.read(cell); err != nil {
			return nil, err
		}
	}
	when, err := r.dates.read(strings.TrimSpace(r.cell(row, dateRole) + " " + r.cell(row, clockRole)))
	if err != nil {
		return nil, err
	}
	return r.runs.Of(labels, when), nil
}

type inputKey struct {
	name   string
	column int
}

type firstInput struct {
	workload *builder.Workload
	cell     string
}

// checkInput warns where rows were pooled that may be of different inputs: a
// column such as size_kb or shards can be a result as well as a parameter.
func (r *reader) checkInput(w *builder.Workload, name string, c *column, row table.Row) {
	key, cell := inputKey{name, c.index}, row.Cell(c.index)
	first, seen := r.inputs[key]
	if !seen {
		r.out.Memory.Take(200 + len(cell))
	}
	if first.workload != w {
		r.inputs[key] = firstInput{w, strings.Clone(cell)}
	} else if first.cell != cell {
		r.out.Warnf("rows that differ in %q were read as repetitions: if it is a parameter, name it param_%s", c.name, heading.Key(c.name))
	}
}
