package page

import (
	"net/http"
	"slices"
	"strings"
)

// A column is the heading of a table's column, as a link that sorts by it.
type column struct {
	Label, Link string
	// Sorted is the value of aria-sort, or empty if the table is not sorted by it.
	Sorted  string
	Numeric bool
}

// An order is one way to sort rows. A second click on its heading reverses it.
type order[T any] struct {
	label   string
	compare func(a, b T) int
	// A numeric order puts the largest first at the first click.
	numeric bool
}

// sortRows sorts rows as the request's "sort" parameter asks, and returns the headings by name.
// A minus before the name means descending. Without the parameter, the rows stay as they are.
func sortRows[T any](r *http.Request, rows []T, orders map[string]order[T]) map[string]column {
	chosen, descending := strings.CutPrefix(r.URL.Query().Get("sort"), "-")
	columns := map[string]column{}
	for name, o := range orders {
		c, next, nextDescends := column{Label: o.label, Numeric: o.numeric}, name, o.numeric
		if name == chosen {
			sign := 1
			if c.Sorted = "ascending"; descending {
				sign, c.Sorted = -1, "descending"
			}
			slices.SortStableFunc(rows, func(a, b T) int { return sign * o.compare(a, b) })
			nextDescends = !descending
		}
		if nextDescends {
			next = "-" + name
		}
		c.Link = here(r, "sort", next, "page", "")
		columns[name] = c
	}
	return columns
}
