package history

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// orderReleases takes releases in order of time. It puts each after its ancestors,
// and otherwise in order of version, so that a patch to an old release follows that one.
func orderReleases(releases []*commit, ancestors map[string][]string) []*commit {
	// Those with a version swap places, and the others keep theirs.
	var (
		places    []int
		versioned []*commit
		versions  = map[*commit]version{}
	)
	for i, c := range releases {
		for _, run := range c.all {
			if v, ok := parseVersion(run.Tag); ok {
				places, versioned, versions[c] = append(places, i), append(versioned, c), v
				break
			}
		}
	}
	slices.SortStableFunc(versioned, func(a, b *commit) int { return versions[a].compare(versions[b]) })
	for i, c := range versioned {
		releases[places[i]] = c
	}

	waitsFor, descendants := map[string]int{}, map[string][]string{}
	for _, c := range releases {
		for _, hash := range ancestors[c.hash] {
			waitsFor[c.hash], descendants[hash] = waitsFor[c.hash]+1, append(descendants[hash], c.hash)
		}
	}
	if len(versioned) == 0 && len(ancestors) > 0 {
		// A line of patches is shorter than the main line that it left.
		slices.SortStableFunc(releases, func(a, b *commit) int { return cmp.Compare(len(descendants[a.hash]), len(descendants[b.hash])) })
	}
	var ordered []*commit
	for len(releases) > 0 {
		next := max(slices.IndexFunc(releases, func(c *commit) bool { return waitsFor[c.hash] == 0 }), 0)
		for _, hash := range descendants[releases[next].hash] {
			waitsFor[hash]--
		}
		ordered = append(ordered, releases[next])
		releases = slices.Delete(releases, next, next+1)
	}
	return ordered
}

// A version is looser than a semantic one: tags such as 2026.01 and release-1.2.3.4 are common.
type version struct {
	numbers    []int
	prerelease bool
	// stage and number are what follows the numbers, as in rc2.
	stage  string
	number int
}

var (
	versionTag  = regexp.MustCompile(`(\d+(?:\.\d+)+|^v\d+(?:\.\d+)*)[-._+]?([a-z]*)[-._]?(\d*)`)
	prereleases = []string{"dev", "a", "alpha", "b", "beta", "m", "pre", "preview", "rc"}
)

func parseVersion(tag string) (v version, ok bool) {
	match := versionTag.FindStringSubmatch(strings.ToLower(tag))
	if match == nil {
		return v, false
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(match[1], "v"), ".") {
		n, _ := strconv.Atoi(part) // One that is too large becomes the largest.
		v.numbers = append(v.numbers, n)
	}
	for len(v.numbers) > 1 && v.numbers[len(v.numbers)-1] == 0 {
		v.numbers = v.numbers[:len(v.numbers)-1]
	}
	v.stage, v.prerelease = match[2], slices.Contains(prereleases, match[2])
	v.number, _ = strconv.Atoi(match[3])
	return v, true
}

func (v version) compare(w version) int {
	maturity := func(v version) int {
		if v.prerelease {
			return slices.Index(prereleases, v.stage)
		}
		return len(prereleases)
	}
	return cmp.Or(slices.Compare(v.numbers, w.numbers), cmp.Compare(maturity(v), maturity(w)), strings.Compare(v.stage, w.stage), cmp.Compare(v.number, w.number))
}
