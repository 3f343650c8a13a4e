package ledger

import (
	"maps"
	"slices"
)

// A DetailChange is a detail that differs between two runs. A value is empty where its run lacks the detail.
type DetailChange struct{ Key, Before, After string }

// ChangedDetails returns the details that differ between the runs on either side of a step, in order of key.
func (l Findings) ChangedDetails(s *Step) (changes []DetailChange) {
	base, run := l.Run(s.BaseRun), l.Run(s.Run)
	// That details have begun to be given says nothing of what they were.
	if base.Details == "" || run.Details == "" {
		return nil
	}
	before, after := base.DetailMap(), run.DetailMap()
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if before[key] != after[key] {
			changes = append(changes, DetailChange{key, before[key], after[key]})
		}
	}
	return changes
}
