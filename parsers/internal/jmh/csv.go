package jmh

import (
	"bytes"
	"errors"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
)

const headerStart = `"Benchmark","Mode","Threads","Samples","Score"`

// isHeader accepts the earliest versions too, which call the score "Mean".
func isHeader(h table.Header) bool {
	return h.Has("Benchmark", "Mode", "Threads", "Samples") && h.Index("Score", "Mean") >= 0
}

func matchCSV(src *source.File) source.Match {
	if len(src.Text) <= len(headerStart) && strings.HasPrefix(headerStart, strings.ReplaceAll(string(src.Text), ";", ",")) {
		return source.SoFar
	}
	return source.If(table.Find(src.Text, isHeader) != nil)
}

// endsInQuote reports whether the last cell is unfinished: "ops/m" is a unit
// too, and not the same as "ops/ms".
func endsInQuote(text []byte) bool {
	return bytes.Count(text[bytes.LastIndexByte(text, '\n')+1:], []byte(`"`))%2 == 1
}

func readCSV(src *source.File, out *builder.File) error {
	header, rows, err := table.Records(src.Text, isHeader, out)
	if err != nil {
		return err
	}
	for _, row := range rows {
		out.Line = row.Line
		if row.Unterminated && endsInQuote(src.Text) {
			return errors.New("the row ends inside a cell")
		}
		if err := row.End(addRow(header, row, out), out); err != nil {
			return err
		}
	}
	return nil
}

func addRow(header table.Header, row table.Row, out *builder.File) error {
	score, err := row.Number(header.Index("Score", "Mean"))
	if err != nil {
		return err
	}
	threads, err := row.Number(header.Index("Threads"))
	if err != nil {
		return err
	}
	name, secondary, isSecondary := strings.Cut(row.Get("Benchmark"), ":")
	b := benchmark{name: name, mode: row.Get("Mode"), threads: int(threads), params: naming.Params(row.Parameters("Param:", out))}
	if !isSecondary {
		return b.addPrimary(row.Get("Unit"), builder.Summary{Value: score}, out)
	}
	b.addSecondary(secondary, row.Get("Unit"), builder.Summary{Value: score}, out)
	return nil
}
