package query

import (
	"fmt"
	"regexp"

	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/util/strutil"
)

// Nothing can interrupt Prometheus's parser or a regular expression, and their time
// grows faster than their input. These bounds keep it short.
const (
	maxTokens      = 10_000
	maxListItems   = 64
	maxDepth       = 500
	maxRegexpBytes = 16 << 10
)

// What parsing takes, in bytes.
const (
	bytesPerToken    = 2 << 10
	bytesPerTextByte = 8
	// A byte of a regular expression becomes a node and an instruction. With a counted
	// repetition, a Unicode class or a class in any letter case, it may become a thousand.
	bytesPerRegexpByte          = 256
	bytesPerExpandingRegexpByte = 64 << 10
)

var (
	listOfNames     = regexp.MustCompile(`^\^?\(?(\\[[:punct:]]|[^\\.+*?()\[\]{}^$])*\)?\$?$`)
	expandingRegexp = regexp.MustCompile(`([^\\]|\\\\)\{|\\[pP]|\(\?[a-zA-Z]*i(?s:.*)\[`)
)

// reserveForParsing takes the memory for parsing some PromQL, or refuses it as too
// complex. It leaves syntax errors to the parser.
func reserveForParsing(a *account, texts ...string) error {
	var (
		bytes  float64
		tokens int
	)
	for _, text := range texts {
		bytes += float64(len(text)) * bytesPerTextByte
		var previous, token parser.Item
		for lexer, commas := parser.Lex(text), 0; token.Typ != parser.EOF && token.Typ != parser.ERROR; {
			if token.Typ != parser.COMMENT {
				previous = token
			}
			lexer.NextItem(&token)
			if tokens++; tokens > maxTokens {
				return InvalidError{fmt.Errorf("it has more than %d names, numbers and operators", maxTokens)}
			}
			switch token.Typ {
			case parser.LEFT_PAREN, parser.RIGHT_PAREN, parser.LEFT_BRACE, parser.RIGHT_BRACE:
				commas = 0
			case parser.COMMA:
				if commas++; commas >= maxListItems {
					return InvalidError{fmt.Errorf("it has a list of more than %d labels or arguments", maxListItems)}
				}
			case parser.STRING:
				if previous.Typ == parser.EQL_REGEX || previous.Typ == parser.NEQ_REGEX {
					pattern, _ := strutil.Unquote(token.Val)
					if err := reserveForRegexp(a, pattern); err != nil {
						return err
					}
				}
			}
		}
	}
	return a.take(bytes + float64(tokens)*bytesPerToken)
}

// reserveForRegexp takes the memory for compiling a pattern. Only a list of names,
// such as a dashboard's variable gives, may be long.
func reserveForRegexp(a *account, pattern string) error {
	switch long := len(pattern) > maxRegexpBytes; {
	case long && !listOfNames.MatchString(pattern):
		return InvalidError{fmt.Errorf("it has a regular expression of more than %d bytes that is not just a list of names", maxRegexpBytes)}
	case !long && expandingRegexp.MatchString(pattern):
		if err := a.take(float64(len(pattern)) * bytesPerExpandingRegexpByte); err != nil {
			return fmt.Errorf("a long regular expression with counted repetitions or large classes: %w", err)
		}
		return nil
	}
	return a.take(float64(len(pattern)) * bytesPerRegexpByte)
}
