package page

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A pager says which part of a list is shown, and links to the other pages.
type pager struct {
	From, To, Total             int
	First, Previous, Next, Last string
}

// paginate returns the page of list that the request asks for, or the nearest.
func paginate[T any](r *http.Request, list []T, size int) ([]T, pager) {
	last := max((len(list)+size-1)/size, 1)
	n, _ := strconv.Atoi(r.URL.Query().Get("page"))
	n = min(max(n, 1), last)
	p := pager{From: (n-1)*size + 1, To: min(n*size, len(list)), Total: len(list)}
	to := func(n int) string { return here(r, "page", strconv.Itoa(n)) }
	if n > 1 {
		p.First, p.Previous = to(1), to(n-1)
	}
	if n < last {
		p.Next, p.Last = to(n+1), to(last)
	}
	return list[p.From-1 : p.To], p
}

// A search is what was typed into a search box.
type search string

func searchOf(r *http.Request) search { return search(strings.TrimSpace(r.URL.Query().Get("q"))) }

// matches reports whether every word of the search occurs in fields, ignoring case.
func (s search) matches(fields ...string) bool {
	if s == "" {
		return true
	}
	text := strings.ToLower(strings.Join(fields, " "))
	for word := range strings.FieldsSeq(strings.ToLower(string(s))) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// A choice is a parameter that takes one of a few values.
type choice struct {
	Name, Label, Value string
	Options            []string
}

// choose returns a choice whose value is the request's if that is one of options,
// else fallback if that is, else the first option.
func choose(r *http.Request, name, label, fallback string, options ...string) choice {
	c := choice{Name: name, Label: label, Options: options}
	for _, value := range slices.Concat([]string{r.URL.Query().Get(name), fallback}, options) {
		if slices.Contains(options, value) {
			c.Value = value
			break
		}
	}
	return c
}

// compareNames compares names with their numbers by value, so Case9 comes before Case10.
func compareNames(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for a != "" && b != "" {
		m, n := 1, 1
		if isDigit(a[0]) && isDigit(b[0]) {
			m, n = digits(a), digits(b)
		}
		if c := cmp.Or(cmp.Compare(m, n), strings.Compare(a[:m], b[:n])); c != 0 {
			return c
		}
		a, b = a[m:], b[n:]
	}
	return cmp.Compare(len(a), len(b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func firstOf[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// where returns the items that are wanted, in a new list.
func where[T any](list []T, wanted func(T) bool) (kept []T) {
	for _, item := range list {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// trueFirst is a comparison function that sorts true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
