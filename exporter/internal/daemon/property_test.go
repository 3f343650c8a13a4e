package daemon

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/series"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random histories")
	seeds     = flag.Uint64("seeds", 12, "how many random histories to try")
)

// The events of a plot.
const (
	newToolchain = iota
	rolledBackToolchain
	namedToolchain
	newMachine
	hostNames
	deletedBenchmark
	releaseBranch
	forcePush
	backports
	pullRequests
	kindsOfEvent
)

const (
	plotCommits = 52
	never       = 1 << 20
)

// A plot is a history with one to three events, and perhaps a regression near the first.
type plot struct {
	// at has the commit of each event, or never.
	at [kindsOfEvent]int
	// shifts are what each new environment does to the four times.
	shifts     [kindsOfEvent][]float64
	regression int
	// onBranch has the regression on the release branch, where that has its commit.
	onBranch bool
	// disorder is how many places a result may arrive out of turn.
	disorder float64
}

func newPlot(r *rand.Rand) plot {
	p := plot{onBranch: r.IntN(2) == 0, disorder: []float64{0, 5, 100}[r.IntN(3)]}
	for kind := range p.at {
		p.at[kind], p.shifts[kind] = never, []float64{1}
	}
	for i, kind := range r.Perm(kindsOfEvent)[:1+r.IntN(3)] {
		if p.at[kind] = 24 + r.IntN(12); i == 0 {
			p.regression = p.at[kind] + r.IntN(9) - 4
		}
		if r.IntN(2) == 0 {
			all := 0.6 + r.Float64()
			p.shifts[kind] = []float64{all, all * (0.97 + 0.06*r.Float64()), all * (0.97 + 0.06*r.Float64()), all * (0.97 + 0.06*r.Float64())}
		}
	}
	// A toolchain that changes as it is first named would be taken for the same one.
	if p.at[namedToolchain] != never {
		p.at[namedToolchain] = min(p.at[namedToolchain], p.at[newToolchain]-3, p.at[rolledBackToolchain]-3)
	}
	p.onBranch = p.onBranch && p.regression >= p.at[releaseBranch]
	return p
}

// setup returns how the ith commit is measured, leaving the regression aside.
func (p *plot) setup(i int, r *rand.Rand) setup {
	s := setup{toolchain: "go1"}
	if i < p.at[namedToolchain] && p.at[namedToolchain] != never {
		s.toolchain = ""
	}
	if i >= p.at[newToolchain] {
		s.toolchain = "go2"
		s = s.times(p.shifts[newToolchain]...)
	}
	if since := i - p.at[rolledBackToolchain]; 0 <= since && since < 5 {
		s.toolchain += "-next"
		s = s.times(p.shifts[rolledBackToolchain]...)
	}
	if i >= p.at[newMachine] {
		s.machine, s.processors = "m2", 16
		s = s.times(p.shifts[newMachine]...)
	}
	if p.at[hostNames] != never {
		s.machine = fmt.Sprint("host-", r.Uint32())
	}
	if i >= p.at[deletedBenchmark] {
		s.factors[3] = -1
	}
	return s
}

// A result is a run that is yet to arrive.
type result struct {
	commit
	setup
}

// play returns the commit of the regression, and the commit before it as it would be run with the same setup.
func (p *plot) play(project *project, r *rand.Rand, planted bool) (at commit, before result) {
	measure := func(commits []commit, from int, regresses bool) (results []result) {
		for i := from; i < len(commits); i++ {
			results = append(results, result{commits[i], p.setup(i, r).slower(planted && regresses && i >= p.regression)})
		}
		return results
	}
	arrive := func(results []result) {
		turns := map[result]float64{}
		for i, res := range results {
			turns[res] = float64(i) + p.disorder*r.Float64()
		}
		slices.SortFunc(results, func(a, b result) int { return cmp.Compare(turns[a], turns[b]) })
		for i, res := range results {
			if project.push(res.commit, res.setup); r.IntN(5) == 0 || i == len(results)-1 {
				project.judge()
			}
		}
	}

	// The commits from the force push's place on are measured for a while, and then rewritten.
	kept := min(p.at[forcePush], plotCommits)
	main := project.commit("main", nil, min(kept+2+r.IntN(8), plotCommits))
	results := measure(main, 0, !p.onBranch)
	if kept < plotCommits {
		arrive(results)
		rewritten := len(main)
		main = project.commit("main", main[:kept], rewritten-kept)
		project.judge()
		results = measure(main, kept, !p.onBranch)
		arrive(results[len(results)-1:])
		main = project.commit("main", main, plotCommits-rewritten)
		results = append(results[:len(results)-1], measure(main, rewritten, !p.onBranch)...)
	}

	line := main
	if fork := p.at[releaseBranch]; fork != never {
		branch := project.commit("release", main[:fork], 46-fork)
		if p.regression < fork {
			arrive(results) // Until main has those commits, the branch would rightly report the regression as its own.
			results = nil
		}
		if results = append(results, measure(branch, fork, p.onBranch || p.regression < fork)...); p.onBranch {
			line = branch
		}
	}
	if p.at[backports] != never {
		for i := range 14 {
			results = append(results, result{main[i], setup{branch: "releases", tag: fmt.Sprintf("v%d.%d.0", 1+i/7, i%7)}.slower(i < 7)})
		}
		for i, c := range project.commit("v1.3", main[:4], 3)[4:] {
			results = append(results, result{c, setup{branch: "releases", tag: fmt.Sprint("v1.3.", i+1)}.slower(true)})
		}
	}
	if i := p.at[pullRequests]; i != never {
		for n := range 4 {
			results = append(results, result{main[i+n], setup{branch: "pr/1"}.times(3)})
		}
	}
	arrive(results)
	before = result{line[p.regression-1], p.setup(p.regression, r)}
	return line[p.regression], before
}

func TestARegressionAlertsOnceAtItsCommitWhateverHappensAroundIt(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		for name, planted := range map[string]bool{"planted": true, "none": false} {
			t.Run(fmt.Sprint(seed, "/", name), func(t *testing.T) {
				project, r := newProject(t), rand.New(rand.NewPCG(seed, 2))
				project.random = rand.New(rand.NewPCG(seed, 3))
				p := newPlot(r)
				t.Logf("%+v", p)
				at, before := p.play(project, r, planted)

				// These page no one, and are right to fire.
				var except []string
				if p.at[deletedBenchmark] != never {
					except = append(except, series.AlertVanished)
				}
				if planted || slices.ContainsFunc(p.shifts[:], func(shift []float64) bool { return len(shift) > 1 }) {
					except = append(except, series.AlertEnvironment)
				}
				if !planted {
					project.expectNoAlert(except...)
					return
				}
				// Where the environment changed with that very commit, it takes the run that the step asks for.
				if len(project.steps(func(s api.Step) bool {
					return strings.Contains(s.Advice, fmt.Sprintf("To tell, run %.9s", before.hash))
				})) > 0 {
					project.push(before.commit, before.setup)
					project.judge()
				}
				project.expectOneAlert(at, except...)
			})
		}
	}
}
