// Package health holds the checks that say whether a daemon is doing its job.
//
// One [List] feeds the doctor command, the status page, /metrics and the alerts, so
// they agree. A check only reports what a stage already knows, and so is cheap.
package health

import (
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/series"
)

// A Check asks one thing of one part of the daemon.
type Check struct {
	// Subject and Name are the values of the labels subject and check.
	Subject, Name string
	// OK says what holds while it passes, and Advice what to do when it fails.
	OK, Advice string
	// Problem returns nil while it passes.
	Problem func() error
}

// A Result is the outcome of a check.
type Result struct {
	Check
	Err error
	// Since is when it was first seen to fail.
	Since time.Time
}

// A List is a daemon's checks. It is a [prometheus.Collector], and is safe for concurrent use.
type List struct {
	mu      sync.Mutex
	results []Result
}

// Add adds checks to the list.
func (l *List) Add(checks ...Check) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range checks {
		l.results = append(l.results, Result{Check: c})
	}
}

// Replace puts checks in the place of all that have a name. A subject that stays
// keeps the time since which it has failed.
func (l *List) Replace(name string, checks []Check) {
	l.mu.Lock()
	defer l.mu.Unlock()
	named := func(r Result) bool { return r.Name == name }
	results := make([]Result, len(checks))
	for i, c := range checks {
		results[i].Check = c
		if old := slices.IndexFunc(l.results, func(r Result) bool { return named(r) && r.Subject == c.Subject }); old >= 0 {
			results[i].Since = l.results[old].Since
		}
	}
	at := slices.IndexFunc(l.results, named)
	if at < 0 {
		at = len(l.results)
	}
	l.results = slices.Insert(slices.DeleteFunc(l.results, named), at, results...)
}

// Run runs all checks.
func (l *List) Run(now time.Time) []Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.results {
		r := &l.results[i]
		if r.Err = r.Problem(); r.Err == nil {
			r.Since = time.Time{}
		} else if r.Since.IsZero() {
			r.Since = now
		}
	}
	return append([]Result(nil), l.results...)
}

var failing = prometheus.NewDesc(series.CheckFailing, series.Help(series.CheckFailing), []string{series.Subject, series.Check}, nil)

// Describe implements [prometheus.Collector].
func (l *List) Describe(ch chan<- *prometheus.Desc) { ch <- failing }

// Collect implements [prometheus.Collector].
func (l *List) Collect(ch chan<- prometheus.Metric) {
	for _, r := range l.Run(time.Now()) {
		var value float64
		if r.Err != nil {
			value = 1
		}
		ch <- prometheus.MustNewConstMetric(failing, prometheus.GaugeValue, value, r.Subject, r.Name)
	}
}
