package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// A Warning says what keeps a suite from being judged as well as it could be.
type Warning struct {
	Suite string
	// Topic is the label or the setting that it is about.
	Topic           string
	Problem, Advice string
}

// Warnings returns those that hold for the newest runs of branches that are still in use.
func (v *View) Warnings() (warnings []Warning) {
	add := func(b *Branch, topic, problem, advice string) {
		if !slices.ContainsFunc(warnings, func(w Warning) bool { return w.Suite == b.Suite && w.Topic == topic }) {
			warnings = append(warnings, Warning{b.Suite, topic, problem, advice})
		}
	}
	for _, b := range v.Branches() {
		if b.Abandoned() {
			continue
		}
		s := v.suites[b.Suite]
		for _, label := range []struct {
			name             string
			of               func(*ledger.Run) string
			transient, pools map[string]string
		}{{series.Machine, machineOf, s.machines, s.pools}, {series.Toolchain, toolchainOf, s.toolchains, nil}} {
			advice := fmt.Sprintf("give it a stable value: push with --%s NAME, or set %[1]q in benchtail.json. If no run names one, labels.defaults.%[1]s applies", label.name)
			if b.unstableUpTo(len(b.commits), label.transient, label.of) {
				add(b, label.name, fmt.Sprintf("the label %s has another value on nearly every run (%d so far). They are judged as one %[1]s, but each adds a set of series",
					label.name, len(label.transient)), advice)
			} else if n := b.takingTurns(label.of, label.pools); n >= unstableCommits {
				add(b, label.name, fmt.Sprintf("the label %s has had %d values in turn on the last %d commits. Each is judged alone, so steps are found late and have wide ranges",
					label.name, n, unstableWindow), "if they are alike, "+advice)
			}
		}
		if b.git.problem != "" {
			add(b, "repositories", fmt.Sprintf("the order of the commits of %s cannot be read: %s", b.Name, b.git.problem),
				"check the path under repositories, and that the runs name the branch that their commits are on")
		}
		if n := b.removedAtEnd(); n >= lastingCommits {
			add(b, "branch", fmt.Sprintf("the newest %s of %s are of commits that are not on that branch, and are not judged", display.Count(n, "run"), b.Name),
				"after a force push, measure the new commits; else check the runs' branch label")
		}
	}
	return warnings
}

// takingTurns counts the names of a label on the branch's last commits, or returns 0
// if one of them has measured most of those. A pool counts as one name.
func (b *Branch) takingTurns(label func(*ledger.Run) string, pools map[string]string) int {
	commits := map[string]map[*commit]bool{}
	for _, c := range b.commits[max(len(b.commits)-unstableWindow, 0):] {
		for _, run := range c.runs {
			name := cmp.Or(pools[label(run)], label(run))
			if commits[name] == nil {
				commits[name] = map[*commit]bool{}
			}
			if commits[name][c] = true; 2*len(commits[name]) > min(len(b.commits), unstableWindow) {
				return 0
			}
		}
	}
	return len(commits)
}

// removedAtEnd counts the removed runs that have arrived since the last that is on the branch.
func (b *Branch) removedAtEnd() (n int) {
	var last ledger.RunID
	for _, run := range b.Runs {
		last = max(last, run.ID)
	}
	for _, run := range b.removed {
		if run.ID > last {
			n++
		}
	}
	return n
}
