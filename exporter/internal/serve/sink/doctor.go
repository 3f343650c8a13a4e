package sink

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// The names of the checks.
const (
	checkWrites    = "writes"
	checkReads     = "read-back"
	checkWindow    = "out-of-order window"
	checkRetention = "retention"
	checkDedup     = "deduplication"
	checkCache     = "query cache"
	checkDeletes   = "deletes"
	checkState     = "state gauges"
	checkRules     = "alert rules"
	checkContents  = "contents"
)

// A checkup collects the doctor's findings about one sink.
type checkup struct {
	subject string
	history span
	// suite is the suite of the latest run. It identifies this daemon's state gauges
	// on a server that other daemons may share.
	suite       string
	stateAdvice string
	findings    []api.Finding
}

func (e *checkup) add(check, verdict, detail, advice string) {
	e.findings = append(e.findings, api.Finding{Subject: e.subject, Check: check, Verdict: verdict, Detail: detail, Advice: advice})
}

func (e *checkup) ok(check, detail string)           { e.add(check, api.FindingOK, detail, "") }
func (e *checkup) note(check, detail, advice string) { e.add(check, api.FindingNote, detail, advice) }
func (e *checkup) fail(check, detail, advice string) { e.add(check, api.FindingFault, detail, advice) }

// covers checks that a duration setting of the server is at least the age of the
// history.
func (e *checkup) covers(check string, setting model.Duration, advice string) {
	switch detail := fmt.Sprintf("it is %v, and the oldest run is %v old", setting, e.history); {
	case span(setting) < e.history:
		e.fail(check, detail, advice)
	case span(setting) < e.history+span(year/2) && check == checkRetention:
		e.note(check, detail+": history will soon be deleted", advice)
	default:
		e.ok(check, detail)
	}
}

// Examine checks the sink's server and its settings, for the doctor command. It
// writes no samples.
func (s *Sink) Examine(ctx context.Context, now time.Time) []api.Finding {
	e := &checkup{subject: "sink " + s.Name(), history: s.history(now), stateAdvice: "have benchtail's /metrics scraped into it"}
	ends := s.extent(now)
	if ends.latest != nil {
		e.suite = ends.latest.Suite
	}

	err := s.probe(ctx)
	if err != nil {
		e.fail(checkWrites, err.Error(), cmp.Or(s.adviseOn(err), "check the sink's URL, and that the server runs"))
	} else {
		e.ok(checkWrites, "the server answers, and accepts the credentials")
	}
	if err != nil && (statusOf(err) == 0 || unauthorized(err)) {
		return e.findings
	}
	if !s.readable {
		e.note(checkReads, "there is none, so samples that the server accepts and drops go unnoticed", "set the sink's query_url")
	} else if err := s.spotCheck(ctx, now, ends); err != nil {
		e.fail(checkReads, err.Error(), cmp.Or(s.adviseOn(err), "check the sink's query_url"))
	} else {
		e.ok(checkReads, "the server can be queried")
	}
	s.examine(ctx, e)
	s.examineContents(ctx, e)
	return e.findings
}

// spotCheck reads back the oldest and the latest run, so that a server that has
// been wiped is not reported as equal to the ledger.
func (s *Sink) spotCheck(ctx context.Context, now time.Time, ends *extent) error {
	if ends.oldest == nil {
		_, err := s.read(ctx, &ledger.Run{Time: now.UnixMilli()})
		return err
	}
	if _, err := s.check(ctx, ends.oldest.ID, now); err != nil {
		return err
	}
	_, err := s.check(ctx, ends.latest.ID, now)
	return err
}

func (s *Sink) examineContents(ctx context.Context, e *checkup) {
	switch status, err := s.Status(ctx); {
	case err != nil:
		e.fail(checkContents, err.Error(), "")
	case status.InSync():
		e.ok(checkContents, status.Summary())
	case status.RefusedSamples+status.MissingSamples > 0:
		advice := resyncAdvice
		if status.Advice != "" && status.Advice != resyncAdvice {
			advice = status.Advice + "; then " + resyncAdvice
		}
		e.fail(checkContents, status.Summary(), advice)
	case status.StaleSamples > 0:
		e.fail(checkContents, status.Summary(), status.Advice)
	default:
		e.note(checkContents, status.Summary(), status.Advice)
	}
}
