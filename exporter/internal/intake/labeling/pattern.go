package labeling

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// patternToken matches a {label}, a wildcard, or plain text.
var patternToken = regexp.MustCompile(`\{[^{}]*\}|\*\*/?|\*|[^{}*]+|[{}]`)

var pathLabels = []string{"suite", "branch", "commit", "toolchain", "machine", "run", "tag"}

// compilePattern turns a pattern such as "{suite}/{commit}/*" into an
// expression with a named group for each label.
func compilePattern(pattern string) (*regexp.Regexp, error) {
	var expr strings.Builder
	for _, token := range patternToken.FindAllString(pattern, -1) {
		switch {
		case token == "{", token == "}":
			return nil, errors.New("its braces do not pair up")
		case token[0] == '{':
			name := token[1 : len(token)-1]
			if !slices.Contains(pathLabels, name) {
				return nil, fmt.Errorf("%s is none of %s", token, strings.Join(pathLabels, ", "))
			}
			expr.WriteString(`(?P<` + name + `>[^/]+)`)
		case token == "**/":
			expr.WriteString(`(?:.*/)?`)
		case token == "**":
			expr.WriteString(`.*`)
		case token == "*":
			expr.WriteString(`[^/]*`)
		default:
			expr.WriteString(regexp.QuoteMeta(token))
		}
	}
	return regexp.Compile(`^` + expr.String() + `$`)
}

func (l *Labeler) fromPath(names []string) (labels result.Labels) {
	for _, pattern := range l.patterns {
		for _, name := range names {
			if match := pattern.FindStringSubmatch(name); match != nil {
				for i, label := range pattern.SubexpNames()[1:] {
					_ = Set(&labels, label, match[i+1]) // It cannot fail: each of pathLabels takes any text.
				}
				return labels
			}
		}
	}
	return labels
}
