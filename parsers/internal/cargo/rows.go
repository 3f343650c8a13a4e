package cargo

import (
	"fmt"
	"math"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/result"
)

// A benchmark is a name in the binary of one target.
type benchmark struct{ target, build, name string }

type track struct {
	benchmark
	measure string
}

// A row is one value as the log gives it.
type row struct {
	value
	line int
	// repetitions are given only by cargo-criterion's JSON, which sets exact.
	repetitions []float64
	exact       bool
}

// rows holds values back until it is known which of them repeat each other.
type rows struct {
	order   []track
	byTrack map[track][]row
}

func (r *reader) add(target, name string, entry row) {
	if r.rows.byTrack == nil {
		r.rows.byTrack = map[track][]row{}
	}
	t := track{benchmark{target, r.build, name}, entry.measure}
	if r.rows.byTrack[t] == nil {
		r.rows.order = append(r.rows.order, t)
	}
	r.out.Memory.Take(600 + len(name) + 8*len(entry.repetitions))
	entry.line = r.out.Line
	r.rows.byTrack[t] = append(r.rows.byTrack[t], entry)
}

func (rs *rows) addTo(out *builder.File) error {
	run := out.Run(result.Labels{})
	groups, builds := map[benchmark]string{}, map[benchmark]int{}
	for _, t := range rs.order {
		rows := rs.byTrack[t]
		// cargo-criterion prints each result both for people and as JSON.
		if slices.ContainsFunc(rows, func(r row) bool { return r.exact }) {
			rows = slices.DeleteFunc(rows, func(r row) bool { return !r.exact })
		}
		out.Line = rows[len(rows)-1].line

		group, known := groups[t.benchmark]
		if !known {
			// Packages of a workspace may name their targets alike, and the log names no package.
			anyBuild := benchmark{target: t.target, name: t.name}
			builds[anyBuild]++
			if group = t.target; builds[anyBuild] > 1 {
				group = fmt.Sprintf("%s#%d", t.target, builds[anyBuild])
				out.Warnf("%s is in two binaries named %s, and the later has the group %s: give the targets names of their own", t.name, t.target, group)
			}
			groups[t.benchmark] = group
		}

		t.addRows(run.Workload(group, t.name), rows, out)
		if err := out.EndLine(nil); err != nil {
			return err
		}
	}
	return nil
}

// farApart is the factor beyond which two values are unlikely to be repetitions.
const farApart = 2

func (t track) addRows(w *builder.Workload, rows []row, out *builder.File) {
	if r := rows[0]; len(rows) == 1 {
		w.Set(phase.Total, out.Measure(r.measure, r.unit), builder.Summary{Value: r.number, Repetitions: r.repetitions})
		return
	}
	if t.build == "" {
		out.Warnf("%s is there %d times and was pooled: if these are different targets, keep cargo's Running lines with 2>&1", t.name, len(rows))
	}
	least, most := math.Inf(1), 0.0
	for _, r := range rows {
		w.Add(phase.Total, out.Measure(r.measure, r.unit), r.number)
		least, most = min(least, r.unit.ToBase(r.number)), max(most, r.unit.ToBase(r.number))
	}
	if t.build != "" && most > farApart*least {
		out.Warnf("%s is there %d times and was pooled, but its values are far apart: if these are different benchmarks, give each its own name", t.name, len(rows))
	}
}
