package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

// clockSkew is how far ahead a run's time may be. One sample from the future
// can make Prometheus refuse all current ones.
const clockSkew = 10 * time.Minute

// A limitError refuses a file for what it would make of the ledger.
type limitError struct{ error }

// check refuses a run that is past a limit.
func (r *Reader) check(run *result.Run, now time.Time) error {
	if at := TimeOf(run.Labels); at.After(now.Add(clockSkew)) {
		return fmt.Errorf("its time, %s, is in the future: check the runner's clock and time zone", at.Format(time.RFC3339))
	}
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

// A trackBudget counts the tracks added in the last hour. A label that changes
// on every run would otherwise fill the ledger and the TSDB unnoticed.
// It is used only within transactions, which take turns.
type trackBudget struct {
	limit int
	spent []spending
}

type spending struct {
	at     time.Time
	tracks int
}

func (b *trackBudget) spend(tracks int, now time.Time) error {
	if tracks == 0 {
		return nil
	}
	b.spent = slices.DeleteFunc(b.spent, func(s spending) bool { return now.Sub(s.at) >= time.Hour })
	total := tracks
	for _, s := range b.spent {
		total += s.tracks
	}
	if total > b.limit {
		return limitError{fmt.Errorf("it would make more than %d new tracks in an hour (limits.new_tracks_per_hour): does a workload, machine or toolchain get a new name on each run?", b.limit)}
	}
	b.spent = append(b.spent, spending{now, tracks})
	return nil
}
