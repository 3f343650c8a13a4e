package sink

import (
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
)

// A projector says which samples a sink should hold of a run.
type projector struct {
	config *config.Sink
	ledger ledger.Deliveries
	// extra are the names and values of the sink's own labels, in turn.
	extra []string
	kinds []projection.Kind
}

func newProjector(c *config.Sink, commitIsField bool, l ledger.Deliveries) projector {
	p := projector{config: c, ledger: l, kinds: []projection.Kind{projection.WithCommit, projection.WithoutCommit, projection.Spread}}
	if commitIsField {
		p.kinds = []projection.Kind{projection.WithCommit, projection.Spread}
	} else if c.OmitCommits {
		p.kinds = p.kinds[1:]
	}
	for name, value := range c.ExtraLabels {
		p.extra = append(p.extra, name, value)
	}
	return p
}

// covers reports whether the sink should be sent a run.
func (p *projector) covers(run *ledger.Run, now time.Time) bool {
	// Each push of a pull request would be a new series for every track.
	if ledger.IsPullRequest(run.Branch) && !p.config.PullRequests {
		return false
	}
	// What has grown old is left to the server's own retention.
	return !run.Expired && (p.config.MaxAge.Duration == 0 || now.Sub(time.UnixMilli(run.Time)) <= p.config.MaxAge.Duration)
}

// concerns is also true of a run that the sink has had, and that must not go stale there.
// The ledger no longer knows what an expired one held.
func (p *projector) concerns(d *ledger.Delivery, now time.Time) bool {
	return p.covers(d.Run, now) || len(d.Earlier) > 0 && !d.Run.Expired
}

// all returns the samples of a run as it is now.
func (p *projector) all(d *ledger.Delivery) []sample {
	return append(p.results(d.Run, d.Results), p.facts(d)...)
}

// results keeps each family together: a server tends to refuse one as a whole.
func (p *projector) results(run *ledger.Run, results []ledger.Result) []sample {
	samples := make([]sample, 0, 2*len(results))
	for _, kind := range p.kinds {
		for _, r := range results {
			if value, ok := kind.Value(r.Point()); ok {
				// A track may have expired since its results were read.
				if t := p.ledger.Track(r.Track); t != nil {
					samples = append(samples, sample{kind.Labels(t, run.Commit, p.extra...), value})
				}
			}
		}
	}
	return samples
}

// facts are none for a run that has no results.
func (p *projector) facts(d *ledger.Delivery) (samples []sample) {
	if len(d.Results) == 0 {
		return nil
	}
	for _, f := range projection.Facts(d.Run, d.Warnings) {
		b := labels.NewBuilder(f.Labels)
		for name, value := range p.config.ExtraLabels {
			b.Set(name, value)
		}
		samples = append(samples, sample{b.Labels(), f.Value})
	}
	return samples
}

// owner returns a test for whether this daemon may have written a sample at a run's timestamp.
func (p *projector) owner(d *ledger.Delivery) func(sample) bool {
	written := seriesOf(p.results(d.Run, d.EverHeld()))
	return func(s sample) bool {
		if written[s.series()] {
			return true
		}
		// The ledger keeps no past of a run's facts, and after a restore even its id may differ.
		r, l := d.Run, s.labels
		if !l.Has(series.RunID) || l.Get(series.Commit) != r.Commit || l.Get(series.Toolchain) != r.Toolchain || l.Get(series.Machine) != r.Machine {
			return false
		}
		rest := labels.NewBuilder(s.labels).Del(labelsOf(s.labels.Get(nameLabel))...).Del(nameLabel).Labels()
		return labels.Equal(rest, labels.FromMap(p.config.ExtraLabels))
	}
}

// labelsOf returns the labels that a family's series may have.
func labelsOf(family string) []string {
	if i := slices.IndexFunc(families, func(f series.Family) bool { return f.Name == family }); i >= 0 {
		return families[i].Labels
	}
	return nil
}

var families = series.Families()

func seriesOf(samples []sample) ledger.SeriesSet {
	set := make(ledger.SeriesSet, len(samples))
	for _, s := range samples {
		set[s.series()] = true
	}
	return set
}

func valuesOf(samples []sample) map[uint64]float64 {
	values := make(map[uint64]float64, len(samples))
	for _, s := range samples {
		values[s.series()] = s.value
	}
	return values
}
