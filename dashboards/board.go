package dashboards

import (
	"time"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/prometheus/common/model"
)

const (
	// defaultRange is the time range that a dashboard opens on.
	defaultRange = 30 * 24 * time.Hour
	// marginBefore is the least history that a link to a step shows before it.
	marginBefore = 14 * 24 * time.Hour
)

// These are shown in a panel that has no data.
const (
	noResults  = "No results. Widen the time range, or see whether files were rejected: benchtail runs"
	needsState = "If you expect something here, end the time range at now, and check that benchtail is scraped."
)

// newDashboard returns a builder with the settings that all dashboards share.
func newDashboard(uid string) *dashboard.DashboardBuilder {
	return dashboard.NewDashboardBuilder("Benchmarks / "+shortTitle(uid)).
		Uid(uid).
		Tags([]string{"benchtail"}).
		Links(navigation(uid)).
		Time("now-"+model.Duration(defaultRange).String(), "now").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(datasourceVariable())
}
