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

// A span is how far back the history goes that a sink should hold.
type span time.Duration

func (s span) String() string { return fmt.Sprintf("%d days", (time.Duration(s)+day-1)/day) }

// setting returns a retention that leaves the history room to grow old.
func (s span) setting() string { return fmt.Sprintf("%dy", max(10, time.Duration(s)/year+2)) }

// An extent is the ends of the history that a sink should hold, as of a journal entry.
type extent struct {
	head int64
	// oldest is by time, and latest by arrival. Both are nil if there is no history.
	oldest, latest *ledger.Run
}

// extent looks through the runs only after a change: each run that is amiss asks for it.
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

// adviseOn returns what would mend a failed request, if that is known.
func (s *Sink) adviseOn(err error) string {
	switch advice := s.explain(err, s.history(time.Now())); {
	case advice != "":
		return advice
	case unauthorized(err):
		return "set the sink's basic_auth or authorization; a file with a secret is read anew for each try"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "set the sink's tls_config.ca_file"
	case statusOf(err)/100 == 3:
		return "give the sink the address that the server redirects to"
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
	if s.sending.VerifyAfter < s.settleTime {
		return fmt.Sprintf("give the server time with sending.verify_after: %v; if that is not it, %s", s.settleTime, advice)
	}
	return advice
}
