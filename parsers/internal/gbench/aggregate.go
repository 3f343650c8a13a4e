package gbench

import (
	"cmp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/phase"
)

// standardAggregates are those that every repeated benchmark gets.
var standardAggregates = []string{"mean", "median", "stddev", "cv"}

// manyRepetitions helps to recognise an aggregate, whose iterations are its number
// of repetitions. Most benchmarks have more iterations than this.
const manyRepetitions = 1000

// addAggregates adds the benchmarks whose repetitions the report leaves out.
func (r *report) addAggregates(aggregates []*row, run *builder.Run, out *builder.File) error {
	hasRepetitions := map[string]bool{}
	for _, row := range r.Rows {
		if !row.isAggregate {
			hasRepetitions[row.name] = true
		}
	}
	type key struct{ name, aggregate string }
	byKey := map[key]*row{}
	for _, row := range aggregates {
		byKey[key{row.name, row.aggregate}] = row
	}
	for _, row := range aggregates {
		if hasRepetitions[row.name] {
			continue
		}
		out.Line = row.line
		centre := cmp.Or(byKey[key{row.name, "median"}], byKey[key{row.name, "mean"}])
		if centre == nil {
			out.Warnf("%s has no repetitions, median or mean", row.name)
			continue
		}
		if row.aggregate != centre.aggregate {
			continue
		}
		w := run.Workload(r.Context.program(), row.name)
		for _, val := range row.measured(out) {
			w.Set(phase.Total, row.measure(val.key, out), builder.Summary{
				Value:  val.number,
				StdDev: byKey[key{row.name, "stddev"}].value(val.key),
				// Not all files give a count, but a deviation implies at least two.
				N: cmp.Or(row.repetitions, 2),
			})
		}
		if err := out.EndLine(nil); err != nil {
			return err
		}
	}
	return nil
}

// inferAggregates marks the aggregates in text and in old JSON, where only a suffix
// shows them. A benchmark may really be called "BM_mean", so it also needs a
// "BM_stddev", repetitions of "BM", or a "BM_median" with the same count.
func inferAggregates(rows []*row) {
	byName, count := map[string]*row{}, map[string]int{}
	for _, r := range rows {
		if !r.described {
			byName[r.name] = r
			count[r.name]++
		}
	}
	isAggregate := func(r *row, name, suffix string) bool {
		mean, median := byName[name+"_mean"], byName[name+"_median"]
		repeated := byName[name+"_stddev"] != nil ||
			mean != nil && count[name] > count[name+"_mean"] ||
			mean != nil && median != nil && median.iterations == mean.iterations && mean.iterations <= manyRepetitions
		// A user-defined statistic has the same count as the mean.
		return repeated && (slices.Contains(standardAggregates, suffix) ||
			mean != nil && r.iterations > 0 && r.iterations == mean.iterations && count[r.name] == count[name+"_mean"])
	}
	for _, r := range rows {
		for i := len(r.name); !r.described && !r.isAggregate && i > 0; {
			if i = strings.LastIndexByte(r.name[:i], '_'); i > 0 && isAggregate(r, r.name[:i], r.name[i+1:]) {
				r.name, r.aggregate, r.isAggregate = r.name[:i], r.name[i+1:], true
			}
		}
	}
}

// dropTrailingMean drops the last row of a file that may go on, if it is a mean
// whose median is still to come.
func (r *report) dropTrailingMean(out *builder.File) {
	if len(r.Rows) == 0 {
		return
	}
	last := r.Rows[len(r.Rows)-1]
	name, suffixed := strings.CutSuffix(last.name, "_mean")
	if last.aggregate != "mean" && (last.described || !suffixed || last.iterations > manyRepetitions) {
		return
	}
	if !slices.ContainsFunc(r.Rows, func(r *row) bool { return r.name == name+"_median" || r.name == name+"_stddev" }) {
		out.Warnf("left out the mean of %s, whose median has not been written", name)
		r.Rows = r.Rows[:len(r.Rows)-1]
	}
}
