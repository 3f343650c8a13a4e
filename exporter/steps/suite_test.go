package steps_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	suiteTracks  = 2652
	suiteCommits = 365
)

var noises = []string{"gaussian", "lognormal", "spikes", "bimodal", "ar1", "quantised", "constant"}

// track returns n points with the named kind of noise. The last raised points are
// five sigmas higher.
func track(random *rand.Rand, noise string, n, raised int) []steps.Point {
	base, sigma := math.Pow(10, 6*random.Float64()-3), []float64{0.005, 0.01, 0.02, 0.05}[random.IntN(4)]
	last, offset := random.NormFloat64(), 2*random.Float64()
	points := make([]steps.Point, n)
	for i := range points {
		z := random.NormFloat64()
		switch noise {
		case "lognormal":
			z = (math.Exp(0.6*z) - 1.197) / 0.788
		case "spikes":
			if random.Float64() < 0.03 {
				z += 5 + 15*random.Float64()
			}
		case "bimodal":
			if random.Float64() < 0.3 {
				z += 6
			}
			z /= 2.926
		case "ar1":
			z = 0.6*last + 0.8*z
			last = z
		case "constant":
			z = 0
		}
		if i >= n-raised {
			z += 5
		}
		if noise == "quantised" {
			z = 2*math.Round((z+offset)/2) - offset
		}
		points[i].Value = base * (1 + sigma*z)
	}
	return points
}

// An opening is a step that was confirmed during a replay, as it was last seen.
type opening struct {
	steps.Step
	// paged is the length of the series when StandsOut first held, or 0 if it never
	// did.
	paged int
}

// replay feeds points to Detect one at a time, and returns every step that was
// ever confirmed.
func replay(points []steps.Point, tracks int) []opening {
	var opened []opening
	for n := 1; n <= len(points); n++ {
		var taken []int
		for _, s := range steps.Detect(points[:n]) {
			if !s.Confirmed {
				continue
			}
			i := 0
			for i < len(opened) && (slices.Contains(taken, i) || !s.Same(opened[i].Step)) {
				i++
			}
			if i == len(opened) {
				opened = append(opened, opening{})
			}
			opened[i].Step, taken = s, append(taken, i)
			if opened[i].paged == 0 && s.StandsOut(tracks) {
				opened[i].paged = n
			}
		}
	}
	return opened
}

// The whole suite takes a minute a seed, so only a sample of it is run unless
// BENCHTAIL_YEAR is set.
func TestAQuietSuiteSeldomPages(t *testing.T) {
	seeds, tracks, allowed := 1, 6*len(noises), 0
	if os.Getenv("BENCHTAIL_YEAR") != "" {
		seeds, tracks, allowed = 4, suiteTracks, 4
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 13))
			var pages []string
			for i := range tracks {
				noise := noises[i%len(noises)]
				for _, s := range replay(track(random, noise, suiteCommits, 0), suiteTracks) {
					if s.paged > 0 && s.After > s.Before {
						pages = append(pages, fmt.Sprint(noise, " at ", s.Index))
					}
				}
			}
			t.Logf("%d tracks paged %d times: %q", tracks, len(pages), pages)
			if len(pages) > allowed {
				t.Errorf("want at most %d pages", allowed)
			}
		})
	}
}

func TestAStepOfFiveSigmasPagesInALargeSuite(t *testing.T) {
	const at, maxDelay, trials = 200, 40, 21
	for _, noise := range noises {
		random := rand.New(rand.NewPCG(14, 15))
		var delays []int
		for range trials {
			points := track(random, noise, at+maxDelay, maxDelay)
			pages := func(s steps.Step) bool {
				return s.Confirmed && s.StandsOut(suiteTracks) && s.Same(steps.Step{Index: at, Before: s.Before, After: s.After})
			}
			for n := 1; n <= maxDelay; n++ {
				if slices.ContainsFunc(steps.Detect(points[:at+n]), pages) {
					delays = append(delays, n)
					break
				}
			}
		}
		if len(delays) < trials {
			t.Fatalf("%s: %d of %d steps paged within %d points", noise, len(delays), trials, maxDelay)
		}
		slices.Sort(delays)
		t.Logf("%s: paged on point %d at the median, and %d at most", noise, delays[trials/2], delays[trials-1])
	}
}

func BenchmarkDetect(b *testing.B) {
	run := func(name, noise string, n, raised int) {
		b.Run(name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(16, 17))
			tracks := make([][]steps.Point, 32)
			for i := range tracks {
				tracks[i] = track(random, noise, n, raised)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				steps.Detect(tracks[i%len(tracks)])
			}
		})
	}
	for _, noise := range noises {
		run(noise, noise, suiteCommits, 0)
	}
	run("step", "gaussian", suiteCommits, 100)
	run("long", "gaussian", 10*suiteCommits, 0)
	run("long-ar1", "ar1", 10*suiteCommits, 0)
}
