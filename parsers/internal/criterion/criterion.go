// Package criterion reads the folder that Criterion.rs keeps, target/criterion. Only
// the newest results count, never baselines. What Criterion prints is read by
// package cargo.
package criterion

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is a benchmark's new/estimates.json, with the files beside it.
var Format = source.Format{Name: "criterion", Match: match, Companion: isCompanion, Read: read}

// Baselines are byte for byte what new/ holds, so only the folder tells them apart.
func match(src *source.File) source.Match {
	folder := path.Base(path.Dir(src.Name))
	return source.If((folder == "new" || folder == ".") && isEstimates(src.JSON()))
}

func isEstimates(doc *jsondoc.Document) bool {
	return doc.IsObject("mean", "median_abs_dev", "std_dev") || doc.IsObject("Mean", "MedianAbsDev", "StdDev")
}

type estimate struct {
	Point *jsondoc.Number `json:"point_estimate"`
}

// Criterion 0.2 capitalises the keys.
type estimates struct {
	Mean  estimate `json:"mean,case:ignore"`
	Slope estimate `json:"slope,case:ignore"`
}

type benchmark struct {
	Title      string     `json:"title"`
	FullID     string     `json:"full_id"`
	Directory  string     `json:"directory_name"`
	Throughput throughput `json:"throughput"`
}

// A throughput is what one iteration handles.
type throughput struct {
	Bits, Bytes, BytesDecimal, Elements float64
	ElementsAndBytes                    struct {
		Elements float64 `json:"elements"`
		Bytes    float64 `json:"bytes"`
	}
}

func read(src *source.File, out *builder.File) error {
	var e estimates
	if err := src.JSON().Each(isEstimates, func(doc *jsondoc.Document) error { return doc.Decode(&e) }); err != nil {
		return err
	}
	// This is the value that Criterion prints. Flat sampling gives no slope.
	typical := cmp.Or(e.Slope.Point, e.Mean.Point)
	if typical == nil {
		return errors.New("the file has neither a slope nor a mean")
	}
	b, err := readBenchmark(src)
	if err != nil {
		return err
	}
	repetitions, err := readSample(src)
	if err != nil {
		return err
	}
	measure, u := unit.Split(readUnit(src))

	out.Root = root(src.Name, b.Directory)
	w := out.Run(result.Labels{}).Workload("", cmp.Or(b.Title, b.FullID))
	w.Set(phase.Total, out.Measure(measure, u), builder.Summary{Value: float64(*typical), Repetitions: repetitions})

	setRate := func(measure string, rateUnit unit.Unit, amount float64) {
		if amount == 0 || u.Base != result.Seconds {
			return
		}
		s := builder.Summary{Value: amount / u.ToBase(float64(*typical))}
		for _, v := range repetitions {
			s.Repetitions = append(s.Repetitions, amount/u.ToBase(v))
		}
		w.Set(phase.Total, out.Measure(measure, rateUnit), s)
	}
	t := b.Throughput
	setRate("bytes_per_second", unit.BytesPerSecond, cmp.Or(t.Bytes, t.BytesDecimal, t.Bits/8, t.ElementsAndBytes.Bytes))
	setRate("items_per_second", unit.ItemsPerSecond, cmp.Or(t.Elements, t.ElementsAndBytes.Elements))
	return nil
}

// root returns the criterion folder of <root>/<directory>/new/estimates.json.
// It counts levels, since copying may change how the folders are spelt.
func root(name, directory string) string {
	dir := path.Dir(path.Dir(name))
	for range strings.Count(directory, "/") + 1 {
		dir = path.Dir(dir)
	}
	return dir
}
