package labeling

import (
	"errors"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// patternToken matches a {label}, a wildcard, or a stretch of plain text.
var patternToken = regexp.MustCompile(`\{[^{}]*\}|\*\*/?|\*|[^{}*]+|[{}]`)

// compilePattern turns a pattern such as "{suite}/{commit}/*" into an
// expression with a named group for each label.
func compilePattern(pattern string) (*regexp.Regexp, error) {
	var expr strings.Builder
	for _, token := range patternToken.FindAllString(pattern, -1) {
		switch {
		case token == "{", token == "}":
			return nil, errors.New("its braces do not pair up")
		case strings.EqualFold(token, "{time}"):
			return nil, errors.New("a path cannot give the time")
		case token[0] == '{':
			name := token[1 : len(token)-1]
			if err := set(new(result.Labels), name, ""); err != nil {
				return nil, err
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

func (l *Labeler) fromPath(name string) result.Labels {
	var labels result.Labels
	for _, pattern := range l.patterns {
		if match := pattern.FindStringSubmatch(name); match != nil {
			for i, label := range pattern.SubexpNames()[1:] {
				_ = set(&labels, label, match[i+1]) // compilePattern admits only labels that take any text.
			}
			break
		}
	}
	return labels
}
