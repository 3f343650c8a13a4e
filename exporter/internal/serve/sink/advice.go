package sink

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	day  = 24 * time.Hour
	year = 365 * day

	dedupAdvice  = "start VictoriaMetrics with -dedup.minScrapeInterval=1ms"
	resyncAdvice = `run "benchtail resync"`
)

// A span is the age of the oldest run that a sink should hold.
type span time.Duration

func (s span) String() string { return fmt.Sprintf("%d days", (time.Duration(s)+day-1)/day) }

// setting returns a retention period to recommend, long enough to keep the history
// for years to come.
func (s span) setting() string { return fmt.Sprintf("%dy", max(10, time.Duration(s)/year+2)) }

// An extent holds the first and last runs that a sink should hold, as of the
// journal entry head.
type extent struct {
	head int64
	// oldest has the earliest timestamp, and latest arrived last. Both are nil if
	// there are no runs.
	oldest, latest *ledger.Run
}

// extent returns the current extent. It is cached until the journal grows, because
// the advice for every run that differs needs it, and computing it scans all runs.
func (s *Sink) extent(now time.Time) *extent {
	head, _ := s.ledger.Head()
	if e := s.lastExtent.Load(); e != nil && e.head == head && (e.oldest == nil || s.project.covers(e.oldest, now)) {
		return e
	}
	e := &extent{head: head}
	for _, run := range s.ledger.Runs() {
		if run.Results > 0 && s.project.covers(run, now) {
			if e.latest = run; e.oldest == nil || run.Time < e.oldest.Time {
				e.oldest = run
			}
		}
	}
	s.lastExtent.Store(e)
	return e
}

func (s *Sink) history(now time.Time) span {
	oldest := s.extent(now).oldest
	if oldest == nil {
		return 0
	}
	return span(max(now.Sub(time.UnixMilli(oldest.Time)), 0))
}

// adviseOn returns advice on how to fix a failed request, or "" if there is none.
func (s *Sink) adviseOn(err error) string {
	switch advice := s.explain(err, s.history(time.Now())); {
	case advice != "":
		return advice
	case unauthorized(err):
		return "set the sink's basic_auth, authorization or oauth2; a file with a secret is read anew for each try"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "set the sink's tls_config.ca_file"
	case statusOf(err)/100 == 3:
		return "give the sink the address that the server redirects to"
	case errors.Is(err, errNoAnswer):
		return "check the sink's URL, and that the server runs"
	}
	return ""
}

func (s *Sink) adviseOnStale() string {
	switch {
	case s.config.Kind == config.RemoteWrite:
		return `remote write cannot delete: wipe the series in the server, then run "benchtail resync --wiped"`
	case !s.config.AllowDeletes:
		return "set allow_deletes: true on the sink"
	case s.config.Kind == config.Prometheus:
		return "wait: Prometheus can delete pushed history only after its next compaction, within about three hours"
	}
	return ""
}

func (s *Sink) adviseOnMissing(now time.Time) string {
	advice := s.whyMissing(s.history(now))
	if s.sending.VerifyAfter.Duration < s.settleTime {
		return fmt.Sprintf("give the server time with sending.verify_after: %v; if that is not it, %s", s.settleTime, advice)
	}
	return advice
}
