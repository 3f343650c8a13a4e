package jmh

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
)

const headerStart = `"Benchmark","Mode","Threads","Samples","Score"`

var (
	scoreError = regexp.MustCompile(`(?i)^(?:score|mean).error.*99`)
	// rewrittenParam is "Param: size" as R and other tools save it, or as the console has it.
	rewrittenParam = regexp.MustCompile(`^((?i)param)[._ ]+(.+)$|^\((.+)\)$`)
)

// isHeader accepts the earliest versions too, which call the score "Mean", and a table
// that has lost columns.
func isHeader(h table.Header) bool {
	return h.Has("Benchmark", "Mode") && h.Index("Score", "Mean") >= 0 &&
		(h.Has("Threads", "Samples") || h.Has("Cnt", "Units") || slices.ContainsFunc(h, scoreError.MatchString))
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
	rewritten := slices.ContainsFunc(header, rewrittenParam.MatchString)
	for i, name := range header {
		if m := rewrittenParam.FindStringSubmatch(name); m != nil {
			header[i] = cmp.Or(m[1], "Param") + ": " + m[2] + m[3]
		}
	}
	for _, row := range rows {
		out.Line = row.Line
		if row.Unterminated && endsInQuote(src.Text) {
			return errors.New("the row ends inside a cell")
		}
		if err := row.End(addRow(header, row, rewritten, out), out); err != nil {
			return err
		}
	}
	return nil
}

func addRow(header table.Header, row table.Row, rewritten bool, out *builder.File) error {
	score, err := row.Number(header.Index("Score", "Mean"))
	if err != nil {
		return err
	}
	threads := 1.0
	if i := header.Index("Threads"); i >= 0 {
		if threads, err = row.Number(i); err != nil {
			return err
		}
	}
	params := row.Parameters("Param:", out)
	if rewritten {
		maps.DeleteFunc(params, func(_, value string) bool { return value == "NA" || value == "N/A" })
	}
	name, secondary, _ := strings.Cut(row.Get("Benchmark"), ":")
	b := benchmark{name: name, mode: row.Get("Mode"), threads: int(threads), params: naming.Params(params)}
	return b.add(secondary, row.Get("Unit", "Units"), score, out)
}
