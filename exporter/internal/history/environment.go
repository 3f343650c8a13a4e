package history

import (
	"cmp"
	"regexp"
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

// transientMark begins the kind of a transient name. No label can hold it.
const transientMark = "\x00"

// An Environment is a toolchain on a machine, or on a pool of them. Results are
// comparable within one, once a pool's offsets are taken out.
type Environment struct{ toolchain, machine string }

// Environment returns the environment that a run was made in. Where a label has another
// name on nearly every run, as a host name does, those names count as one for each kind.
func (v *View) Environment(l *result.Labels) Environment {
	return v.suites[l.Suite].environment(l.Toolchain, l.Machine)
}

// EnvironmentOf returns the environment of a track's runs.
func (v *View) EnvironmentOf(t *ledger.Track) Environment {
	return v.suites[t.Suite].environment(t.Toolchain, t.Machine)
}

func (s *suite) environment(toolchain, machine string) Environment {
	if s == nil {
		return Environment{toolchain, machine}
	}
	return Environment{cmp.Or(s.toolchains[toolchain], toolchain), cmp.Or(s.machines[machine], s.pools[machine], machine)}
}

func lasting(name string) string {
	if strings.HasPrefix(name, transientMark) || strings.HasPrefix(name, poolMark) {
		return ""
	}
	return name
}

// Toolchain returns the toolchain's name, or nothing if that does not last.
func (e Environment) Toolchain() string { return lasting(e.toolchain) }

// Machine returns the machine's name, or nothing if that does not last or it is a pool.
func (e Environment) Machine() string { return lasting(e.machine) }

func (e Environment) transient() bool {
	return strings.HasPrefix(e.toolchain, transientMark) || strings.HasPrefix(e.machine, transientMark)
}

// IsPool reports whether it is of several machines that take turns.
func (e Environment) IsPool() bool { return strings.HasPrefix(e.machine, poolMark) }

// SameMachine reports whether two are on one machine or pool, whatever their toolchains.
func (e Environment) SameMachine(other Environment) bool { return e.machine == other.machine }

func toolchainOf(run *ledger.Run) string { return run.Toolchain }
func machineOf(run *ledger.Run) string   { return run.Machine }

func (s *suite) findTransientNames() {
	s.toolchains, s.machines = s.transientNames(toolchainOf), s.transientNames(machineOf)
}

// transientNames returns those of a label with their kinds, or nil if the label is stable.
func (s *suite) transientNames(label func(*ledger.Run) string) map[string]string {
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
	names := map[string]string{}
	for name, n := range commits {
		if n < lastingCommits && name != "" {
			names[name] = transientMark
		}
	}
	if len(names) < unstableCommits {
		return nil
	}
	for _, b := range s.branches {
		for end := len(b.commits); end > 0; end-- {
			if b.unstableUpTo(end, names, label) {
				return withKinds(names)
			}
		}
	}
	return nil
}

// leadingWord matches a word with a letter in it, and the hyphen after it.
var leadingWord = regexp.MustCompile(`^[^-]*[a-zA-Z][^-]*-`)

// withKinds gives each name the most words at its start that a quarter of the names share, so
// that x86-17 and arm-4 are two kinds of runner.
func withKinds(names map[string]string) map[string]string {
	starts, counts := map[string][]string{}, map[string]int{}
	for name := range names {
		for start := leadingWord.FindString(name); start != "" && !slices.Contains(starts[name], start); start += leadingWord.FindString(name[len(start):]) {
			starts[name], counts[start] = append(starts[name], start), counts[start]+1
		}
	}
	for name, all := range starts {
		for _, start := range all {
			if counts[start] >= max(len(names)/4, lastingCommits) {
				names[name] = transientMark + start
			}
		}
	}
	return names
}

// unstableUpTo reports whether transient names are the rule in the branch's own commits before an index.
func (b *Branch) unstableUpTo(end int, names map[string]string, label func(*ledger.Run) string) bool {
	n := 0
	for _, c := range b.commits[max(end-unstableWindow, 0):end] {
		if slices.ContainsFunc(c.runs, func(run *ledger.Run) bool { return names[label(run)] != "" }) {
			n++
		}
	}
	return n >= unstableCommits
}
