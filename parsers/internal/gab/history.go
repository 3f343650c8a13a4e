package gab

import (
	"slices"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/tally"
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

func readHistory(doc *jsondoc.Document, out *tally.File) error {
	var history struct {
		Suites jsondoc.Ordered[[]entry] `json:"entries"`
	}
	if err := doc.Decode(&history); err != nil {
		return err
	}
	type entryRun struct {
		*entry
		run *tally.Run
	}
	var all []entryRun
	for _, suite := range history.Suites {
		for i := range suite.Value {
			e := &suite.Value[i]
			all = append(all, entryRun{e, out.Run(e.labels(suite.Name, out))})
		}
	}
	// The oldest entry names a measure, so that a new one changes none before it.
	slices.SortStableFunc(all, func(a, b entryRun) int { return a.run.Labels.RunTime.Compare(b.run.Labels.RunTime) })
	measures := newMeasures(out)
	for _, e := range all {
		e.addTo(e.run, measures, out)
	}
	return nil
}

// labels takes nothing from the entry's place, which changes as old ones are
// dropped. Its date is the key that tells reruns apart.
func (e *entry) labels(suite string, out *tally.File) result.Labels {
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

func (e *entry) addTo(run *tally.Run, measures *measures, out *tally.File) {
	type track struct{ group, name, unit string }
	seen := map[track]bool{}
	for _, f := range e.figures() {
		value, err := strconv.ParseFloat(f.value, 64)
		switch {
		case f.name == "":
			out.Warnf("left out a benchmark that has no name")
			continue
		case err != nil:
			out.Warnf("%s: left out %.40q, which is not a number", f.name, f.value)
			continue
		case value == 0 && e.Tool == googleTool:
			out.Warnf("%s failed or was skipped", f.name)
			continue
		}
		// Only these harnesses repeat a benchmark. Others may have two of one name.
		key := track{f.group, f.name, f.unit}
		if seen[key] && e.Tool != goTool && e.Tool != googleTool {
			out.Warnf("%s is there several times in one run, which were taken as repetitions", f.name)
		}
		seen[key] = true
		w := run.Workload(f.group, f.name)
		w.Add(phase.Total, measures.get(f.unit, string(e.Tool)), value)
		if f.inverse {
			w.Add(phase.Total, measures.get("s", ""), 1/value)
		}
	}
}
