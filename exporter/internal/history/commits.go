package history

import (
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// Log returns the history of a suite's branch as last read from its repository, or nil.
func (h *History) Log(suite, branch string) *gitlog.Log {
	return h.View().logs[Line{suite, branch}]
}

// Commits returns those in a step's range, oldest first: all of them where a
// repository is configured, and else its last.
func (h *History) Commits(s *ledger.Step) []gitlog.Commit {
	base, commit := h.ledger.Commits(s)
	if commit == "" {
		return nil
	}
	run := h.ledger.Run(s.Run)
	if log := h.Log(run.Suite, run.Branch); log != nil {
		from, hasBase := log.Find(base)
		if to, hasCommit := log.Find(commit); hasBase && hasCommit && from < to {
			return log.Commits[from+1 : to+1]
		}
	}
	return []gitlog.Commit{{Hash: commit, Subject: run.Subject}}
}
