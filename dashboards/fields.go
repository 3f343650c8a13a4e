package dashboards

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// These are the fields that Grafana makes from a query's reply. The value field is
// named after the series' metric, or valueField if the series has no name.
const (
	timeField  = "Time"
	valueField = "Value"
)

// plainUnit is Grafana's unit for a number with no unit.
const plainUnit = "short"

func grafanaUnit(u result.Unit) string {
	switch u {
	case result.Seconds:
		return "s"
	case result.Bytes:
		return "bytes"
	case result.BytesPerSecond:
		return "binBps"
	case result.ItemsPerSecond:
		return "cps"
	default:
		return plainUnit
	}
}

// properties override the settings of some of a panel's fields.
type properties = []dashboard.DynamicConfigValue

func unit(id string) properties { return properties{{Id: "unit", Value: id}} }

func fixedColor(color string) properties {
	return properties{{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &color}}}
}

// dashForGaps shows a dash for a missing value. Grafana would otherwise repeat the
// panel's whole "no data" text there.
func dashForGaps() properties { return properties{{Id: "noValue", Value: "–"}} }

// asText stops a hash such as 12e4567 from being shown as a number.
func asText() properties { return append(unit("string"), dashForGaps()...) }

// A link is a data link, from a value to a page. The SDK's link builder is not
// used, because it sets fields that are valid only in dashboard links.
type link dashboard.DashboardLink

func newLink(title, url string) link {
	return link{Title: title, Url: &url, Type: dashboard.DashboardLinkTypeLink, Tags: []string{}}
}

func (l link) Build() (dashboard.DashboardLink, error) { return dashboard.DashboardLink(l), nil }

type links = []cog.Builder[dashboard.DashboardLink]

// commitLinks returns a link to a commit's page, or nil if no commit URL is set.
// hash is a Grafana variable that expands to the commit's hash.
func (o Options) commitLinks(hash string) links {
	if o.CommitURL == "" {
		return nil
	}
	l := newLink("Open commit "+hash, strings.ReplaceAll(o.CommitURL, commitPlaceholder, hash))
	l.TargetBlank = true
	return links{l}
}

// overrider is the builder of any kind of panel.
type overrider[B any] interface {
	OverrideByName(name string, p properties) B
}

// unitsByMetric sets the unit of each metric with the prefix p by a field
// override, because a panel's own unit cannot depend on a variable.
func unitsByMetric[B overrider[B]](b B, p series.Prefix) {
	for _, u := range series.Units() {
		if id := grafanaUnit(u); id != plainUnit {
			b.OverrideByName(p.In(u), unit(id))
		}
	}
}
