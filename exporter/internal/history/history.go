// Package history answers which results come before which.
//
// Labels say where a result was measured, not what it should be compared with.
// This package decides that, from the ledger and from git:
//
//   - the order of commits, and which runs are reruns of one ([Branch]);
//   - which commits a force push has removed, and what a branch inherits;
//   - which track continues which, across toolchains and machines ([Series]);
//   - which tracks have ended ([Liveness]).
//
// The detector, comparisons, the page and the state gauges all ask a [View], so
// they agree. A view follows from what is stored and not from the order in which
// it arrived, but for the pushes of a pull request. docs/history.md gives the rules.
package history

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A History reads a ledger and the repositories of its suites. It is safe for concurrent use.
type History struct {
	ledger   ledger.Findings
	config   *config.Config
	log      *slog.Logger
	siblings siblingIndex

	refreshing sync.Mutex // held while git is read

	mu sync.Mutex
	// git is what the clones last said. It is replaced, never changed.
	git  map[branchKey]*gitBranch
	view *View // nil if git has changed since it was made
}

// New returns the History of a ledger. Until [History.Refresh] it knows nothing of git.
func New(l ledger.Findings, c *config.Config, log *slog.Logger) *History {
	return &History{ledger: l, config: c, log: log}
}

// View returns the history of the runs that the ledger has now, in the order
// last read from git. It is the same view until either changes.
func (h *History) View() *View {
	h.mu.Lock()
	defer h.mu.Unlock()
	if runs := h.ledger.Runs(); h.view == nil || !slices.Equal(h.view.runs, runs) {
		h.view = newView(h, runs, h.git)
	}
	return h.view
}
