package catch2

import "strings"

// Catch2 wraps text at a space, which it drops, or else before or after these.
const (
	breaksBefore = "[({<|"
	breaksAfter  = `])}>.,:;*+-=&/\`
	// minSplitWidth is the narrowest column in which a word is split by force.
	minSplitWidth = 30
)

// heading returns the test case and the sections that the lines name.
func heading(lines []string, width int) []string {
	var (
		path  []string
		parts []string // of the name being read
		// hanging is the indent of the name's further lines, which line up after its first ": ".
		hanging int
	)
	for i, line := range lines {
		line = strings.ReplaceAll(line, "\u00a0", " ") // A log that was copied from a web page has these.
		lines[i] = line
		part := strings.TrimLeft(line, " ")
		if part == "" {
			continue
		}
		word, _, _ := strings.Cut(part, " ")
		indent := len(line) - len(part)
		if len(parts) > 0 && (indent == 0 || indent == hanging && len(lines[i-1])+len(word) >= width) {
			parts = append(parts, part)
			path[len(path)-1] = unwrap(parts)
			continue
		}
		parts, path, hanging = []string{part}, append(path, part), indent
		if colon := strings.Index(line, ": "); colon >= 0 {
			hanging = colon + len(": ")
		}
	}
	return path
}

// unwrap joins the lines of a wrapped name. Wrapping loses whether there was a space
// beside punctuation, so it guesses from how such names are usually written.
func unwrap(parts []string) string {
	prose := strings.Contains(strings.Join(parts, ""), " ")
	var b strings.Builder
	for i, part := range parts {
		stem, hyphen := strings.CutSuffix(part, "-")
		switch {
		case i == len(parts)-1:
		case hyphen && len(stem) >= minSplitWidth && !strings.ContainsAny(stem[1:], " "+breaksBefore+breaksAfter):
			part = stem
		case spaced(part, parts[i+1], prose):
			part += " "
		}
		b.WriteString(part)
	}
	return b.String()
}

func spaced(before, after string, prose bool) bool {
	last, next := before[len(before)-1:], after[:1]
	switch {
	case !strings.Contains(breaksAfter, last) && !strings.Contains(breaksBefore, next):
		return true
	case !prose || next == "<" || strings.HasSuffix(before, "::"):
		return false
	case strings.HasSuffix(before, " "+last):
		return true // It is an operator, or a dash.
	default:
		return !strings.ContainsAny(last, `.*+-=&/\`) && !strings.ContainsAny(next, `])}>.,:;/`)
	}
}
