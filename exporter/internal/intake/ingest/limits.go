package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

// A limitError rejects a file that would take the ledger past a limit.
type limitError struct{ error }

// check rejects a run that exceeds a limit.
func (r *Reader) check(run *result.Run) error {
	if err := r.checkResults(len(run.Samples)); err != nil {
		return err
	}
	for name, value := range labeling.All(run.Labels) {
		if err := r.checkLabel(name, value); err != nil {
			return err
		}
	}
	for i := range run.Samples {
		s := &run.Samples[i]
		if err := cmp.Or(
			r.checkLabel("group", s.Group), r.checkLabel("workload", s.Workload),
			r.checkLabel("phase", s.Phase), r.checkLabel("measure", s.Measure),
		); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkResults(n int) error {
	if n > r.limits.ResultsPerRun {
		return limitError{fmt.Errorf("its run has %d results, and a run may have %d (limits.results_per_run)", n, r.limits.ResultsPerRun)}
	}
	return nil
}

func (r *Reader) checkLabel(name, value string) error {
	if len(value) > r.limits.LabelBytes {
		return fmt.Errorf("the %s %.40q… has %d bytes, and a label may have %d (limits.label_bytes)", name, value, len(value), r.limits.LabelBytes)
	}
	return nil
}

// checkTracks applies the limit on a file's tracks, before the ledger spends time on them. It
// reserves the memory of their labels, which they share in the file but not in the ledger.
func (r *Reader) checkTracks(runs []result.Run, memory *meter) error {
	seen := map[result.Track]map[result.Key]bool{}
	tracks := 0
	for i := range runs {
		t := runs[i].Track(result.Key{})
		if seen[t] == nil {
			seen[t] = map[result.Key]bool{}
		}
		keys, size := seen[t], 0
		for j := range runs[i].Samples {
			k := &runs[i].Samples[j].Key
			// A history mostly repeats the run before, which is quicker to compare than to look up.
			if i > 0 && j < len(runs[i-1].Samples) && *k == runs[i-1].Samples[j].Key && t == runs[i-1].Track(result.Key{}) || keys[*k] {
				continue
			}
			if i < len(runs)-1 { // A run has each key once, so only later runs need them.
				keys[*k] = true
			}
			if tracks++; tracks > r.limits.TracksPerFile {
				return fmt.Errorf("it has more than %d tracks (limits.tracks_per_file): split it", r.limits.TracksPerFile)
			}
			size += len(t.Suite) + len(t.Branch) + len(t.Toolchain) + len(t.Machine) + len(k.Group) + len(k.Workload) + len(k.Phase) + len(k.ParentPhase) + len(k.Measure)
		}
		if err := memory.reserve(size); err != nil {
			return err
		}
	}
	return nil
}

// A trackBudget counts the tracks added in the last hour. A label that changes
// on every run would otherwise fill the ledger and the TSDB unnoticed.
// It is used only within transactions, which run one at a time.
type trackBudget struct {
	spent []newTracks
}

type newTracks struct {
	at     time.Time
	tracks int
}

func (b *trackBudget) spend(tracks, limit int, now time.Time) error {
	if tracks == 0 {
		return nil
	}
	b.spent = slices.DeleteFunc(b.spent, func(s newTracks) bool { return now.Sub(s.at) >= time.Hour })
	total := tracks
	for _, s := range b.spent {
		total += s.tracks
	}
	if total > limit {
		return limitError{fmt.Errorf("it would make more than %d new tracks in an hour (limits.new_tracks_per_hour): does a workload, machine or toolchain get a new name on each run?", limit)}
	}
	b.spent = append(b.spent, newTracks{now, tracks})
	return nil
}
