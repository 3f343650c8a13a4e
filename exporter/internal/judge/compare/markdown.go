package compare

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

const (
	// maxCommentBytes is below GitHub's limit of 65,536 characters, so that a script
	// can add lines of its own.
	maxCommentBytes = 64000
	// visibleRows is how many rows of a table are shown. The rest go in a collapsed section.
	visibleRows = 20
	// maxNameLength is in characters.
	maxNameLength = 200
)

// A block is a piece of a comment. If not everything fits, blocks with a lower
// priority number get room first.
type block struct {
	priority int
	// As many of lines as fit are written between before and after.
	before, after string
	lines         []string
}

// The priorities of blocks, the most important first.
const (
	headline = iota
	caveat
	worst
	summary
	detail
	folded
)

// Markdown returns the report as a comment that fits a pull request on GitHub.
func (r *Report) Markdown() string {
	var blocks []block
	for _, c := range r.againstBase() {
		head, base := r.title(c)
		blocks = append(blocks, block{priority: headline, lines: []string{fmt.Sprintf("### %s against %s: %s\n", code(head), code(base), c.Counts)}})
		if c.Head == 1 {
			blocks = append(blocks, r.caveats()...)
		}
		notable, rest := c.split()
		visible := min(len(notable), visibleRows)
		uncertain, rest := splitUncertain(rest, visibleRows/2)
		blocks = append(blocks,
			tableBlock(worst, rowTable(slices.Concat(notable[:visible], uncertain))),
			tableBlock(detail, rowTable(notable[visible:])).fold(fmt.Sprint(len(notable)-visible, " more changes")),
		)
		blocks = append(blocks, functionBlocks(c)...)
		means := geomeanTable(c)
		means.rows = means.rows[:min(len(means.rows), visibleRows)]
		blocks = append(blocks,
			tableBlock(summary, means),
			listBlock(caveat, c.notes()),
			tableBlock(folded, rowTable(rest)).fold(fmt.Sprint("The other ", len(rest))),
		)
	}
	if variants := r.variantTable(); len(variants.rows) <= visibleRows {
		blocks = append(blocks, tableBlock(summary, variants))
	} else {
		// The first rows of the variants matter more than the last unchanged rows, so give
		// them a block of their own.
		all := variants.rows
		variants.rows = all[:visibleRows]
		blocks = append(blocks, tableBlock(summary, variants))
		variants.rows = all[visibleRows:]
		blocks = append(blocks, tableBlock(folded, variants).fold(fmt.Sprint(len(variants.rows), " more rows of the variants")))
	}
	for _, c := range r.Comparisons[len(r.againstBase()):] {
		head, base := r.title(c)
		b := tableBlock(folded, rowTable(c.Rows)).fold(c.Counts.String())
		b.before = fmt.Sprintf("#### %s against %s\n\n%s", code(head), code(base), b.before)
		blocks = append(blocks, b)
	}
	return fit(blocks)
}

func (r *Report) caveats() []block {
	var sides, warnings []string
	for _, side := range r.Sides {
		if description := side.Description(); description != "" {
			sides = append(sides, code(side.Name)+" is "+prose(description))
		}
	}
	for _, warning := range r.Warnings {
		warnings = append(warnings, "**Warning:** "+prose(warning))
	}
	return []block{listBlock(caveat, append(sides, warnings...))}
}

func listBlock(priority int, items []string) block {
	b := block{priority: priority}
	for _, item := range items {
		b.lines = append(b.lines, "- "+item+"\n")
	}
	return b
}

func tableBlock(priority int, t table) block {
	var titles, rules []string
	for _, c := range t.columns {
		if titles, rules = append(titles, prose(c.title)), append(rules, "---"); c.numbers {
			rules[len(rules)-1] = "--:"
		}
	}
	b := block{priority: priority, before: tableLine(titles) + tableLine(rules)}
	for _, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = cell; t.columns[i].names {
				cells[i] = code(cell)
			}
		}
		b.lines = append(b.lines, tableLine(cells))
	}
	return b
}

// tableLine returns a row of a table. It escapes "|", which ends a cell even in a code span.
func tableLine(cells []string) string {
	var line strings.Builder
	for _, cell := range cells {
		// Renderers disagree on a "|" after a backslash, so put an invisible word joiner between them.
		line.WriteString("| " + strings.NewReplacer(`\|`, "\\\u2060\\|", "|", `\|`).Replace(cell) + " ")
	}
	return line.String() + "|\n"
}

// fold puts the block in a collapsed section.
func (b block) fold(summary string) block {
	b.before, b.after = "<details><summary>"+summary+"</summary>\n\n"+b.before, "\n</details>\n"
	return b
}

// fit joins as many lines of blocks as fit in a comment. Blocks of equal priority
// get a line each in turn.
func fit(blocks []block) string {
	const leftOut = "%d more lines do not fit here: `--output json` has them all.\n"
	room, kept := maxCommentBytes-len(leftOut)-10, make([]int, len(blocks))
	for priority := headline; priority <= folded; priority++ {
		for line, grew := 0, true; grew; line++ {
			grew = false
			for i, b := range blocks {
				if b.priority != priority || kept[i] != line || line == len(b.lines) {
					continue
				}
				cost := len(b.lines[line])
				if line == 0 {
					cost += len(b.before) + len(b.after) + len("\n")
				}
				if cost <= room {
					room, kept[i], grew = room-cost, line+1, true
				}
			}
		}
	}
	var (
		parts   []string
		dropped int
	)
	for i, b := range blocks {
		if dropped += len(b.lines) - kept[i]; kept[i] > 0 {
			parts = append(parts, b.before+strings.Join(b.lines[:kept[i]], "")+b.after)
		}
	}
	if dropped > 0 {
		parts = append(parts, fmt.Sprintf(leftOut, dropped))
	}
	return strings.Join(parts, "\n")
}

// code returns text as a code span, in which markup, @mentions and links have no effect.
func code(text string) string {
	if text = strings.TrimSpace(display.Printable(text)); text == "" {
		return ""
	}
	// Cut out the middle, since long names tend to differ at their ends.
	if utf8.RuneCountInString(text) > maxNameLength {
		runes := []rune(text)
		text = string(runes[:maxNameLength/2]) + "…" + string(runes[len(runes)-maxNameLength/2:])
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// prose escapes a sentence, by putting each word with more than letters and digits
// in a code span.
func prose(text string) string {
	words := strings.Fields(display.Printable(fmt.Sprintf("%.*s", 2*maxNameLength, text)))
	for i, word := range words {
		bare := strings.TrimRight(word, ",.:;")
		if strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\'' }) {
			words[i] = code(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}
