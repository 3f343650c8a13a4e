package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// LeftOut is the rank of a run that is not in a branch's history.
const LeftOut = -1

// A View is the history of all suites at one moment. It never changes.
type View struct {
	history  *History
	ledger   ledger.Findings
	runs     []*ledger.Run
	places   []place // by run id, less 1
	branches map[branchKey]*Branch
	suites   map[string]*suite
}

type branchKey struct{ suite, name string }

func keyOf(run *ledger.Run) branchKey { return branchKey{run.Suite, run.Branch} }

// A place is where a run is in the history of its own branch.
type place struct {
	branch *Branch
	rank   int
	// late reports that its runner has a run with an earlier time on a later commit.
	late bool
}

// A suite is what its branches have in common.
type suite struct {
	// branches are in the order in which they began. Pull requests are not among them.
	branches []*Branch
	trunk    *Branch
	// toolchains and machines have the kind of each name that does not last: see [View.Environment].
	toolchains, machines map[string]string
	// pools has the name of the pool of each machine that is in one.
	pools map[string]string
}

func newView(h *History, runs []*ledger.Run, git map[branchKey]*gitBranch) *View {
	v := &View{history: h, ledger: h.ledger, runs: runs, places: make([]place, len(runs)), branches: map[branchKey]*Branch{}, suites: map[string]*suite{}}
	byBranch := map[branchKey][]*ledger.Run{}
	for _, run := range runs {
		if !run.Expired {
			byBranch[keyOf(run)] = append(byBranch[keyOf(run)], run)
		}
	}
	for key, runs := range byBranch {
		b := newBranch(v, key, runs, cmp.Or(git[key], &gitBranch{}))
		if v.branches[key] = b; v.suites[key.suite] == nil {
			v.suites[key.suite] = &suite{}
		}
		if s := v.suites[key.suite]; !ledger.IsPullRequest(key.name) && len(b.Runs) > 0 {
			s.branches = append(s.branches, b)
		}
	}
	for _, s := range v.suites {
		slices.SortFunc(s.branches, func(a, b *Branch) int { return cmp.Compare(a.Runs[0].Time, b.Runs[0].Time) })
		s.trunk = v.mainOf(s.branches)
		s.findForks()
		s.findTransientNames()
		s.findPools()
		s.findAbandoned()
	}
	for _, b := range v.branches {
		b.placeRuns()
	}
	return v
}

// mainOf returns the default branch, or else master, or else the one with the most runs, or nil.
// A master that had its last run before that one began has been given up, and does not count.
func (v *View) mainOf(branches []*Branch) *Branch {
	if i := slices.IndexFunc(branches, func(b *Branch) bool { return b.Name == v.history.config.DefaultBranch() }); i >= 0 {
		return branches[i]
	}
	if len(branches) == 0 {
		return nil
	}
	busiest := slices.MaxFunc(branches, func(a, b *Branch) int { return cmp.Compare(len(a.Runs), len(b.Runs)) })
	byTime := func(a, b *ledger.Run) int { return cmp.Compare(a.Time, b.Time) }
	for _, b := range branches {
		if b.Name == "master" && len(b.Runs) > 0 && byTime(slices.MaxFunc(b.Runs, byTime), slices.MinFunc(busiest.Runs, byTime)) >= 0 {
			return b
		}
	}
	return busiest
}

// Branch returns a branch or pull request of a suite. One with no runs has no commits.
func (v *View) Branch(suite, name string) *Branch {
	if b := v.branches[branchKey{suite, name}]; b != nil {
		return b
	}
	return &Branch{view: v, Suite: suite, Name: name, git: &gitBranch{}, end: Never}
}

// Trunk returns the name of a suite's main branch, or nothing if it has only pull requests.
func (v *View) Trunk(name string) string {
	return cmp.Or(cmp.Or(v.suites[name], &suite{}).trunk, &Branch{}).Name
}

// Runs returns all that the view knows, in order of id.
func (v *View) Runs() []*ledger.Run { return v.runs }

// BranchOf returns the branch that a run is labelled with.
func (v *View) BranchOf(run *ledger.Run) *Branch { return v.Branch(run.Suite, run.Branch) }

// Branches returns those that have results, by suite and name, but no pull requests.
func (v *View) Branches() (branches []*Branch) {
	for s := range maps.Values(v.suites) {
		branches = append(branches, s.branches...)
	}
	slices.SortFunc(branches, func(a, b *Branch) int {
		return cmp.Or(strings.Compare(a.Suite, b.Suite), strings.Compare(a.Name, b.Name))
	})
	return branches
}

// Target guesses the branch that a pull request is for, which no label names: of
// those with results for its merge base, or else of all, the main one.
// It returns nothing if the suite has only pull requests.
func (v *View) Target(pr *ledger.Run) string {
	s := cmp.Or(v.suites[pr.Suite], &suite{})
	withMergeBase := slices.DeleteFunc(slices.Clone(s.branches), func(b *Branch) bool { return b.Find(pr.MergeBase) < b.fork })
	return cmp.Or(v.mainOf(withMergeBase), s.trunk, &Branch{}).Name
}

// placeOf returns no branch for a run that is left out, or has arrived since the view was made.
func (v *View) placeOf(run ledger.RunID) place {
	if run < 1 || int(run) > len(v.places) || v.places[run-1].branch == nil {
		return place{rank: LeftOut}
	}
	return v.places[run-1]
}

// Removed reports whether a run is of a commit that is not on its branch, as after a force push.
func (v *View) Removed(run ledger.RunID) bool {
	return int(run) <= len(v.runs) && v.placeOf(run).branch == nil && !v.runs[run-1].Expired
}

// Rearranged reports whether the runs that an older view knew of are otherwise
// arranged on the branch: in another order, left out, inherited, or in another environment.
func (b *Branch) Rearranged(old *View) bool {
	was := old.Branch(b.Suite, b.Name)
	if len(was.Runs)+len(was.removed) == 0 {
		return false
	}
	if b.ForkGuessed != was.ForkGuessed || b.fork != was.fork || b.parent != nil && (b.parent.Name != was.parent.Name || b.parent.Rearranged(old)) {
		return true
	}
	var previous ledger.RunID
	for _, run := range was.Runs {
		if b.Rank(run.ID) == LeftOut || b.view.Environment(&run.Labels) != old.Environment(&run.Labels) ||
			previous != 0 && cmp.Compare(was.Rank(previous), was.Rank(run.ID)) != cmp.Compare(b.Rank(previous), b.Rank(run.ID)) {
			return true
		}
		previous = run.ID
	}
	return slices.ContainsFunc(was.removed, func(run *ledger.Run) bool { return b.Rank(run.ID) != LeftOut })
}
