package gather

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
)

// An Error says that a side names nothing, or too much.
type Error struct {
	error
	// Absent reports that its results may yet arrive.
	Absent bool
}

// A machine's name may hold a comma, so only one before a label parts terms.
var nextTerm = regexp.MustCompile(`,\s*(?:suite|branch|commit|tag|toolchain|machine|run)=`)

// labels are those that a side can name.
var labels = []string{series.Suite, series.Branch, series.Commit, series.Tag, series.Toolchain, series.Machine, runLabel}

// runLabel takes a run's id, or the key that its job gave it.
const runLabel = "run"

// having returns a test for whether a run has a value for one of labels.
func having(label, value string) func(*ledger.Run) bool {
	term := selector.Term{Label: label, Matcher: selector.OneOf{value}}
	switch label {
	case runLabel:
		return func(r *ledger.Run) bool { return r.ID.String() == value || r.RunKey == value }
	case series.Commit:
		term.Matcher = selector.Commit(value)
	}
	return func(r *ledger.Run) bool { return selector.Selector{term}.Run(&r.Labels) }
}

// A selection is the runs that a side's text fits.
type selection struct {
	text  string
	runs  []*ledger.Run
	named []string // the labels that it has terms for
}

// pinned reports whether the text leaves no choice of commit.
func (s *selection) pinned() bool {
	return slices.Contains(s.named, runLabel) || slices.Contains(s.named, series.Commit) || slices.Contains(s.named, series.Tag)
}

// keepSuites narrows a base to the suites of its heads. It may be of another suite
// only if it says more than a branch, since every suite has a branch such as main.
func (s *selection) keepSuites(suites []string) error {
	if kept := filter(s.runs, func(r *ledger.Run) bool { return slices.Contains(suites, r.Suite) }); len(kept) > 0 {
		s.runs = kept
	} else if slices.Equal(s.named, []string{series.Branch}) {
		return Error{fmt.Errorf("%s has no results in the suite %s: to compare with another suite, give the base as %s,suite=%s",
			s.text, strings.Join(suites, ", "), s.text, s.runs[0].Suite), true}
	}
	return nil
}

// selectRuns reads text such as "main", "r12" or "pr/7,machine=bench-01".
func (q *search) selectRuns(text string) (*selection, error) {
	s := &selection{text: text, runs: q.runs}
	for rest := text; rest != ""; {
		term := rest
		if rest = ""; nextTerm.MatchString(term) {
			at := nextTerm.FindStringIndex(term)[0]
			term, rest = term[:at], strings.TrimSpace(term[at+1:])
		}
		label, value, _ := strings.Cut(term, "=")
		if !slices.Contains(labels, label) {
			label, value = labelOf(q.runs, term), term
		}
		s.named, s.runs = append(s.named, label), filter(s.runs, having(label, value))
		if label == series.Commit && slices.ContainsFunc(s.runs, func(r *ledger.Run) bool { return !selector.Commit(s.runs[0].Commit).Matches(r.Commit) }) {
			return nil, Error{error: fmt.Errorf("%s fits several commits: give more of it", value)}
		}
	}
	if len(s.runs) == 0 || text == "" {
		return nil, Error{fmt.Errorf("%q is no run, commit, branch, tag, toolchain or machine that has results: see benchtail runs", text), true}
	}
	// What a force push has removed counts only where it is named.
	if !s.pinned() {
		if s.runs = filter(s.runs, func(r *ledger.Run) bool { return !q.view.Removed(r.ID) }); len(s.runs) == 0 {
			return nil, Error{fmt.Errorf("%q has results only for commits that are no longer on their branch", text), true}
		}
	}
	// Drafts and side branches count only where they are asked for, or are all there is.
	s.runs = prefer(s.runs, func(r *ledger.Run) bool { return !ledger.IsPullRequest(r.Branch) })
	if !s.pinned() {
		onDefault := func(r *ledger.Run) bool { return r.Branch == q.Config.DefaultBranch() }
		suites := suitesOf(filter(s.runs, onDefault))
		s.runs = filter(s.runs, func(r *ledger.Run) bool { return onDefault(r) || !slices.Contains(suites, r.Suite) })
	}
	return s, nil
}

// labelOf returns the label that a bare word is a value of.
func labelOf(runs []*ledger.Run, word string) string {
	if slices.ContainsFunc(runs, func(r *ledger.Run) bool { return r.ID.String() == word }) {
		return runLabel
	}
	for _, label := range []string{series.Branch, series.Tag, series.Commit, series.Toolchain, series.Machine} {
		if slices.ContainsFunc(runs, having(label, word)) {
			return label
		}
	}
	return series.Branch
}

func filter(runs []*ledger.Run, keep func(*ledger.Run) bool) (kept []*ledger.Run) {
	for _, run := range runs {
		if keep(run) {
			kept = append(kept, run)
		}
	}
	return kept
}

// prefer is like filter, but returns all runs rather than none.
func prefer(runs []*ledger.Run, keep func(*ledger.Run) bool) []*ledger.Run {
	if kept := filter(runs, keep); len(kept) > 0 {
		return kept
	}
	return runs
}
