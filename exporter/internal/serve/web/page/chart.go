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

// A chart has a column for each run. Its paths are as many units wide, and 100
// high, and are stretched to fit; its text is placed by percentages, and keeps its size.
type chart struct {
	Label      string
	Small      bool
	Columns    int
	X, Y       []tick
	Line, Dots string
	Layers     []layer
	Marks      []mark
	// Readings is JSON for the script that follows the pointer and the keys.
	Readings string
	// Start is the column that the keys start from, and Caption its reading.
	Start   int
	Caption reading
}

// A layer is a phase in a stack.
type layer struct {
	Name, Path string
	// Link is empty for the one that gathers the smallest.
	Link string
	// Value is in the chart's Start column.
	Value  string
	values []float64
}

// A mark shows a step. From and Width are percentages; Levels is a path.
type mark struct {
	From, Width float64
	Levels      string
	Label, Tone string
}

// A reading is what a chart says of one run.
type reading struct {
	Run     string   `json:"run"`
	Commit  string   `json:"commit"`
	Date    string   `json:"date"`
	Subject string   `json:"subject,omitempty"`
	Value   string   `json:"value"`
	Layers  []string `json:"layers,omitempty"`
}

// A plot is what a chart is to show.
type plot struct {
	line
	// phases are stacked below the line.
	phases []line
	steps  []*ledger.Step
	// A small chart has fewer labels and no readings.
	small bool
}

const (
	maxLayers    = 8
	maxDots      = 130
	maxSmallDots = 10
)

// draw returns nil if the plot has no points.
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
	if len(c.Layers) == 0 {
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

// mark shows the values of a lone step. Several have room only for their ids.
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
		// Where a run was made elsewhere than the chart's title says, the reading says so.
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

// layersOf lays the phases out by column, and gathers the smallest if there are too many.
func layersOf(p plot) []layer {
	var layers []layer
	columns := map[ledger.RunID]int{}
	for i, point := range p.points {
		columns[point.Run] = i
	}
	for _, phase := range p.phases {
		l := layer{Name: strings.TrimPrefix(phase.Phase, p.Phase+"/"), Link: trackLink(phase.Track), values: make([]float64, len(p.points))}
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

// stack returns the floor, and then the top of each layer.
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

// linePath joins the values or, given what to draw at each, leaves them apart.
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

// bandPath goes along the top, a column at a time, and back along the bottom.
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

// sparkline returns a bare line, for a table.
func sparkline(l line) *chart {
	values := valuesOf(l.points)
	low, high := clamp(slices.Min(values)), clamp(slices.Max(values))
	pad := max(minRange*math.Abs(high), (high-low)/10, math.SmallestNonzeroFloat32)
	return &chart{Columns: len(values), Line: linePath(axis{low: low - pad, high: high + pad}, values, "")}
}
