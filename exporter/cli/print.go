package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

// printTable aligns rows under a header, leaving out columns that are empty.
func printTable(w io.Writer, header []string, rows [][]string) error {
	var used []int
	for i := range header {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
			used = append(used, i)
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range slices.Concat([][]string{header}, rows) {
		cells := make([]string, len(used))
		for i, column := range used {
			cells[i] = display.Printable(cmp.Or(row[column], "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printLines prints each item as a line of JSON.
func printLines[T any](w io.Writer, items ...T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return nil
}
