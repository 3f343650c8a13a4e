package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A family is a metric and the way to read it.
type family struct {
	series.Family
	// unit limits it to the tracks with that unit, unless it is empty.
	unit result.Unit
	// latest is the state metric to suggest when a query finds no sample of this one, if any.
	latest string
	// hasAlertLabels reports that its series also carry the configured alert_labels.
	hasAlertLabels bool
	read           func(context.Context, *selection) error
}

func (e *Engine) listFamilies() []family {
	byName := map[string]family{
		series.Spread:            {read: e.trackReader(projection.Spread)},
		series.RunInfo:           {read: e.readRuns},
		series.RunTimestamp:      {read: e.readRuns},
		series.RunWarning:        {read: e.readRuns},
		series.Noise:             {read: e.levelReader(knownNoise)},
		series.GroupChange:       {read: e.changeReader(func(c change) float64 { return c.after / c.before })},
		series.GroupChangeBase:   {read: e.changeReader(func(c change) float64 { return seconds(c.base.Time) })},
		series.Sensitivity:       {read: e.levelReader(knownSensitivity)},
		series.Flaky:             {read: e.levelReader(flaky)},
		series.StepAdjustedRatio: {read: e.stepReader(adjustedRatio)},
		series.StepCost:          {read: e.stepReader(e.ledger.Cost)},
		series.StepRatio:         {read: e.stepReader(stepRatio)},
		series.StepTimestamp:     {read: e.stepReader(e.stepTimestamp)},
		series.StepInfo:          {read: e.readStepInfo},
		series.IncidentOpenSteps: {read: e.readAlerts, hasAlertLabels: true},
		series.OverBudgetTracks:  {read: e.readAlerts, hasAlertLabels: true},
		series.VanishedWorkloads: {read: e.readAlerts, hasAlertLabels: true},
		series.RunnerSilent:      {read: e.readAlerts, hasAlertLabels: true},
		series.AlertInfo:         {read: e.readAlertInfo, hasAlertLabels: true},
		series.RoutedAlertInfo:   {read: e.readAlertInfo, hasAlertLabels: true},
		series.IncidentInfo:      {read: e.readIncidentInfo},
		series.MeasureInfo:       {read: e.readMeasures},
		series.LastRunTimestamp:  {read: e.readLastRuns},
	}
	for _, u := range series.Units() {
		byName[projection.WithCommit.Family(u)] = family{unit: u, read: e.readResults, latest: series.Latest.In(u)}
		byName[projection.WithoutCommit.Family(u)] = family{unit: u, read: e.trackReader(projection.WithoutCommit), latest: series.Latest.In(u)}
		byName[series.Latest.In(u)] = family{unit: u, read: e.readLatest}
		byName[series.Baseline.In(u)] = family{unit: u, read: e.levelReader(func(l ledger.Level) float64 { return l.Baseline })}
		byName[series.StepBefore.In(u)] = family{unit: u, read: e.stepReader(func(s *ledger.Step) float64 { return s.Before })}
		byName[series.StepAfter.In(u)] = family{unit: u, read: e.stepReader(func(s *ledger.Step) float64 { return s.After })}
	}
	var families []family
	for _, described := range series.Families() {
		if f, ok := byName[described.Name]; ok {
			f.Family = described
			families = append(families, f)
		}
	}
	return families
}

// mayMatch reports whether any series of the family could satisfy the matchers.
func (f *family) mayMatch(matchers []*labels.Matcher) bool {
	return !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool {
		if m.Name == model.MetricNameLabel {
			return !m.Matches(f.Name)
		}
		return !slices.Contains(f.Labels, m.Name) && !m.Matches("") && !f.hasAlertLabels
	})
}

// A depth says how much of the matching data the caller needs, so that a reader
// can skip the rest.
type depth int

const (
	allSamples depth = iota
	// lastSample needs only the last sample of each series.
	lastSample
	// eachTrack needs only one series, with its newest sample, for each track.
	eachTrack
	// eachCommit needs only one series for each commit.
	eachCommit
)

// A selection is one read of one family.
type selection struct {
	family   *family
	matchers []*labels.Matcher
	terms    selector.Selector // the matchers, converted on first use
	span     ledger.Span
	depth    depth
	// filter, if set, further limits the tracks that match. Each read of a family
	// calls it once for each of them.
	filter func(*ledger.Track) bool
	// visit is called with each series that matches. For a state metric, each point's
	// value holds until the next point, and the first may precede span.
	visit func(labels.Labels, []ledger.Point) error
}

// selectAll reads s from each family that it may match.
func (e *Engine) selectAll(ctx context.Context, s *selection) error {
	for i := range e.families {
		if s.family = &e.families[i]; s.family.mayMatch(s.matchers) {
			if err := cmp.Or(s.family.read(ctx, s), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// emit passes a series to visit if it matches. This is the check that counts:
// readers filter beforehand only to save work.
func (s *selection) emit(l labels.Labels, points []ledger.Point) error {
	for _, m := range s.matchers {
		if !m.Matches(l.Get(m.Name)) {
			return nil
		}
	}
	return s.visit(l, points)
}

// emitState emits a value that has held since a given time.
func (s *selection) emitState(l labels.Labels, since int64, value float64) error {
	return s.emitUntil(l, []ledger.Point{{Time: since, Value: value}}, history.Never)
}

// emitUntil emits state that holds until end. It adds a staleness marker there, as
// Prometheus does when a series disappears from a scrape.
func (s *selection) emitUntil(l labels.Labels, points []ledger.Point, end int64) error {
	if points[0].Time > s.span.To || end <= s.span.From {
		return nil
	}
	if end != history.Never && end <= s.span.To {
		points = append(points, ledger.Point{Time: max(end, points[len(points)-1].Time+1), Value: math.Float64frombits(value.StaleNaN)})
	}
	return s.emit(l, points)
}

func (s *selection) matchesTrack(t *ledger.Track) bool {
	return (s.family.unit == "" || t.Unit == s.family.unit) && s.selector().Track(&t.Track)
}

// selector returns the matchers in a form that lets a reader skip tracks and runs
// before it builds their series.
func (s *selection) selector() selector.Selector {
	for _, m := range s.matchers[len(s.terms):] {
		s.terms = append(s.terms, selector.Term{Label: m.Name, Matcher: m})
	}
	return s.terms
}

// tracks returns the tracks that s selects, in order of id. A slow regular
// expression must not outlast ctx, so it then stops short, and selectAll fails.
func (e *Engine) tracks(ctx context.Context, s *selection) []*ledger.Track {
	var tracks []*ledger.Track
	for _, t := range e.candidates(s.matchers) {
		if ctx.Err() != nil {
			return nil
		}
		if s.matchesTrack(t) && (s.filter == nil || s.filter(t)) {
			tracks = append(tracks, t)
		}
	}
	return tracks
}

// candidates returns the tracks that may match, in order of id. If a matcher lists
// workloads by name, as a dashboard's variable does, it looks up only those;
// otherwise it returns all tracks.
func (e *Engine) candidates(matchers []*labels.Matcher) []*ledger.Track {
	for _, m := range matchers {
		switch {
		case m.Name != series.Workload:
		case m.Type == labels.MatchEqual:
			return e.ledger.TracksOf(m.Value)
		case m.Type == labels.MatchRegexp && len(m.SetMatches()) > 0:
			var tracks []*ledger.Track
			for _, name := range m.SetMatches() {
				tracks = append(tracks, e.ledger.TracksOf(name)...)
			}
			slices.SortFunc(tracks, func(a, b *ledger.Track) int { return cmp.Compare(a.ID, b.ID) })
			return slices.Compact(tracks)
		}
	}
	return e.ledger.Tracks()
}
