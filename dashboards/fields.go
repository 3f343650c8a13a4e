package dashboards

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// The fields that Grafana makes of a reply. A series' value is named after
// its metric, and valueField if it has none.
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

// dashForGaps keeps the text for an empty panel out of single empty values.
func dashForGaps() properties { return properties{{Id: "noValue", Value: "–"}} }

// asText stops a hash such as 12e4567 from being shown as a number.
func asText() properties { return append(unit("string"), dashForGaps()...) }

// A link leads from a value to a page. The SDK's builder of links sets fields
// that only a dashboard's own links have.
type link dashboard.DashboardLink

func newLink(title, url string) link {
	return link{Title: title, Url: &url, Type: dashboard.DashboardLinkTypeLink, Tags: []string{}}
}

func (l link) Build() (dashboard.DashboardLink, error) { return dashboard.DashboardLink(l), nil }

type links = []cog.Builder[dashboard.DashboardLink]

// commitLinks lead to the commit whose hash Grafana's variable hash expands to.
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

// unitsByMetric gives the values of each metric with a prefix their unit.
// A panel's own unit cannot follow a variable.
func unitsByMetric[B overrider[B]](b B, p series.Prefix) {
	for _, u := range series.Units() {
		if id := grafanaUnit(u); id != plainUnit {
			b.OverrideByName(p.In(u), unit(id))
		}
	}
}
