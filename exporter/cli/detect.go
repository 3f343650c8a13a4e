package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/benchtail/benchtail/exporter/steps"
)

type detectCmd struct {
	Online bool `help:"Feed a point at a time, and list every step that ever opened."`
}

func (*detectCmd) Help() string {
	return "It reads lines of {\"name\", \"values\"} and writes lines of {\"name\", \"steps\"}, the indexes at which new levels begin.\n\n" +
		"Example:\n\n\techo '{\"name\": \"a\", \"values\": [5, 5, 5, 5, 6, 6, 6]}' | benchtail detect"
}

func (cmd *detectCmd) Run(c console) error {
	type found struct {
		Name  string `json:"name"`
		Steps []int  `json:"steps"`
	}
	decoder := json.NewDecoder(c.in)
	for n := 1; ; n++ {
		var series struct {
			Name   string
			Values []*float64
		}
		if err := decoder.Decode(&series); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("series %d: %w", n, err)
		}
		points := make([]steps.Point, len(series.Values))
		for i, v := range series.Values {
			if v == nil {
				return fmt.Errorf("series %d: value %d is null", n, i)
			}
			points[i].Value = *v
		}
		indexes := confirmed(points)
		if cmd.Online {
			indexes = everConfirmed(points)
		}
		if err := printLines(c.out, found{series.Name, indexes}); err != nil {
			return err
		}
	}
}

func confirmed(points []steps.Point) []int {
	indexes := []int{}
	for _, s := range steps.Detect(points) {
		if s.Confirmed {
			indexes = append(indexes, s.Index)
		}
	}
	return indexes
}

// everConfirmed lists each step where it first opened, however it moved later.
func everConfirmed(points []steps.Point) []int {
	var opened []steps.Step
	for n := range points {
		for _, s := range steps.Detect(points[:n+1]) {
			if s.Confirmed && !slices.ContainsFunc(opened, s.Same) {
				opened = append(opened, s)
			}
		}
	}
	indexes := []int{}
	for _, s := range opened {
		indexes = append(indexes, s.Index)
	}
	slices.Sort(indexes)
	return indexes
}
