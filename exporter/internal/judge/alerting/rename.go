package alerting

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// firstResults returns the tracks that have had one level, by the time of its first run.
// No two runs of a suite have the same time.
func (al *Alerter) firstResults() map[int64][]*ledger.Track {
	stepped, byTime := map[ledger.TrackID]bool{}, map[int64][]*ledger.Track{}
	for _, s := range al.ledger.Steps() {
		stepped[s.Track] = true
	}
	for _, t := range al.ledger.Tracks() {
		if state := al.ledger.State(t.ID); state.Judged() && !stepped[t.ID] {
			byTime[state.Since] = append(byTime[state.Since], t)
		}
	}
	return byTime
}

// renameRule returns the rule that would give a vanished workload's history to one that
// appeared in its place, or nothing if none of those that appeared is like it.
func (al *Alerter) renameRule(gone *ledger.Track, appeared []*ledger.Track) string {
	// Each of the two is from 0 to 1. A like name and a like level are both needed, unless one is very like.
	likeness := func(t *ledger.Track) float64 {
		old, now := al.ledger.State(gone.ID).Baseline, al.ledger.State(t.ID).Baseline
		level := 1.0
		if old != now {
			level = max(0, 1-2*math.Abs(now-old)/max(math.Abs(old), math.Abs(now)))
		}
		return sharedEnds(gone.Workload, t.Workload) + level
	}
	// Where a whole suite was renamed, comparing each pair would take long, and one rule with a pattern is better.
	const maxCandidates = 500
	appeared = slices.DeleteFunc(slices.Clone(appeared[:min(len(appeared), maxCandidates)]), func(t *ledger.Track) bool {
		return t.Suite != gone.Suite || t.Measure != gone.Measure || t.Phase != gone.Phase || likeness(t) < 0.9
	})
	if len(appeared) == 0 {
		return ""
	}
	best := slices.MaxFunc(appeared, func(a, b *ledger.Track) int { return cmp.Compare(likeness(a), likeness(b)) })
	quoted := func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
	pattern := func(s string) string { return quoted(regexp.QuoteMeta(s)) }
	name := func(s string) string { return quoted(strings.ReplaceAll(s, "$", "$$")) }
	match, to := "suite: "+pattern(gone.Suite), "workload: "+name(best.Workload)
	if best.Group != gone.Group {
		to = "group: " + name(best.Group) + ", " + to
	}
	if gone.Group != "" {
		match += ", group: " + pattern(gone.Group)
	}
	return fmt.Sprintf("{action: rename, %s, workload: %s, to: {%s}}", match, pattern(gone.Workload), to)
}

// sharedEnds returns the share of the longer of two names that both begin or end with.
func sharedEnds(a, b string) float64 {
	a, b = strings.TrimPrefix(a, "Benchmark"), strings.TrimPrefix(b, "Benchmark")
	shorter, start, end := min(len(a), len(b)), 0, 0
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return float64(start+end) / float64(max(len(a), len(b), 1))
}
