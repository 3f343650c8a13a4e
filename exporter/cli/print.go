package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/benchtail/benchtail/parsers/result"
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
			cells[i] = printable(cmp.Or(row[column], "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable keeps text from a file or a server from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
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

func shortTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func shortCommit(commit string) string {
	if len(commit) >= 40 {
		return fmt.Sprintf("%.9s", commit)
	}
	return commit
}

// quantity writes a value to four digits, in a unit that suits its size.
func quantity(value float64, unit result.Unit) string {
	names, base := []string{""}, 1000.0
	switch unit {
	case result.Seconds:
		names, value = []string{" ns", " µs", " ms", " s"}, value*1e9
	case result.Bytes:
		names, base = []string{" B", " KiB", " MiB", " GiB"}, 1024
	case result.BytesPerSecond:
		names = []string{" B/s", " kB/s", " MB/s", " GB/s"}
	case result.ItemsPerSecond:
		names = []string{"/s", " k/s", " M/s", " G/s"}
	}
	for len(names) > 1 && math.Abs(value) >= base {
		names, value = names[1:], value/base
	}
	if math.Abs(value) >= 1000 && math.Abs(value) < 1e15 {
		return strconv.FormatFloat(value, 'f', 0, 64) + names[0]
	}
	return strconv.FormatFloat(value, 'g', 4, 64) + names[0]
}
