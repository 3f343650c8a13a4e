package ingest

import (
	"fmt"
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

// clockSkew is how far ahead a run's time may be. One sample from the future
// can make Prometheus refuse all current ones.
const clockSkew = 10 * time.Minute

// A clock that was never set starts in 1970, 1980 or 2000. Some repositories do have
// commits from before the last of these.
var (
	earliestCommit = time.Date(1981, 1, 1, 0, 0, 0, 0, time.UTC)
	earliestRun    = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
)

// withoutImplausible returns l without the times that cannot be true, and a warning for each.
// They only must not date a run: it is still known by them when its file is read again.
func withoutImplausible(l result.Labels, now time.Time) (_ result.Labels, warnings []string) {
	check := func(what string, t *time.Time, earliest time.Time) {
		why := "is too long ago"
		if t.After(now.Add(clockSkew)) {
			why = "is in the future"
		} else if t.IsZero() || !t.Before(earliest) {
			return
		}
		warnings = append(warnings, fmt.Sprintf("%s, %s, %s and was not used: check the runner's clock and time zone", what, t.UTC().Format(time.RFC3339), why))
		*t = time.Time{}
	}
	check("the commit's time", &l.CommitTime, earliestCommit)
	check("the merge base's time", &l.MergeBaseTime, earliestCommit)
	check("the harness's run time", &l.RunTime, earliestRun)
	return l, warnings
}

// timeWarnings names the implausible times of the first run that has any.
func timeWarnings(runs []result.Run, now time.Time) []string {
	for i := range runs {
		if _, warnings := withoutImplausible(runs[i].Labels, now); warnings != nil {
			return warnings
		}
	}
	return nil
}

// plausible returns the labels that a run of the file has in the ledger.
func (p *placer) plausible(run *result.Run) result.Labels {
	l, _ := withoutImplausible(run.Labels, p.v.parsed.at)
	return l
}

// TimeOf returns where a run belongs on the time axis: at its commit, so that a
// late run lands in its place, or else when it ran. It is zero if neither is known.
func TimeOf(l result.Labels) time.Time {
	if !l.CommitTime.IsZero() {
		return l.CommitTime
	}
	return l.RunTime
}
