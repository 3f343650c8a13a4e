package history

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// One environment continues another if they take turns, and runs beside it if
// they measure the same commits or keep alternating.
const (
	// LongestOverlap is how many commits both may have measured. The old one must
	// then have missed lastingCommits.
	LongestOverlap = 10
	// maxTurns allows for an upgrade that is rolled back and tried again.
	maxTurns = 4
)

// A member is the results of a group of siblings in one environment.
type member struct {
	Environment
	workload string
	tracks   []*ledger.Track
	points   []Point
}

// likeness rates how plausibly m continues an earlier member.
func (m *member) likeness(earlier *member) (score int) {
	if m.machine == earlier.machine {
		score += 4
	}
	if m.toolchain == earlier.toolchain || earlier.toolchain == "" {
		score += 2
	}
	if m.workload == earlier.workload {
		score++
	}
	return score
}

// namesToolchainOf reports whether m only names the toolchain that an earlier member left out.
func (m *member) namesToolchainOf(earlier *member) bool {
	return earlier.toolchain == "" && m.machine == earlier.machine && m.workload == earlier.workload
}

// continues reports whether m takes its turn in a series that has the given points.
// End is the rank of the last commit that any sibling has measured.
func (m *member) continues(points []Point, end int) bool {
	theirs, ours := points[Index(points, m.points[0].Rank):], m.points
	var shared, alone, turns int
	for ourTurn := false; len(ours) > 0 && shared <= LongestOverlap && turns <= maxTurns; {
		rank := ours[0].Rank
		if len(theirs) > 0 {
			rank = min(rank, theirs[0].Rank)
		}
		we, they := Index(ours, rank+1), Index(theirs, rank+1)
		switch ours, theirs = ours[we:], theirs[they:]; {
		case we > 0 && they > 0:
			shared++
		case (we > 0) != ourTurn:
			ourTurn, turns = !ourTurn, turns+1
		}
		if they == 0 {
			alone++
		}
	}
	ended := alone >= lastingCommits || alone > 0 && end-points[len(points)-1].Rank >= lastingCommits
	return shared <= LongestOverlap && turns <= maxTurns && (shared == 0 || ended)
}

// A chain is members that continue each other.
type chain struct {
	members []*member
	points  []Point
}

func (c *chain) last() *member { return c.members[len(c.members)-1] }

// join returns the series that a group of siblings makes.
func (b *Branch) join(group []*ledger.Track, points map[*ledger.Track][]Point) []*Series {
	if t := group[0]; len(group) == 1 {
		return []*Series{{Branch: b, Points: points[t], Tracks: group, Track: t, Environments: 1}}
	}
	members := b.membersOf(group, points)
	chains, end := []*chain(nil), 0
	for _, m := range members {
		if len(m.points) > 0 {
			end = max(end, m.points[len(m.points)-1].Rank)
		}
	}
	for i, m := range members {
		switch c := bestChain(chains, m, members[i+1:], end); {
		case c != nil && len(m.points) == 0:
			// Its results are gone or elsewhere in time, but its steps still need a series.
			c.last().tracks = append(c.last().tracks, m.tracks...)
		case c != nil:
			c.members, c.points = append(c.members, m), merge(c.points, m.points)
		case len(m.points) > 0:
			chains = append(chains, &chain{[]*member{m}, slices.Clone(m.points)})
		}
	}
	var all []*Series
	for _, c := range chains {
		if s := b.seriesOf(c); s.Track != nil {
			all = append(all, s)
		}
	}
	return all
}

// merge adds points to a list that it may change.
func merge(points, more []Point) []Point {
	from := Index(points, more[0].Rank)
	points = append(points, more...)
	slices.SortFunc(points[from:], inOrder)
	return points
}

// membersOf returns members in the order in which they began, those with no points last.
func (b *Branch) membersOf(group []*ledger.Track, points map[*ledger.Track][]Point) (members []*member) {
	for _, t := range group {
		e := b.view.EnvironmentOf(t)
		i := slices.IndexFunc(members, func(m *member) bool { return m.Environment == e && m.workload == t.Workload })
		if i < 0 {
			i, members = len(members), append(members, &member{Environment: e, workload: t.Workload})
		}
		members[i].tracks, members[i].points = append(members[i].tracks, t), append(members[i].points, points[t]...)
	}
	for _, m := range members {
		slices.SortFunc(m.points, inOrder)
	}
	ends := func(m *member) (first, last int) {
		if len(m.points) == 0 {
			return b.Len(), 0
		}
		return m.points[0].Rank, m.points[len(m.points)-1].Rank
	}
	slices.SortFunc(members, func(m, n *member) int {
		mFirst, mLast := ends(m)
		nFirst, nLast := ends(n)
		return cmp.Or(cmp.Compare(mFirst, nFirst), cmp.Compare(mLast, nLast),
			cmp.Compare(m.machine, n.machine), cmp.Compare(m.toolchain, n.toolchain), cmp.Compare(m.workload, n.workload))
	})
	return members
}

// bestChain returns the chain that m continues, or nil: of those that it can, the
// most alike, and then the most recent. It leaves a chain to a later member that is
// more alike and that runs beside m.
func bestChain(chains []*chain, m *member, later []*member, end int) (best *chain) {
	for _, c := range chains {
		likeness := m.likeness(c.last())
		if len(m.points) > 0 && (!m.continues(c.points, end) || slices.ContainsFunc(later, func(rival *member) bool {
			return len(rival.points) > 0 && rival.likeness(c.last()) > likeness && !rival.continues(m.points, end) && rival.continues(c.points, end)
		})) {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(likeness, m.likeness(best.last())), cmp.Compare(c.points[len(c.points)-1].Rank, best.points[len(best.points)-1].Rank)) > 0 {
			best = c
		}
	}
	return best
}

// seriesOf numbers the environments of a chain. Its Track is nil if it has only inherited tracks.
func (b *Branch) seriesOf(c *chain) *Series {
	// Where the fork is a guess, what is inherited may be at another level.
	type environment struct {
		*member
		inherited bool
	}
	s := &Series{Branch: b, Points: c.points, environments: map[ledger.TrackID]int{}, machines: map[ledger.TrackID]int{}}
	type machine struct {
		*member
		name string
	}
	machines := map[machine]int{}
	of, own, numbers := map[ledger.TrackID]environment{}, map[ledger.TrackID]*ledger.Track{}, map[environment]int{}
	for i, m := range c.members {
		if i > 0 && m.namesToolchainOf(c.members[i-1]) {
			m = of[c.members[i-1].tracks[0].ID].member
		}
		for _, t := range c.members[i].tracks {
			if of[t.ID] = (environment{m, b.ForkGuessed && t.Branch != b.Name}); t.Branch == b.Name {
				s.Tracks, own[t.ID], s.Track = append(s.Tracks, t), t, t
			}
			if key := (machine{m, t.Machine}); m.IsPool() {
				machines[key] = cmp.Or(machines[key], len(machines)+1)
				s.machines[t.ID], s.Machines = machines[key], len(machines)
			}
		}
	}
	for i, p := range s.Points {
		if _, known := numbers[of[p.Track]]; !known {
			numbers[of[p.Track]] = len(numbers)
		}
		s.Points[i].Environment, s.Points[i].Machine = numbers[of[p.Track]], s.machines[p.Track]
	}
	slices.SortFunc(s.Points, inOrder)
	for id, e := range of {
		s.environments[id] = numbers[e]
	}
	s.Environments, s.Track = len(numbers), cmp.Or(own[s.Points[len(s.Points)-1].Track], s.Track)
	return s
}
