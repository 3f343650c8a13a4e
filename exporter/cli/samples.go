package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// This file has the three output formats of the parse command.

func showTable(w io.Writer, file string, parsed *ingest.Parsed) error {
	for i, run := range parsed.Runs {
		fmt.Fprintf(w, "%s (%s)\n", display.Printable(file), parsed.Format)
		var labels, samples [][]string
		for _, origin := range parsed.Origins[i] {
			labels = append(labels, []string{origin.Label, origin.Value, origin.Source})
		}
		for _, s := range run.Samples {
			var spread, repetitions string
			if s.HasSpread {
				spread = fmt.Sprintf("±%.1f%%", 100*s.Spread)
			}
			if len(s.Repetitions) > 0 {
				repetitions = strconv.Itoa(len(s.Repetitions))
			}
			samples = append(samples, []string{s.Group, s.Workload, s.Phase, s.Measure, display.Quantity(s.Value, s.Unit), spread, repetitions, string(s.Better)})
		}
		if err := printTable(w, []string{"LABEL", "VALUE", "FROM"}, labels); err != nil {
			return err
		}
		fmt.Fprintln(w)
		if err := printTable(w, []string{"GROUP", "WORKLOAD", "PHASE", "MEASURE", "VALUE", "SPREAD", "REPETITIONS", "BETTER"}, samples); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	return nil
}

func showJSON(w io.Writer, _ string, parsed *ingest.Parsed) error {
	type sample struct {
		api.Track
		Commit string           `json:"commit,omitempty"`
		Tag    string           `json:"tag,omitempty"`
		Unit   result.Unit      `json:"unit"`
		Value  float64          `json:"value"`
		Better result.Direction `json:"better,omitempty"`
		Time   time.Time        `json:"time,omitzero"`
		Spread *float64         `json:"spread,omitempty"`
	}
	var lines []sample
	for _, run := range parsed.Runs {
		for _, s := range run.Samples {
			line := sample{
				Track: api.NewTrack(run.Track(s.Key)), Commit: run.Commit, Tag: run.Tag,
				Unit: s.Unit, Value: s.Value, Better: s.Better, Time: ingest.TimeOf(run.Labels),
			}
			if s.HasSpread {
				line.Spread = &s.Spread
			}
			lines = append(lines, line)
		}
	}
	return printLines(w, lines...)
}

// showLineProtocol writes lines that benchtail reads back as the same results.
func showLineProtocol(w io.Writer, file string, parsed *ingest.Parsed) error {
	var encoder lineprotocol.Encoder
	for _, run := range parsed.Runs {
		for _, s := range run.Samples {
			// With a workload tag, the measurement is the group.
			measurement, workload := s.Workload, ""
			if s.Group != "" {
				measurement, workload = s.Group, s.Workload
			}
			var outsideTree string
			if s.ParentPhase == "" && s.Phase != result.TotalPhase {
				outsideTree = "-"
			}
			encoder.StartLine(measurement)
			for _, tag := range [][2]string{ // In order of key, as the encoder wants them.
				{series.Better, cmp.Or(string(s.Better), "neither")}, {series.Branch, run.Branch}, {series.Commit, run.Commit},
				{series.Machine, run.Machine}, {series.Measure, s.Measure}, {series.ParentPhase, outsideTree},
				{series.Phase, s.Phase}, {"run", run.RunKey}, {series.Suite, run.Suite}, {series.Tag, run.Tag},
				{series.Toolchain, run.Toolchain}, {series.Unit, string(s.Unit)}, {series.URL, run.URL}, {series.Workload, workload},
			} {
				if tag[1] != "" {
					encoder.AddTag(tag[0], tag[1])
				}
			}
			encoder.AddField("value", lineprotocol.MustNewValue(s.Value))
			encoder.EndLine(ingest.TimeOf(run.Labels))
		}
	}
	if err := encoder.Err(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	_, err := w.Write(encoder.Bytes())
	return err
}
