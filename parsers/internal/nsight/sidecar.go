package nsight

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// sidecarStarts are how the other files of an export start.
var sidecarStarts = []string{"event_text", "flattened_event_name", "GPU Trace Data |"}

func isCompanion(src *source.File) bool {
	start := bytes.TrimLeft(src.Text, "\" \n")
	return slices.ContainsFunc(sidecarStarts, func(s string) bool { return bytes.HasPrefix(start, []byte(s)) }) ||
		reproInfo(src)["chip name"] != "" || isRedundant(src) || isNote(src)
}

// reproInfo returns the settings of REPRO_INFO.xls by their names in lower case.
func reproInfo(src *source.File) map[string]string {
	t := table.Find(src.Head(), func(h table.Header) bool {
		return h.Index("Computer Name", "Device Name", "Driver Version") == 0
	})
	if t == nil {
		return nil
	}
	info := map[string]string{}
	for _, row := range table.Headless(src.Text, t.Separator).Rows() {
		info[strings.ToLower(row.Cell(0))] = row.Cell(1)
	}
	return info
}

func readLabels(src *source.File, out *builder.File) (result.Labels, error) {
	file, err := src.Beside("REPRO_INFO.xls")
	if errors.Is(err, fs.ErrNotExist) {
		return result.Labels{}, nil
	} else if err != nil {
		return result.Labels{}, err
	}
	info := reproInfo(file)
	labels := result.Labels{Machine: cmp.Or(label.Machine(info["computer name"]), info["device name"])}
	if driver := info["driver version"]; driver != "" {
		labels.Toolchain = "nvidia-" + driver
	}
	if clocks := info["gpu clocks"]; clocks != "" && !strings.HasPrefix(clocks, "Locked") {
		out.Warnf("the GPU's clocks were not locked, so times may be noisy")
	}
	return labels, nil
}

// addMarkers adds the times of the program's debug markers as phases of the frame.
func addMarkers(src *source.File, w *builder.Workload, out *builder.File) error {
	file, err := src.Beside("D3DPERF_EVENTS.xls")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	t := table.Find(file.Text, func(h table.Header) bool { return h.Index("event_text") == 0 })
	if t == nil {
		return nil
	}
	type level struct {
		indent int
		phase  phase.Phase
	}
	open := []level{{-1, phase.Total}}
	var order []phase.Phase
	times := map[phase.Phase][]float64{}
	lines := bytes.Split(file.Text, []byte("\n"))
	for _, row := range t.Rows() {
		out.Unterminated = out.Unterminated || row.Unterminated
		s, err := newSeries(row, out)
		if err != nil {
			return source.InFile(file.Name, err)
		}
		// Indentation nests the markers.
		line := lines[row.Line-1]
		indent := len(line) - len(bytes.TrimLeft(bytes.TrimPrefix(line, []byte(`"`)), " "))
		open = slices.DeleteFunc(open, func(l level) bool { return l.indent >= indent })
		p := open[len(open)-1].phase.Child(strings.ReplaceAll(s.name, "/", "|"))
		open = append(open, level{indent, p})
		if _, ok := times[p]; !ok {
			order = append(order, p)
		}
		times[p] = sumByFrame(times[p], s.values)
	}
	for _, p := range order {
		series{values: times[p]}.addTo(w, p, out.Measure(result.Time, unit.Milliseconds))
	}
	return nil
}

// sumByFrame adds up the times of a marker that a frame has more than once.
func sumByFrame(sums, values []float64) []float64 {
	for i, v := range values {
		if i == len(sums) {
			sums = append(sums, 0)
		}
		sums[i] += v
	}
	return sums
}
