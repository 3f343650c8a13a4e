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

// everConfirmed feeds the points in one at a time, and returns the index at which
// each step was first confirmed, even if it moved or vanished later. Like the
// daemon, it recognises a step by where it was last seen.
func everConfirmed(points []steps.Point) []int {
	indexes := []int{}
	var known []steps.Step
	for n := range points {
		found := slices.DeleteFunc(steps.Detect(points[:n+1]), func(s steps.Step) bool { return !s.Confirmed })
		for i, k := range match(found, known) {
			s := found[i]
			seen := steps.Step{Index: s.Index, Span: s.Span, Before: s.Before, After: s.After}
			if k < 0 {
				indexes, known = append(indexes, s.Index), append(known, seen)
			} else {
				known[k] = seen
			}
		}
	}
	slices.Sort(indexes)
	return indexes
}

// match returns, for each step in found, the index of the same step in known, or
// -1. The closest pairs are matched first, and each known step at most once.
func match(found, known []steps.Step) []int {
	type pair struct{ distance, found, known int }
	var pairs []pair
	for i, s := range found {
		for k, t := range known {
			if s.Same(t) {
				pairs = append(pairs, pair{max(s.Index-t.Index, t.Index-s.Index), i, k})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return a.distance - b.distance })
	matches := slices.Repeat([]int{-1}, len(found))
	for _, p := range pairs {
		if matches[p.found] < 0 && !slices.Contains(matches, p.known) {
			matches[p.found] = p.known
		}
	}
	return matches
}
