package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

const aboutSensitivity = "Sensitivity is the smallest regression that would alert within 10 commits, in about four cases out of five. " +
	"A flaky workload has spikes, or jumps between two values."

func yesOrNo() properties { return unit("bool_yes_no") }

// sensitivityTable lists the n tracks in which a regression must be largest to alert.
func sensitivityTable(tracks selector, n string) *table.PanelBuilder {
	const sensitivity, noise, flaky = "sensitivity", "noise", "flaky"
	state := func(metric string) string { return maxBy(tracks.of(metric), rowLabels...) }
	worst := "topk(" + n + ", " + state(series.Sensitivity) + ")"
	return mergedTable(rowLabels,
		labelColumns(series.Workload), []column{{sensitivity, "Sensitivity"}, {noise, "Noise"}, {flaky, "Flaky"}},
		labelColumns(series.Group, series.Toolchain, series.Machine)).
		WithTarget(instant(sensitivity, inRows(rowLabels, named(sensitivity, worst)))).
		WithTarget(instant(noise, inRows(rowLabels, named(noise, "("+state(series.Noise)+" and "+worst+" or 0 * "+worst+")")))).
		WithTarget(instant(flaky, inRows(rowLabels, named(flaky, "("+state(series.Flaky)+" and "+worst+" or 0 * "+worst+")")))).
		SortBy(descending("Sensitivity")).
		OverrideByName(series.Workload, openWorkload(kept(series.Suite, series.Branch, series.Group, series.Measure, series.Toolchain, series.Machine))).
		OverrideByName(sensitivity, percent()).
		OverrideByName(noise, percent()).
		OverrideByName(flaky, yesOrNo()).
		Description(aboutSensitivity + " benchtail sensitivity says what would help.").
		NoValue("No total has enough commits yet.")
}
