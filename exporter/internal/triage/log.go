package triage

import "github.com/benchtail/benchtail/exporter/internal/gitlog"

// Log returns the history of a suite's branch as last read from its repository, or nil.
func (t *Triage) Log(suite, branch string) *gitlog.Log {
	if o := t.order.Load(); o != nil {
		return o.logs[line{suite, branch}]
	}
	return nil
}
