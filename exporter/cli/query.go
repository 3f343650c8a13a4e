package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type queryCmd struct {
	Expr string `arg:"" help:"The query. End it with a range, such as [30d], to get each result."`
	Time string `placeholder:"TIME" help:"When to ask it, in RFC 3339 or Unix seconds (default: now)."`
	outputFlag
	clientFlags
}

func (*queryCmd) Help() string {
	return "Examples:\n\n\tbenchtail query 'bench_latest_seconds{phase=\"total\"}'\n\tbenchtail query 'bench_result_seconds{workload=\"hello\"}[30d]'"
}

func (cmd *queryCmd) Run(ctx context.Context, c console, client api.Client) error {
	reply, err := client.Query(ctx, cmd.Expr, cmd.Time)
	if err != nil {
		return err
	}
	if cmd.Output == "json" {
		return printLines(c.out, reply)
	}
	err = printAnswer(c.out, reply)
	for _, note := range slices.Concat(reply.Warnings, reply.Infos) {
		fmt.Fprintln(c.err, display.Printable(note))
	}
	return err
}

func printAnswer(w io.Writer, reply api.QueryReply) error {
	var streams []struct {
		Metric model.Metric
		Value  *model.SamplePair
		Values []model.SamplePair
	}
	if reply.Data.Type == model.ValScalar || reply.Data.Type == model.ValString {
		var value model.String // The API encodes a scalar as a string too.
		if err := json.Unmarshal(reply.Data.Result, &value); err != nil {
			return err
		}
		_, err := fmt.Fprintln(w, display.Printable(value.Value))
		return err
	}
	if err := json.Unmarshal(reply.Data.Result, &streams); err != nil {
		return err
	}
	if len(streams) == 0 {
		_, err := fmt.Fprintln(w, "No results.")
		return err
	}

	// Labels that all series share are printed once, to keep the table narrow.
	shared, varying := streams[0].Metric.Clone(), map[model.LabelName]bool{}
	for _, s := range streams {
		maps.DeleteFunc(shared, func(name model.LabelName, value model.LabelValue) bool { return s.Metric[name] != value })
		for name := range s.Metric {
			varying[name] = true
		}
	}
	maps.DeleteFunc(varying, func(name model.LabelName, _ bool) bool { return shared[name] != "" })
	if len(shared) > 0 {
		fmt.Fprintln(w, shared)
	}

	names := slices.Sorted(maps.Keys(varying))
	header := []string{"TIME"}
	for _, name := range names {
		header = append(header, strings.ToUpper(string(name)))
	}
	var rows [][]string
	for _, s := range streams {
		var cells []string
		for _, name := range names {
			cells = append(cells, string(s.Metric[name]))
		}
		if s.Value != nil {
			rows = append(rows, slices.Concat([]string{""}, cells, []string{s.Value.Value.String()}))
		}
		for _, p := range s.Values {
			rows = append(rows, slices.Concat([]string{display.Time(p.Timestamp.Time())}, cells, []string{p.Value.String()}))
		}
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	return printTable(w, append(header, "VALUE"), rows)
}
