package explain

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const noDirection = "Its measure has no better direction, so a change is recorded and notifies no one. " +
	"To be alerted, set better to lower, higher or neither under detection in the configuration."

// Steps returns a function that says why a step does not alert and what it waits for, or nothing
// if it does alert. It is good for the length of a request.
func (e Explainer) Steps(now time.Time) func(*ledger.Step) string {
	needed := sync.OnceValue(e.Triage.NeededEvidence)
	return func(s *ledger.Step) string {
		track := e.Ledger.Track(s.Track)
		switch mute := e.Ledger.MuteOf(&track.Track, now); {
		case s.State == ledger.StateRetired:
			return "Later results have not confirmed it."
		case s.State == series.StateRecovered:
			return "A later level has undone it."
		case s.Decision.State != "":
			return fmt.Sprintf("It was %s at %s.", s.Decision.State, display.Time(s.Decision.At))
		case s.Verdict == series.VerdictImprovement,
			s.Verdict == series.VerdictEnvironment && change.Verdict(s.Before, s.After, e.judgingOf(track).Better) == series.VerdictImprovement:
			return "An improvement notifies no one."
		case s.Verdict == series.VerdictChange:
			return noDirection
		case mute != nil:
			return muted(mute)
		case s.Alert == ledger.Alerting:
			return ""
		case s.Alert == ledger.Stale:
			return e.whyStale(s)
		case s.State == series.StateSuspected && s.Verdict == series.VerdictEnvironment:
			return "It waits for the new toolchain or machine to last: 3 commits, or 10 where machines may be taking turns."
		case s.State == series.StateSuspected:
			return "It may be a spike. It waits for 3 commits at the new level, or more where outliers are common."
		}
		if s.Verdict == series.VerdictEnvironment && e.Ledger.Run(s.BaseRun).Branch != track.Branch {
			return "A branch may well be measured elsewhere than the one that it was cut from, so this notifies no one."
		}
		evidence := -math.Log1p(-s.Confidence)
		if evidence >= needed()[track.Suite] {
			return "Its evidence has been enough before, and is not now. It waits for more commits at the new level."
		}
		return fmt.Sprintf("Its evidence is %.1f, and a suite of this size needs %.1f. It waits for more commits at the new level, "+
			"or for several other workloads to take a step with it.", evidence, needed()[track.Suite])
	}
}

func (e Explainer) whyStale(s *ledger.Step) string {
	why := fmt.Sprintf("It will not alert: its incident has had its alert, or results older than alerts.max_age (%s) had already proven it",
		display.Count(int(e.Config.Alerts.MaxAge.Hours()), "hour"))
	if parent := e.History.View().BranchOf(e.Ledger.Run(s.Run)).Parent(); parent != nil {
		why += ", or it came from " + parent.Name
	}
	return why + "."
}

func muted(m *ledger.Mute) string {
	until := "someone ends that"
	if !m.EndsAt.IsZero() {
		until = display.Time(m.EndsAt)
	}
	return fmt.Sprintf("It is muted by %s until %s: %q.", m.ID, until, m.Reason)
}
