package criterion

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	plotFolder = regexp.MustCompile(`(?:^|/)(?:reports?/|(?:new|base|change|both)/[^/]+$)`)
	// cargo-criterion keeps its history in these.
	history = regexp.MustCompile(`^(?:benchmark|measurement_\d+)\.cbor$`)
)

func isCompanion(src *source.File) bool {
	starts := func(s string) bool { return bytes.HasPrefix(bytes.TrimSpace(src.Text), []byte(s)) }
	switch name := path.Base(src.Name); {
	case path.Ext(name) == ".svg":
		return starts("<") && plotFolder.MatchString(src.Name)
	case path.Ext(name) == ".html":
		return starts("<") && bytes.Contains(src.Text, []byte("Criterion.rs"))
	case history.MatchString(name), starts("group,function,value,"):
		return true
	case (name == "tukey.json" || name == "sample.json") && starts("["):
		return src.JSON() == nil // These arrays hold no objects.
	}
	doc := src.JSON()
	isChange := (doc.IsObject("mean", "median") || doc.IsObject("Mean", "Median")) && bytes.Contains(src.Text, []byte(`"point_estimate"`))
	return (isChange || isEstimates(doc) || doc.IsObject("group_id", "full_id") || doc.IsObject("iters", "times")) && doc.Check() == nil
}

func readBenchmark(src *source.File) (b benchmark, err error) {
	file, err := src.Beside("benchmark.json")
	if errors.Is(err, fs.ErrNotExist) {
		return b, fmt.Errorf("%w: the benchmark.json that names the benchmark is not beside it", result.ErrIncomplete)
	} else if err != nil {
		return b, err
	}
	err = decode(file, &b)
	return b, err
}

// readSample returns the cost of an iteration in each of Criterion's samples.
func readSample(src *source.File) ([]float64, error) {
	file, err := src.Beside("sample.json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var sample struct {
		Iters []float64 `json:"iters"`
		Times []float64 `json:"times"`
	}
	if bytes.HasPrefix(bytes.TrimSpace(file.Text), []byte("[")) {
		// Old versions write the two lists as a pair.
		var pair [2][]float64
		pair, err = decodePair(file)
		sample.Iters, sample.Times = pair[0], pair[1]
	} else {
		err = decode(file, &sample)
	}
	if err != nil {
		return nil, err
	}
	if len(sample.Iters) != len(sample.Times) {
		return nil, source.InFile(file.Name, fmt.Errorf("there are %d times for %d iteration counts", len(sample.Times), len(sample.Iters)))
	}
	for i, n := range sample.Iters {
		sample.Times[i] /= n
	}
	return sample.Times, nil
}

func decode(file *source.File, v any) error {
	err := errors.New("the file holds no JSON object")
	if doc := file.JSON(); doc != nil {
		err = doc.Decode(v)
	} else if file.Empty() {
		err = result.ErrIncomplete
	}
	if err != nil {
		return source.InFile(file.Name, err)
	}
	return nil
}

func decodePair(file *source.File) (pair [2][]float64, err error) {
	if err = json.Unmarshal(file.Text, &pair); errors.Is(err, io.ErrUnexpectedEOF) {
		err = result.ErrIncomplete
	}
	if err != nil {
		return pair, source.InFile(file.Name, err)
	}
	return pair, nil
}

// readUnit returns the unit of the estimates. Only the optional raw.csv tells
// a custom measurement from wall time.
func readUnit(src *source.File) string {
	const wallTime = "ns"
	file, err := src.Beside("raw.csv")
	if err != nil {
		return wallTime
	}
	complete, _ := file.CompleteLines()
	rows, err := csv.NewReader(bytes.NewReader(complete.Text)).ReadAll()
	if err != nil || len(rows) < 2 || !slices.Contains(rows[0], "unit") {
		return wallTime
	}
	return rows[1][slices.Index(rows[0], "unit")]
}
