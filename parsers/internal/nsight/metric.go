package nsight

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// metricName is [UNIT.][Group.]unit__counter.rollup[.submetric]. The prefix
// changes with the version and the metric set, so only the rest names a measure.
var metricName = regexp.MustCompile(`^(?:[\w -]+\.)*?(\w+__\w+(?:\.\w+)+|\w+\.(?:avg|sum|min|max)\.(?:pct_of|per)_\w+)$`)

func isMetric(name string) bool { return metricName.MatchString(name) }

func counterOf(name string) string { return metricName.FindStringSubmatch(name)[1] }

const perSecond = ".per_second"

func addMetrics(metrics []series, src *source.File, w *builder.Workload, out *builder.File) {
	metrics = rename(metrics, out)
	byName := map[string]series{}
	for _, s := range metrics {
		byName[s.name] = s
	}
	seconds := duration(metrics, byName, src)
	for _, s := range metrics {
		out.Line = s.line
		u := unitOf(s.name)
		if amount, ok := strings.CutSuffix(s.name, perSecond); ok {
			scale := rateScale(s, byName[amount], seconds)
			if scale == 0 {
				out.Warnf("left out %s: its scale is not stated, and cannot be told without %s and the frame time", s.name, amount)
				continue
			}
			u = unitOf(amount).Every(unit.Seconds).Multiple(scale)
		}
		// More traffic or more instructions may also mean that more work was done.
		u.Better = result.UnknownDirection
		s.addTo(w, phase.Total, out.Measure(s.name, u))
	}
	out.Line = 0
}

// rename drops the prefixes. A counter that an export lists twice counts once if
// the values agree, and else keeps the prefixes that tell them apart.
func rename(metrics []series, out *builder.File) []series {
	first, differs := map[string]series{}, map[string]bool{}
	for _, s := range metrics {
		counter := counterOf(s.name)
		if other, ok := first[counter]; !ok {
			first[counter] = s
		} else if !slices.Equal(other.values, s.values) {
			differs[counter] = differs[counter] || other.name != s.name
		}
	}
	var renamed []series
	for _, s := range metrics {
		switch counter := counterOf(s.name); {
		case differs[counter]:
			out.Warnf("%s has other values under other prefixes, which were kept", counter)
		case s.line != first[counter].line && slices.Equal(s.values, first[counter].values):
			continue
		default:
			s.name = counter
		}
		renamed = append(renamed, s)
	}
	return renamed
}

func unitOf(name string) unit.Unit {
	switch last := name[strings.LastIndexByte(name, '.')+1:]; {
	case strings.HasPrefix(last, "pct"):
		percent, _ := unit.Lookup("percent")
		return percent
	case last != "sum" && last != "avg" && last != "min" && last != "max", strings.Contains(name, "__time_"):
		return unit.Unknown
	case strings.Contains(name, "_bytes"):
		return unit.Bytes
	default:
		return unit.Count
	}
}

func isClock(name string) bool { return strings.HasSuffix(name, "__cycles_elapsed.avg"+perSecond) }

// rateScale returns the power of 1000 that a rate is given in, or 0. Exports do
// not state it, and versions differ, but the amount over the time shows it.
func rateScale(rate, amount series, seconds float64) float64 {
	// A GPU's clocks lie within a factor of 1000 around this.
	const usualHertz = 1.5e9
	given := mean(rate.values)
	switch {
	case given == 0:
		return 1
	case isClock(rate.name):
		return math.Pow(1000, math.Round(log1000(usualHertz/given)))
	}
	power := log1000(mean(amount.values) / seconds / given)
	if math.Abs(power-math.Round(power)) < 0.1 { // Within a factor of 2, and not NaN.
		return math.Pow(1000, math.Round(power))
	}
	return 0
}

// duration returns the mean time of a frame, or NaN. It uses a clock rate and its
// cycle count, or else the FRAME.xls beside src.
func duration(metrics []series, byName map[string]series, src *source.File) float64 {
	for _, s := range metrics {
		if cycles, ok := byName[strings.TrimSuffix(s.name, perSecond)]; ok && isClock(s.name) && mean(s.values) > 0 {
			return mean(cycles.values) / (mean(s.values) * rateScale(s, cycles, 0))
		}
	}
	// An error in that file is reported when the file itself is read.
	if frame, err := src.Beside(frameFile); err == nil {
		if rows, err := readSeries(frame, builder.New()); err == nil {
			return unit.Milliseconds.ToBase(mean(rows[0].values))
		}
	}
	return math.NaN()
}

func log1000(x float64) float64 { return math.Log10(x) / 3 }

// mean is of the finite values, and NaN if there are none.
func mean(values []float64) float64 {
	var sum, n float64
	for _, v := range values {
		if math.Abs(v) <= math.MaxFloat64 {
			sum, n = sum+v, n+1
		}
	}
	return sum / n
}
