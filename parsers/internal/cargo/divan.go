package cargo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// bar draws both the tree and the columns.
const bar = "│"

var (
	divanHeader = regexp.MustCompile(`(\S+)\s+(fastest)\s+(\S+) slowest\s+\S+ median\s+\S+ mean\s+\S+ (?:samples|iters)\s+\S+ (?:iters|samples)\b`)
	branch      = regexp.MustCompile(`[├╰└]─ `)
	heading     = regexp.MustCompile(`(?:max )?\w+:$`)
	wholeRow    = regexp.MustCompile(`[^\s│]\s*(?:│[^│]*[^\s│][^│]*){3}│[^│]*│[^│]*$`)
	// firstCell matches the first cell, which only spaces separate from the benchmark's name.
	firstCell = regexp.MustCompile(`\s+(?:\(ignored\)|[\d.]+ \S+)$`)
)

// allocationBlocks has the measures of the two rows below each heading.
var allocationBlocks = map[string]struct{ count, size string }{
	"alloc:":     {result.Allocations, result.AllocatedBytes},
	"max alloc:": {"peak_allocations", "peak_allocated_bytes"},
	"dealloc:":   {"deallocations", "deallocated_bytes"},
	"grow:":      {"grows", "grown_bytes"},
	"shrink:":    {"shrinks", "shrunk_bytes"},
}

type divanState struct {
	// root names the tree, and is empty outside one.
	root string
	// width is the width of the column of names, in characters.
	width int
	path  []node
	// block is the heading of the allocation rows being read.
	block string
}

type node struct {
	column int
	name   string
}

func (s *divanState) name() string {
	names := make([]string, len(s.path))
	for i, n := range s.path {
		names[i] = n.name
	}
	return strings.Join(names, "/")
}

// divanLine reads a line of divan's tree.
func (r *reader) divanLine(line string) error {
	s := &r.divan
	if strings.Contains(line, " slowest ") {
		if m := divanHeader.FindStringSubmatchIndex(line); m != nil {
			if line[m[6]:m[7]] != bar {
				return errors.New("divan's tree is not in UTF-8: save the output without converting it (in PowerShell, set [Console]::OutputEncoding to UTF-8)")
			}
			*s = divanState{root: line[m[2]:m[3]], width: utf8.RuneCountInString(line[:m[4]])}
			return nil
		}
	}
	// A row that is cut short can have as many bars as a whole one, counting those of the tree.
	if s.root == "" || r.cut && !wholeRow.MatchString(line) {
		return nil
	}

	// The five cells after the first are found from the right, since names may hold anything.
	head, cells := line, []string(nil)
	if parts := strings.Split(line, bar); len(parts) > 5 && !branch.MatchString(strings.Join(parts[len(parts)-5:], bar)) {
		head, cells = strings.TrimRight(strings.Join(parts[:len(parts)-5], bar), " \t"), parts[len(parts)-5:]
	}
	if at := branch.FindStringIndex(head); at != nil {
		if err := s.enter(head, at[0], at[1]); err != nil {
			return err
		}
	}
	switch {
	case cells == nil || len(s.path) == 0:
	case strings.HasSuffix(head, "(ignored)"):
		r.out.Warnf("%.200s was ignored", s.name())
	case strings.HasSuffix(head, ":") && strings.TrimSpace(cells[1]) == "":
		s.block = heading.FindString(head)
	default:
		r.divanMedian(strings.Fields(cells[1]), strings.TrimSpace(cells[3]) != "")
	}
	return nil
}

// maxDepth is far above any module tree, and bounds the work for each name.
const maxDepth = 64

// enter moves to the node whose branch is head[start:end].
func (s *divanState) enter(head string, start, end int) error {
	column := utf8.RuneCountInString(head[:start])
	name := firstCell.ReplaceAllString(head[end:], "")
	// A benchmark's own output may follow its name, so cut the name at the column's width.
	if runes, from := []rune(head), column+3; from < s.width-2 && s.width < len(runes) && string(runes[s.width-2:s.width]) == "  " {
		name = string(runes[from:s.width])
	}
	s.path = slices.DeleteFunc(s.path, func(n node) bool { return n.column >= column })
	s.path, s.block = append(s.path, node{column, strings.TrimSpace(name)}), ""
	if len(s.path) > maxDepth {
		return fmt.Errorf("divan's tree is deeper than the limit of %d levels", maxDepth)
	}
	return nil
}

// longTimes has the seconds in the units that only divan uses.
var longTimes = map[string]float64{"m": 60, "h": 3600, "d": 86400}

// divanMedian reads the median cell of a row. isTime is set for a row with a sample
// count, which only rows of times have.
func (r *reader) divanMedian(cell []string, isTime bool) {
	s := &r.divan
	if len(cell) == 0 {
		return
	}
	number, unitName := cell[0], strings.Join(cell[1:], " ")
	val, ok := cost(number, unitName)
	block, inBlock := allocationBlocks[s.block]
	switch {
	case isTime && longTimes[unitName] > 0:
		val = value{result.Time, unit.Seconds, val.number * longTimes[unitName]}
	case isTime:
		ok = ok && val.measure == result.Time
	case inBlock && unitName == "":
		val.measure, val.unit = block.count, unit.Cost
	case inBlock && val.unit.Base == result.Bytes:
		val.measure = block.size
	default:
		val, ok = rate(number, unitName)
	}
	if ok {
		r.add(s.root, s.name(), row{value: val})
	} else {
		r.leaveOut("a row of "+s.name(), strings.Join(cell, " ")+" is not a known value")
	}
}
