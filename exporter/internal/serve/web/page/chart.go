package page

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A chart is an SVG chart with a column for each run. Its paths are drawn one unit
// wide per column and 100 units high, and are scaled to fit. Its text is placed by
// percentages, so that it is not scaled.
type chart struct {
	Label      string
	Small      bool
	Columns    int
	X, Y       []tick
	Line, Dots string
	Layers     []layer
	Marks      []mark
	// Mismatch says why the layers do not add up to the total, which is then drawn as a line.
	Mismatch string
	// Readings is a JSON list with a [reading] for each column. chart.js shows the one
	// under the pointer or the keyboard cursor.
	Readings string
	// Start is the column that is selected at first, and Caption its reading.
	Start   int
	Caption reading
}

// A layer is one phase in a stacked chart.
type layer struct {
	Name, Path string
	// Link is empty for the layer that sums the smallest phases.
	Link string
	// Value is the layer's value in the chart's Start column.
	Value  string
	values []float64
}

// A mark highlights a step. From and Width are percentages. Levels is the SVG path
// of the levels before and after it.
type mark struct {
	From, Width float64
	Levels      string
	Label, Tone string
}

// A reading is the caption shown below a chart for one run.
type reading struct {
	Run     string   `json:"run"`
	Commit  string   `json:"commit"`
	Date    string   `json:"date"`
	Subject string   `json:"subject,omitempty"`
	Value   string   `json:"value"`
	Layers  []string `json:"layers,omitempty"`
}

// A plot is the data that a chart is drawn from.
type plot struct {
	line
	// phases are stacked below the line.
	phases []line
	steps  []*ledger.Step
	// commits is the range that links to the phases keep.
	commits string
	// A small chart has fewer labels and no readings.
	small bool
}

const (
	maxLayers    = 8
	maxDots      = 130
	maxSmallDots = 10
)

// draw lays out a plot as a chart. It returns nil if the plot has no points.
func (s *Site) draw(p plot) *chart {
	if len(p.points) == 0 {
		return nil
	}
	runs, values := make([]*ledger.Run, len(p.points)), valuesOf(p.points)
	for i, point := range p.points {
		runs[i] = s.Ledger.Run(point.Run)
	}
	unit, last := p.Unit, len(runs)-1
	c := &chart{Small: p.small, Columns: len(runs), Layers: layersOf(p), Start: last}
	c.Label = fmt.Sprintf("%s over %s, from %s to %s", display.Track(p.Track.Track), display.Count(len(runs), "run"),
		display.Quantity(values[0], unit), display.Quantity(values[last], unit))

	low, high := slices.Min(values), slices.Max(values)
	for _, step := range p.steps {
		low, high = min(low, step.Before, step.After), max(high, step.Before, step.After)
	}
	tops := stack(c.Layers, len(runs))
	if len(c.Layers) > 0 {
		low, high = min(low, 0), max(high, slices.Max(tops[len(c.Layers)]))
	}
	steps, dates := 5, 4
	if p.small {
		steps, dates = 3, 2
	}
	a := newAxis(low, high, unit, steps)
	c.X, c.Y = dateTicks(runs, dates), a.ticks(unit)
	if len(c.Layers) > 0 {
		c.Mismatch = mismatch(tops[len(c.Layers)], values)
	}
	if len(c.Layers) == 0 || c.Mismatch != "" {
		if c.Line = linePath(a, values, ""); len(runs) <= maxSmallDots || !p.small && len(runs) <= maxDots {
			c.Dots = linePath(a, values, "h0")
		}
	}
	c.mark(a, p)
	for i := range c.Layers {
		c.Layers[i].Path = bandPath(a, tops[i], tops[i+1])
		c.Layers[i].Value = display.Quantity(c.Layers[i].values[c.Start], unit)
	}
	if !p.small {
		c.setReadings(p, runs)
	}
	return c
}

// mark adds a mark for each step. A single step is shown with its levels and its
// change. Several have room only for their ids.
func (c *chart) mark(a axis, p plot) {
	const (
		levelColumns = 6 // How far a level is drawn, in columns.
		labelGap     = 7 // In percent.
	)
	labelled := math.Inf(-1)
	for _, step := range p.steps {
		from, to := p.columnsOf(step)
		left, d := middle(from, c.Columns), stepDelta(step)
		m := mark{From: left, Width: round(middle(to, c.Columns) - left), Tone: d.Tone}
		if len(p.steps) == 1 {
			m.Label, c.Start = d.String(), to
			m.Levels = fmt.Sprintf("M%d %gH%d.5M%d.5 %gH%d", max(from-levelColumns, 0), a.y(step.Before), from, to, a.y(step.After), min(to+levelColumns, c.Columns))
		} else if left-labelled >= labelGap {
			m.Label, labelled = step.ID.String(), left
		}
		c.Marks = append(c.Marks, m)
	}
}

// columnsOf returns the indexes of the points that a step lies between.
func (l line) columnsOf(step *ledger.Step) (from, to int) {
	b := l.series.Branch
	to = min(history.Index(l.points, b.Rank(step.Run)), len(l.points)-1)
	return min(max(history.Index(l.points, b.Rank(step.BaseRun)+1)-1, 0), to), to
}

func (c *chart) setReadings(p plot, runs []*ledger.Run) {
	readings := make([]reading, len(runs))
	for i, run := range runs {
		readings[i] = reading{
			Run: run.ID.String(), Commit: cmp.Or(run.Tag, display.Commit(run.Commit), run.ID.String()), Subject: fmt.Sprintf("%.100s", run.Subject),
			Date: date(time.UnixMilli(run.Time)), Value: display.Quantity(p.points[i].Value, p.Unit),
		}
		// Name the run's branch, toolchain and machine where they differ from the chart's.
		if run.Branch != p.Branch {
			readings[i].Date += " on " + run.Branch
		}
		if run.Toolchain != p.Toolchain || run.Machine != p.Machine {
			readings[i].Date += " · " + runner(run.Toolchain, run.Machine)
		}
		for _, l := range c.Layers {
			readings[i].Layers = append(readings[i].Layers, display.Quantity(l.values[i], p.Unit))
		}
	}
	data, _ := json.Marshal(readings) // Strings cannot fail.
	c.Readings, c.Caption = string(data), readings[c.Start]
}

// layersOf returns a layer for each phase. If there are too many, it sums the
// smallest into one.
func layersOf(p plot) []layer {
	var layers []layer
	columns := map[ledger.RunID]int{}
	for i, point := range p.points {
		columns[point.Run] = i
	}
	for _, phase := range p.phases {
		l := layer{Name: phaseName(strings.TrimPrefix(phase.Phase, p.Phase+"/")), Link: link(trackLink(phase.Track), "commits", p.commits), values: make([]float64, len(p.points))}
		for _, point := range phase.points {
			if i, ok := columns[point.Run]; ok {
				l.values[i] = point.Value
			}
		}
		layers = append(layers, l)
	}
	if len(layers) <= maxLayers {
		return layers
	}
	slices.SortStableFunc(layers, func(a, b layer) int { return cmp.Compare(slices.Max(b.values), slices.Max(a.values)) })
	kept, small := layers[:maxLayers-1], layers[maxLayers-1:]
	slices.SortFunc(kept, func(a, b layer) int { return compareNames(a.Name, b.Name) })
	return append(kept, layer{Name: display.Count(len(small), "other"), values: stack(small, len(p.points))[len(small)]})
}

// mismatch explains a stack whose top is well above its total, or returns nothing.
func mismatch(tops, totals []float64) string {
	const tolerance = 1.05 // The medians of phases need not add up to that of their total exactly.
	worst := 0.0
	for i, total := range totals {
		if total > 0 {
			worst = max(worst, tops[i]/total)
		}
	}
	if worst <= tolerance {
		return ""
	}
	return fmt.Sprintf("The phases add up to as much as %.1f times the total, as when timers overlap. The line is the total.", worst)
}

// stack returns a row of zeros, followed by the top edge of each layer.
func stack(layers []layer, columns int) [][]float64 {
	tops := [][]float64{make([]float64, columns)}
	for i, l := range layers {
		top := slices.Clone(tops[i])
		for column, value := range l.values {
			top[column] += math.Max(value, 0)
		}
		tops = append(tops, top)
	}
	return tops
}

// linePath returns an SVG path through the values. If each is not empty, it draws
// that path command at every value and does not join them.
func linePath(a axis, values []float64, each string) string {
	var path strings.Builder
	for i, value := range values {
		command := 'L'
		if i == 0 || each != "" {
			command = 'M'
		}
		fmt.Fprintf(&path, "%c%d.5 %g%s", command, i, a.y(value), each)
	}
	return path.String()
}

// bandPath returns the SVG outline of a layer: along its top, a column at a time,
// and back along its bottom.
func bandPath(a axis, bottom, top []float64) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %g", a.y(bottom[0]))
	for _, value := range top {
		fmt.Fprintf(&path, "V%gh1", a.y(value))
	}
	for _, value := range slices.Backward(bottom) {
		fmt.Fprintf(&path, "V%gh-1", a.y(value))
	}
	return path.String()
}

// sparkline returns a chart with only a line, for a table cell.
func sparkline(l line) *chart {
	values := valuesOf(l.points)
	low, high := clamp(slices.Min(values)), clamp(slices.Max(values))
	pad := max(minRange*math.Abs(high), (high-low)/10, math.SmallestNonzeroFloat32)
	return &chart{Columns: len(values), Line: linePath(axis{low: low - pad, high: high + pad}, values, "")}
}
