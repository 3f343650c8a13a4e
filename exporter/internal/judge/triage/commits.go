package triage

import (
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// Log returns the history of a suite's branch as last read from its repository, or nil.
func (t *Triage) Log(suite, branch string) *gitlog.Log {
	if o := t.order.Load(); o != nil {
		return o.logs[line{suite, branch}]
	}
	return nil
}

// Commits returns those in a step's range, oldest first: all of them where a
// repository is configured, and else its last.
func (t *Triage) Commits(s *ledger.Step) []gitlog.Commit {
	base, commit := t.ledger.Commits(s)
	if commit == "" {
		return nil
	}
	run := t.ledger.Run(s.Run)
	if log := t.Log(run.Suite, run.Branch); log != nil {
		from, hasBase := log.Find(base)
		if to, hasCommit := log.Find(commit); hasBase && hasCommit && from < to {
			return log.Commits[from+1 : to+1]
		}
	}
	return []gitlog.Commit{{Hash: commit, Subject: run.Subject}}
}
