package csv

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/result"
)

// A role is what a column is for.
type role int

const (
	undecided role = iota
	ignoredRole
	numberRole
	parameterRole
	labelRole
	hostRole
	statusRole
	// A table has one column at most of each of these.
	workloadRole
	groupRole
	phaseRole
	measureRole
	valueRole
	unitRole
	betterRole
	dateRole
	clockRole
	commitDateRole
	roleCount
)

// headings lists the keys of each role. If a table has two for one role, the earlier
// in the list wins.
var headings = [roleCount][]string{
	ignoredRole: strings.Fields(`rep repeat repetition repetitions iter iters iteration iterations trial trials runs round rounds
		sample samples attempt index # run_number run_index note notes remark remarks comment comments description message commit_message subject
		author error error_message pid parent_phase extra range`),
	parameterRole: strings.Fields(`n size input input_size length len threads num_threads jobs workers procs cores cpus gpus concurrency
		batch batch_size level depth width height scale arg param seed`),
	labelRole:      strings.Fields(`commit sha rev revision run_id build_id build_number`),
	hostRole:       strings.Fields(`host hostname host_name`),
	statusRole:     strings.Fields(`status ok success passed exit_code exit_status returncode`),
	workloadRole:   strings.Fields(`workload benchmark benchmark_name bench name test test_name testcase test_case case scenario`),
	groupRole:      strings.Fields(`group package pkg category`),
	phaseRole:      strings.Fields(`phase stage`),
	measureRole:    strings.Fields(`measure metric metric_name measurement`),
	valueRole:      strings.Fields(`value`),
	unitRole:       strings.Fields(`unit units time_unit`),
	betterRole:     strings.Fields(`better`),
	dateRole:       strings.Fields(`timestamp datetime date_time date run_date started_at created_at ts day`),
	commitDateRole: strings.Fields(`commit_time commit_date commit_timestamp committed_at`),
}

var roles = func() map[string]role {
	roles := map[string]role{}
	for r, keys := range headings {
		for _, key := range keys {
			roles[key] = role(r)
		}
	}
	return roles
}()

// labelKeys maps the headings that only tables use to the label keys that all formats share.
var labelKeys = map[string]string{
	"sha": "git_revision", "rev": "git_revision", "revision": "git_revision",
	"run_id": "run", "build_id": "run", "build_number": "run", "version": "git_tag",
}

// timeStems are the names for a benchmark's elapsed time. The first that a table has
// becomes the measure time.
var timeStems = strings.Fields(`time median median_time time_median mean mean_time time_mean avg avg_time time_avg average
	elapsed elapsed_time duration wall_time wall real_time real runtime run_time execution_time total_time latency`)

var (
	// spread matches a column that only describes the noise of another, and would
	// raise alerts of its own.
	spread  = regexp.MustCompile(`(?:^|_)(?:std|stdev|stddev|std_dev|sd|stderr|variance|mad|iqr|cv|ci|error|err)$`)
	extreme = regexp.MustCompile(`(?:^|_)(?:min|max|p\d+)(?:_time)?$`)
	// outcome matches a column that is a result, even if it holds whole numbers and
	// comes before the times.
	outcome = regexp.MustCompile(`score|fps|throughput|rate|ops|errors|misses|memory|rss|result|(?:binary|code|file|output)_size`)
	// timeLast matches a heading such as build_time, and knownRate one that is a count per second.
	timeLast   = regexp.MustCompile(`(?:^|_)(?:time|latency|duration|elapsed|runtime)(?:_(?:mean|median|avg|min|max|p\d+))?$`)
	knownRate  = regexp.MustCompile(`(?:^|_)(?:[qrt]ps|iops|throughput)(?:_(?:mean|median|avg|min|max|p\d+))?$`)
	counter    = regexp.MustCompile(`(?i)^(?:run[-_ ]?)?\d{1,3}$`)
	version    = regexp.MustCompile(`^v?\d+\.\d`)
	wholeDigit = regexp.MustCompile(`^\d+$`)
	boolean    = regexp.MustCompile(`(?i)^(?:true|false)$`)
)

func isTime(stem string) bool { return stem == result.CPUTime || slices.Contains(timeStems, stem) }

// A column is a heading and the role that it was given.
type column struct {
	index   int
	name    string
	key     string
	role    role
	heading heading.Heading
	// guessed marks numbers that are taken for a parameter, and might be results.
	guessed bool
	// mayBeInput marks numbers that are taken for results, and might be a parameter.
	mayBeInput bool
}

// A layout is the meaning of a table's columns.
type layout struct {
	columns []*column
	// single holds the index of the column for each role that only one can have, or -1.
	single [roleCount]int
	// rows reads the file again each time, so what all columns need is gathered in one pass.
	rows      iter.Seq[table.Row]
	firstLine int
	firsts    []string        // by column
	leads     map[*column]int // of numbers over words
	// unnamed are the columns that have cells, but no heading and so no role.
	unnamed []*column
}

func newLayout(header table.Header, units table.Row, rows iter.Seq[table.Row]) (*layout, error) {
	l := &layout{rows: rows, firstLine: firstOf(rows).Line, firsts: firstCells(rows, len(header))}
	for i, name := range header {
		c := &column{index: i, name: name, key: heading.Key(strings.TrimPrefix(name, "# ")), heading: parseHeading(name, header)}
		if c.key == "" {
			l.addUnnamed(c)
			continue
		}
		if err := c.takeUnit(units.Cell(i)); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(l.columns, func(other *column) bool { return other.key == c.key }) {
			return nil, fmt.Errorf("two columns are named %q: rename one", name)
		}
		c.role = l.roleByName(c)
		l.columns = append(l.columns, c)
	}
	l.chooseSingles()
	for _, c := range l.columns {
		if c.role == undecided {
			c.role = l.roleByCells(c)
		}
	}
	l.findWorkload()
	l.findParameters()
	l.checkVersions()
	return l, nil
}

func (l *layout) roleByName(c *column) role {
	first := l.first(c)
	switch r := roles[c.key]; {
	case c.key == "run" && counter.MatchString(first):
		return ignoredRole // It numbers repetitions.
	case c.key == "user" && !startsNumber.MatchString(first):
		return ignoredRole // With a number, it is CPU time.
	case r != undecided:
		return r
	case label.IsKey(c.key), c.key == "version" && version.MatchString(first):
		return labelRole
	case c.heading.Stem == "value":
		return valueRole
	case c.heading.Stem == "timestamp":
		return dateRole
	case strings.HasPrefix(c.key, "param_"):
		c.key = strings.TrimPrefix(c.key, "param_")
		return parameterRole
	case spread.MatchString(c.heading.Stem) && c.heading.Unit.Base != result.Ratio:
		return ignoredRole
	default:
		return undecided
	}
}

// chooseSingles gives each role that only one column can have to the column whose
// key comes first in headings.
func (l *layout) chooseSingles() {
	for r := range roleCount {
		l.single[r] = -1
	}
	for r := workloadRole; r < roleCount; r++ {
		// A heading that only resembles those listed comes last.
		rank := func(c *column) int { return slices.Index(append(slices.Clip(headings[r]), c.key), c.key) }
		candidates := l.with(r)
		slices.SortStableFunc(candidates, func(a, b *column) int { return cmp.Compare(rank(a), rank(b)) })
		for i, c := range candidates {
			switch {
			case i == 0:
				l.single[r] = c.index
			case r == dateRole || r == commitDateRole:
				c.role = ignoredRole
			default:
				c.role = undecided
			}
		}
	}
}

// with returns the columns that have a role.
func (l *layout) with(r role) []*column {
	return slices.DeleteFunc(slices.Clone(l.columns), func(c *column) bool { return c.role != r })
}

func (l *layout) assign(c *column, r role) role {
	c.role, l.single[r] = r, c.index
	return r
}

// firstCells returns each column's first cell that is not missing.
func firstCells(rows iter.Seq[table.Row], columns int) []string {
	firsts := make([]string, columns)
	for row := range rows {
		for i, cell := range row.Cells[:min(len(row.Cells), len(firsts))] {
			if firsts[i] == "" && cell != "" && !missing.MatchString(cell) {
				firsts[i] = cell
				columns--
			}
		}
		if columns == 0 {
			break
		}
	}
	return firsts
}

func (l *layout) first(c *column) string { return l.firsts[c.index] }

// all reports whether each of a column's cells is missing or passes the test.
func (l *layout) all(c *column, test func(string) bool) bool {
	for row := range l.rows {
		if cell := row.Cell(c.index); !test(cell) && !missing.MatchString(cell) {
			return false
		}
	}
	return true
}

func (l *layout) roleByCells(c *column) role {
	first := l.first(c)
	switch {
	case c.key == result.Time && l.single[dateRole] >= 0 && timeOfDay.MatchString(first):
		return l.assign(c, clockRole)
	case looksLikeDate.MatchString(first), c.key == result.Time && unixTime.MatchString(first) && l.hasOtherTime(c):
		if l.single[dateRole] >= 0 {
			return ignoredRole
		}
		return l.assign(c, dateRole)
	case c.heading.HasUnit(), isTime(c.key), l.mostlyNumeric(c):
		return numberRole
	default:
		return parameterRole
	}
}

func (l *layout) mostlyNumeric(c *column) bool {
	if l.leads == nil {
		l.leads = map[*column]int{}
		open := slices.DeleteFunc(l.with(undecided), func(c *column) bool { return c.heading.HasUnit() || isTime(c.key) })
		for row := range l.rows {
			for _, c := range open {
				if isNumeric(row, c.index) {
					l.leads[c]++
				} else if !missing.MatchString(row.Cell(c.index)) {
					l.leads[c]--
				}
			}
		}
	}
	return l.leads[c] >= 0
}

// hasOtherTime reports whether the table has its results in a column other than c.
func (l *layout) hasOtherTime(c *column) bool {
	return l.single[valueRole] >= 0 || slices.ContainsFunc(l.columns, func(other *column) bool {
		return other != c && other.heading.Unit.Base == result.Seconds
	})
}

// findWorkload makes the first column of text the workload, if no heading names one.
func (l *layout) findWorkload() {
	if l.single[workloadRole] >= 0 {
		return
	}
	for _, c := range l.with(parameterRole) {
		first := l.first(c)
		switch {
		case boolean.MatchString(first):
			// With no workload column, a constant flag describes the run and is not a parameter.
			if l.all(c, func(cell string) bool { return cell == first }) {
				c.role = ignoredRole
			}
		case l.single[workloadRole] < 0 && first != "" && !startsNumber.MatchString(first):
			l.assign(c, workloadRole)
		}
	}
}

// findParameters decides which columns of numbers with no unit are parameters: those
// before a value column, and whole numbers between a benchmark's name and its times.
func (l *layout) findParameters() {
	values := l.with(numberRole)
	firstTime := slices.IndexFunc(values, func(c *column) bool { return c.heading.HasUnit() || isTime(c.key) })
	for i, c := range values {
		if c.heading.HasUnit() || isTime(c.key) || outcome.MatchString(c.key) || extreme.MatchString(c.key) || l.first(c) == "" {
			continue
		}
		if c.index < l.single[valueRole] || i < firstTime && l.single[workloadRole] >= 0 && l.all(c, wholeDigit.MatchString) {
			c.role, c.guessed = parameterRole, c.index > l.single[valueRole]
		}
	}
	for _, c := range l.with(numberRole) {
		c.mayBeInput = roles[c.heading.Stem] == parameterRole || len(values) > 1 && wholeDigit.MatchString(l.first(c)) && !c.heading.HasUnit() &&
			!isTime(c.key) && !timeLast.MatchString(c.key) && !outcome.MatchString(c.key) && !extreme.MatchString(c.key) && !knownRate.MatchString(c.key)
	}
	for _, c := range l.with(parameterRole) {
		c.guessed = c.guessed || c.key == "size" && l.single[workloadRole] < 0
	}
}

// versionSample bounds the workloads whose versions are remembered.
const versionSample = 100_000

// checkVersions makes a version column a parameter if each workload has its own
// version, as when programs are compared. A version that the workloads share is a
// release tag.
func (l *layout) checkVersions() {
	for _, c := range l.with(labelRole) {
		if c.key != "version" || l.single[workloadRole] < 0 {
			continue
		}
		versions, released := map[string]string{}, false
		for row := range l.rows {
			workload := row.Cell(l.single[workloadRole])
			versions[workload] = cmp.Or(versions[workload], row.Cell(c.index))
			if released = versions[workload] != row.Cell(c.index); released || len(versions) > versionSample {
				break
			}
		}
		if first := l.first(c); !released && !l.all(c, func(cell string) bool { return cell == first }) {
			c.role = parameterRole
		}
	}
}
