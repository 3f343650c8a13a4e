package compare

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

func render(t *testing.T, markdown string) string {
	t.Helper()
	var page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe())).Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestNamesStayText(t *testing.T) {
	codeSpan := regexp.MustCompile(`<code>([^<]*)</code>`)
	for _, name := range []string{
		"<script>alert(1)</script>", "|x|", `a\|b`, `a\`, "@user", "#1", "`", "a``b`", "**x**", "[x](http://example.com)", "www.example.com",
		"</details>", "&amp;", ":+1:", "$x$", "a\n# b", "\x1b[31m",
	} {
		base, head := side(name, timed(name, around(1))), side("head", timed(name, around(2)))
		base.Machines, base.Note, base.Warnings = []string{name}, name, []string{name}
		report := compared(t, base, head, head)
		page := strings.ReplaceAll(render(t, report.Markdown()), "\u2060", "")

		want := strings.TrimSpace(display.Printable(name))
		cell := regexp.MustCompile(`<td>slower</td>\n<td><code>([^<]*)</code></td>\n<td><code>time</code>`).FindStringSubmatch(page)
		if cell == nil || html.UnescapeString(cell[1]) != want {
			t.Errorf("%q is in no cell of its own:\n%s", name, page)
		}
		if live := regexp.MustCompile("<script|<a |<h1|<em|[@#|`$&]|:\\+1|<strong>x").FindString(codeSpan.ReplaceAllString(page, "")); live != "" ||
			strings.Count(page, "<details>") != strings.Count(page, "</details>") {
			t.Errorf("%q leaves %q outside code:\n%s", name, live, page)
		}
		if text := report.Text(true); strings.Contains(text, "\x1b") || strings.Contains(text, "\n# b") {
			t.Errorf("%q steers the terminal", name)
		}
	}
}

func TestAnyReportFitsAComment(t *testing.T) {
	for _, size := range []struct{ heads, rows, nameBytes int }{{1, 3000, 10}, {1, 300, 2000}, {11, 40, 400}} {
		sides := make([]Side, size.heads+1)
		for i := range sides {
			sides[i].Name = strings.Repeat("é", size.nameBytes/2)
			for w := range size.rows {
				name := fmt.Sprint(strings.Repeat("|", size.nameBytes), "w", w)
				sides[i].Series = append(sides[i].Series, timed(name, repeated(1+float64(i*w), 1.001+float64(i*w))))
				sides[i].Warnings = append(sides[i].Warnings, name)
			}
		}
		comment := compared(t, sides...).Markdown()
		open, _, _ := strings.Cut(comment, "<details>")
		switch {
		case len(comment) > maxCommentBytes:
			t.Errorf("%v: %d bytes", size, len(comment))
		case !strings.Contains(open, fmt.Sprint("w", size.rows-1, "`")):
			t.Errorf("%v: the worst row is not before the fold", size)
		case !strings.Contains(comment, "do not fit here"), strings.Count(comment, "<details>") != strings.Count(comment, "</details>"):
			t.Errorf("%v: it is cut off badly: %s", size, comment[len(comment)-200:])
		}
	}
}

func TestLargeUnjudgedAndMissingRowsAreBeforeTheFold(t *testing.T) {
	base := side("a", timed("huge", once(1)...), timed("slight", once(1)...), timed("gone", once(1)...))
	head := side("b", timed("huge", once(99)...), timed("slight", once(1.01)...))
	for i := range 2 * visibleRows {
		base.Series, head.Series = append(base.Series, timed(fmt.Sprint(i), around(1))), append(head.Series, timed(fmt.Sprint(i), around(2)))
	}
	comment := compared(t, base, head).Markdown()
	open, _, _ := strings.Cut(comment, "<details>")
	for name, want := range map[string]bool{"`huge`": true, "`gone`": true, "`slight`": false} {
		if strings.Contains(open, name) != want || strings.Count(comment, name) != 1 {
			t.Errorf("%s is misplaced:\n%s", name, comment)
		}
	}
}
