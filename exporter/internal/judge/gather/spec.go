package gather

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// An Error says that a side names nothing, or too much.
type Error struct {
	error
	// Absent reports that its results may yet arrive.
	Absent bool
}

// A machine's name may hold a comma, so only one before a label parts terms.
var nextTerm = regexp.MustCompile(`,\s*(?:suite|branch|commit|tag|toolchain|machine|run)=`)

// labels says whether a run has a value for each label that a side can name.
var labels = map[string]func(*ledger.Run, string) bool{
	"suite":     func(r *ledger.Run, v string) bool { return r.Suite == v },
	"branch":    func(r *ledger.Run, v string) bool { return r.Branch == v },
	"commit":    func(r *ledger.Run, v string) bool { return ledger.IsCommit(r.Commit, v) },
	"tag":       func(r *ledger.Run, v string) bool { return r.Tag == v },
	"toolchain": func(r *ledger.Run, v string) bool { return r.Toolchain == v },
	"machine":   func(r *ledger.Run, v string) bool { return r.Machine == v },
	"run":       func(r *ledger.Run, v string) bool { return r.ID.String() == v || r.RunKey == v },
}

// A selection is the runs that a side's text fits.
type selection struct {
	text  string
	runs  []*ledger.Run
	named []string // the labels that it has terms for
}

// pinned reports whether the text leaves no choice of commit.
func (s *selection) pinned() bool {
	return slices.Contains(s.named, "run") || slices.Contains(s.named, "commit") || slices.Contains(s.named, "tag")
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
		if labels[label] == nil {
			label, value = labelOf(q.runs, term), term
		}
		s.named, s.runs = append(s.named, label), filter(s.runs, func(r *ledger.Run) bool { return labels[label](r, value) })
		if label == "commit" && slices.ContainsFunc(s.runs, func(r *ledger.Run) bool { return !ledger.IsCommit(r.Commit, s.runs[0].Commit) }) {
			return nil, Error{error: fmt.Errorf("%s fits several commits: give more of it", value)}
		}
	}
	if len(s.runs) == 0 || text == "" {
		return nil, Error{fmt.Errorf("%q is no run, commit, branch, tag, toolchain or machine that has results: see benchtail runs", text), true}
	}
	// Drafts and side branches count only where they are asked for, or are all there is.
	s.runs = prefer(s.runs, func(r *ledger.Run) bool { return !ledger.IsPullRequest(r.Branch) })
	if !s.pinned() {
		s.runs = prefer(s.runs, func(r *ledger.Run) bool { return r.Branch == q.Config.DefaultBranch() })
	}
	return s, nil
}

// labelOf returns the label that a bare word is a value of.
func labelOf(runs []*ledger.Run, word string) string {
	if slices.ContainsFunc(runs, func(r *ledger.Run) bool { return r.ID.String() == word }) {
		return "run"
	}
	for _, label := range []string{"branch", "tag", "commit", "toolchain", "machine"} {
		if slices.ContainsFunc(runs, func(r *ledger.Run) bool { return labels[label](r, word) }) {
			return label
		}
	}
	return "branch"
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
