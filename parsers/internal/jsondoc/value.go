package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// nonFinite replaces a bare NaN or Infinity. It is no longer than they are, so a
// repair moves no offset.
const nonFinite = `"?"`

var nonFiniteWords = []string{"nan", "inf", "infinity"}

// A Number is a measured value. It may be written as a string, and is NaN or
// infinite where the file has null, NaN or Infinity.
type Number float64

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (n *Number) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	v, err := dec.ReadValue()
	if err != nil {
		return err
	}
	f, err := Float(v)
	*n = Number(f)
	return err
}

// Floats converts numbers.
func Floats(numbers []Number) []float64 {
	floats := make([]float64, len(numbers))
	for i, n := range numbers {
		floats[i] = float64(n)
	}
	return floats
}

// IsNumber reports whether v was written as a number, finite or not.
func IsNumber(v jsontext.Value) bool {
	return v.Kind() == '0' || string(v) == nonFinite
}

// Float returns v by the rules of [Number].
func Float(v jsontext.Value) (float64, error) {
	if string(v) == nonFinite || v.Kind() == 'n' {
		return math.NaN(), nil
	}
	f, err := strconv.ParseFloat(string(Bytes(v)), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%.40s is not a number", v)
	}
	return f, nil
}

// Bytes returns the content of a string, and any other value as it is written.
// The result may share v's memory.
func Bytes(v jsontext.Value) []byte {
	if v[0] != '"' {
		return v
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	// The decoder has checked v. What remains is invalid UTF-8, which is replaced.
	content, _ := jsontext.AppendUnquote(nil, v)
	return content
}

// repair returns a copy of the document at the start of body, with [nonFinite]
// for each bare NaN and Infinity.
func repair(body []byte, h *held) []byte {
	var out []byte
	for depth := 0; len(body) > 0 && (depth > 0 || out == nil); {
		token := nextToken(body)
		body = body[len(token):]
		switch c := token[0]; {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case isWord(c):
			word := strings.ToLower(strings.TrimPrefix(string(token), "-"))
			begins := func(whole string) bool { return strings.HasPrefix(whole, word) }
			if slices.Contains(nonFiniteWords, word) {
				token = fmt.Appendf(nil, "%-*s", len(token), nonFinite)
			} else if len(body) == 0 && slices.ContainsFunc(nonFiniteWords, begins) {
				token = nil // The rest of it is yet to be written.
			}
		}
		h.atLeast(2 * (len(out) + len(token)))
		out = append(out, token...)
	}
	return out
}

// nextToken returns the string, the word or else the byte that starts b.
func nextToken(b []byte) []byte {
	n := 1
	if b[0] == '"' {
		for ; n < len(b) && b[n] != '"'; n++ {
			if b[n] == '\\' {
				n++
			}
		}
		return b[:min(n+1, len(b))]
	}
	for isWord(b[0]) && n < len(b) && isWord(b[n]) {
		n++
	}
	return b[:n]
}

func isWord(c byte) bool {
	return c == '-' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
