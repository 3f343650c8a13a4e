package history

import (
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
			name      string
			of        func(*ledger.Run) string
			transient map[string]bool
		}{{series.Machine, machineOf, s.machines}, {series.Toolchain, toolchainOf, s.toolchains}} {
			if b.unstableUpTo(len(b.commits), label.transient, label.of) {
				add(b, label.name,
					fmt.Sprintf("the label %s has another value on nearly every run (%d so far). They are judged as one %[1]s, but each adds a set of series",
						label.name, len(label.transient)),
					fmt.Sprintf("give it a stable value: push with --%s NAME, or set %[1]q in benchtail.json. If no run names one, labels.defaults.%[1]s applies", label.name))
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
