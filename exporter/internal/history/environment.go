package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// A name is transient if it has measured fewer than lastingCommits, too few for a level.
	lastingCommits = 3
	// A label is unstable once it has transient names on unstableCommits out of
	// unstableWindow commits in a row.
	unstableCommits, unstableWindow = 5, 10
)

// anyName stands for all transient names of a label. No label can hold it.
const anyName = "\x00"

// An Environment is a toolchain on a machine. Results are comparable within one.
type Environment struct{ toolchain, machine string }

// Environment returns the one that a run was made in. Where a label has another
// name on nearly every run, as a host name does, those names all count as one.
func (v *View) Environment(l *result.Labels) Environment {
	return v.suites[l.Suite].environment(l.Toolchain, l.Machine)
}

// EnvironmentOf returns the environment of a track's runs.
func (v *View) EnvironmentOf(t *ledger.Track) Environment {
	return v.suites[t.Suite].environment(t.Toolchain, t.Machine)
}

func (s *suite) environment(toolchain, machine string) Environment {
	e := Environment{toolchain, machine}
	if s != nil && s.toolchains[toolchain] {
		e.toolchain = anyName
	}
	if s != nil && s.machines[machine] {
		e.machine = anyName
	}
	return e
}

// Toolchain returns the toolchain's name, or nothing if that does not last.
func (e Environment) Toolchain() string { return strings.TrimPrefix(e.toolchain, anyName) }

// Machine returns the machine's name, or nothing if that does not last.
func (e Environment) Machine() string { return strings.TrimPrefix(e.machine, anyName) }

func (e Environment) transient() bool { return e.toolchain == anyName || e.machine == anyName }

func toolchainOf(run *ledger.Run) string { return run.Toolchain }
func machineOf(run *ledger.Run) string   { return run.Machine }

func (s *suite) findTransientNames() {
	s.toolchains, s.machines = s.transientNames(toolchainOf), s.transientNames(machineOf)
}

// transientNames returns those of a label, or nil if the label is stable.
func (s *suite) transientNames(label func(*ledger.Run) string) map[string]bool {
	commits, last := map[string]int{}, map[string]*commit{}
	for _, b := range s.branches {
		for _, c := range b.commits {
			for _, run := range c.runs {
				if name := label(run); last[name] != c {
					commits[name], last[name] = commits[name]+1, c
				}
			}
		}
		for _, run := range b.removed {
			commits[label(run)] = cmp.Or(commits[label(run)], 1)
		}
	}
	names := map[string]bool{}
	for name, n := range commits {
		if n < lastingCommits && name != "" {
			names[name] = true
		}
	}
	if len(names) < unstableCommits {
		return nil
	}
	for _, b := range s.branches {
		for end := len(b.commits); end > 0; end-- {
			if b.unstableUpTo(end, names, label) {
				return names
			}
		}
	}
	return nil
}

// unstableUpTo reports whether transient names are the rule in the branch's own commits before an index.
func (b *Branch) unstableUpTo(end int, names map[string]bool, label func(*ledger.Run) string) bool {
	n := 0
	for _, c := range b.commits[max(end-unstableWindow, 0):end] {
		if slices.ContainsFunc(c.runs, func(run *ledger.Run) bool { return names[label(run)] }) {
			n++
		}
	}
	return n >= unstableCommits
}
