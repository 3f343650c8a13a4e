package page

import (
	"math"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// A tick is a label on an axis, at a percentage from the chart's left or top.
type tick struct {
	At   float64
	Text string
}

// An axis is the range of values from the bottom of a chart to its top.
type axis struct{ low, high, step float64 }

// minRange is the smallest range of an axis, relative to its values. It keeps the
// noise of a flat line from filling the chart, and keeps four-digit labels
// distinct.
const minRange = 0.04

// Outside these magnitudes, the arithmetic of an axis would overflow or underflow.
const maxMagnitude, minMagnitude = 1e290, 1e-290

// clamp limits a value to ±maxMagnitude, so that a larger one is drawn at the chart's edge.
func clamp(value float64) float64 { return min(max(value, -maxMagnitude), maxMagnitude) }

// newAxis returns an axis that covers low to high in about n steps, with round
// numbers at the ticks.
func newAxis(low, high float64, unit result.Unit, n int) axis {
	low, high = clamp(low), clamp(high)
	largest := max(math.Abs(low), math.Abs(high))
	if largest < minMagnitude {
		return axis{0, 1, 1}
	}
	if shortfall := minRange*largest - (high - low); shortfall > 0 {
		low, high = low-shortfall/2, high+shortfall/2
	}
	scale := 1.0 // For bytes, the ticks should be round in KiB, MiB or GiB.
	for unit == result.Bytes && largest >= 1024*scale && scale < 1<<30 {
		scale *= 1024
	}
	rough := (high - low) / float64(n) / scale
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor * scale
			break
		}
	}
	return axis{math.Floor(low/step) * step, math.Ceil(high/step) * step, step}
}

// y returns a value's position, as a percentage from the top.
func (a axis) y(value float64) float64 { return a.at(clamp(value)) }

// at is like y but does not clamp, since the axis's own ticks may lie past maxMagnitude.
func (a axis) at(value float64) float64 { return round(100 * (a.high - value) / (a.high - a.low)) }

func (a axis) ticks(unit result.Unit) (ticks []tick) {
	const maxTicks = 12 // Values near the limits of a float give no sensible steps.
	for i := 0.0; i < maxTicks && a.low+i*a.step <= a.high+a.step/2; i++ {
		value := math.Round(a.low/a.step+i) * a.step
		ticks = append(ticks, tick{a.at(value), tickText(value, unit)})
	}
	return ticks
}

func tickText(value float64, unit result.Unit) string {
	if value == 0 {
		return "0"
	}
	if unit == result.Items || unit == result.UnknownUnit {
		for i, suffix := range []string{" T", " G", " M"} {
			if scale := math.Pow10(12 - 3*i); math.Abs(value) >= scale {
				return strconv.FormatFloat(value/scale, 'g', 4, 64) + suffix
			}
		}
	}
	return display.Quantity(value*(1+1e-12), unit) // The nudge keeps a rounding error from turning 1 ms into 1000 µs.
}

// dateTicks labels up to n evenly spaced runs.
func dateTicks(runs []*ledger.Run, n int) (ticks []tick) {
	layout := "Jan 2"
	switch span := time.UnixMilli(runs[len(runs)-1].Time).Sub(time.UnixMilli(runs[0].Time)).Abs(); {
	case span > 300*24*time.Hour:
		layout = "Jan 2006"
	case span < 3*24*time.Hour:
		layout = "Jan 2 15:04"
	}
	n = min(n, len(runs))
	for k := range n {
		i := k * (len(runs) - 1) / max(n-1, 1)
		text := time.UnixMilli(runs[i].Time).UTC().Format(layout)
		if k == 0 || text != ticks[len(ticks)-1].Text {
			ticks = append(ticks, tick{middle(i, len(runs)), text})
		}
	}
	return ticks
}

// middle returns the centre of the ith of n columns, as a percentage from the left.
func middle(i, n int) float64 { return round(100 * (float64(i) + 0.5) / float64(n)) }

func round(x float64) float64 { return math.Round(100*x) / 100 }
