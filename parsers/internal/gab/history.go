package gab

import (
	"slices"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/result"
)

// An entry is one run. Its fields take any type, since the action stores what
// scripts give it, and one odd value must not cost the whole history.
type entry struct {
	Commit struct {
		ID        jsondoc.Scalar `json:"id"`
		Timestamp jsondoc.Scalar `json:"timestamp"`
	} `json:"commit"`
	Date jsondoc.Scalar `json:"date"`
	Tool jsondoc.Scalar `json:"tool"`
	Rows []row          `json:"benches"`
}

type row struct {
	Name  jsondoc.Scalar `json:"name"`
	Value jsondoc.Scalar `json:"value"`
	Unit  jsondoc.Scalar `json:"unit"`
	Extra jsondoc.Scalar `json:"extra"`
}

func readHistory(doc *jsondoc.Document, out *builder.File) error {
	var history struct {
		Suites jsondoc.Ordered[[]entry] `json:"entries"`
	}
	if err := doc.Decode(&history); err != nil {
		return err
	}
	type entryRun struct {
		*entry
		run *builder.Run
	}
	var all []entryRun
	for _, suite := range history.Suites {
		for i := range suite.Value {
			e := &suite.Value[i]
			all = append(all, entryRun{e, out.Run(e.labels(suite.Name, out))})
		}
	}
	// Oldest first, so that a new entry cannot change the name of an earlier one's measure.
	slices.SortStableFunc(all, func(a, b entryRun) int { return a.run.Labels.RunTime.Compare(b.run.Labels.RunTime) })
	measures := newMeasures(out)
	for _, e := range all {
		e.addTo(e.run, measures, out)
	}
	return nil
}

// labels ignores the entry's index, which changes as old entries are dropped. Its
// date is the key that tells reruns apart.
func (e *entry) labels(suite string, out *builder.File) result.Labels {
	labels := result.Labels{Suite: suite, Commit: string(e.Commit.ID), RunKey: string(e.Date)}
	var err error
	if labels.CommitTime, err = label.Time(string(e.Commit.Timestamp)); err != nil {
		out.Warnf("left out the time of commit %s: %v", labels.Commit, err)
	}
	if ms, err := strconv.ParseFloat(string(e.Date), 64); err == nil && 0 < ms && ms < 1e14 {
		labels.RunTime = time.UnixMilli(int64(ms)).UTC()
	}
	return labels
}

func (e *entry) addTo(run *builder.Run, measures *measures, out *builder.File) {
	type track struct{ group, name, unit string }
	seen := map[track]bool{}
	for _, val := range e.values() {
		number, err := strconv.ParseFloat(val.number, 64)
		switch {
		case val.name == "":
			out.Warnf("left out a benchmark that has no name")
			continue
		case err != nil:
			out.Warnf("%s: left out %.40q, which is not a number", val.name, val.number)
			continue
		case number == 0 && e.Tool == googleTool:
			out.Warnf("%s failed or was skipped", val.name)
			continue
		}
		// Only these harnesses repeat a benchmark. Others may have two of one name.
		key := track{val.group, val.name, val.unit}
		if seen[key] && e.Tool != goTool && e.Tool != googleTool {
			out.Warnf("%s is there several times in one run, which were taken as repetitions", val.name)
		}
		seen[key] = true
		w := run.Workload(val.group, val.name)
		w.Add(phase.Total, measures.get(val.unit, string(e.Tool)), number)
		if val.inverse {
			w.Add(phase.Total, measures.get("s", ""), 1/number)
		}
	}
}
