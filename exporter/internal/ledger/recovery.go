package ledger

import "github.com/benchtail/benchtail/exporter/series"

// Recovery returns the step that undid a recovered one, or nil if that was too small to be recorded.
func (l Findings) Recovery(s *Step) *Step {
	if s.RecoveredRun != 0 {
		for _, later := range l.Steps() {
			if l.undoes(later, s) {
				return later
			}
		}
	}
	return nil
}

// Undone returns the steps that a step has undone.
func (l Findings) Undone(s *Step) (undone []*Step) {
	for _, earlier := range l.Steps() {
		if l.undoes(s, earlier) {
			undone = append(undone, earlier)
		}
	}
	return undone
}

func (l Findings) undoes(later, earlier *Step) bool {
	return earlier.RecoveredRun == later.Run && earlier.RecoveredTrack == later.Track && earlier.State == series.StateRecovered && later.State != StateRetired
}
