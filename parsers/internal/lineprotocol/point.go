package lineprotocol

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	lp "github.com/influxdata/line-protocol/v2/lineprotocol"

	"github.com/benchtail/benchtail/parsers/result"
)

// A point is one line, decoded but not yet given a meaning.
type point struct {
	measurement string
	tags        []pair
	// texts are the fields that are strings or booleans.
	texts     []pair
	numbers   []number
	timestamp string
}

type pair struct{ key, value string }

type number struct {
	key   string
	value float64
}

// nonFinite matches NaN or infinity as printf writes it, which the protocol does not allow.
var nonFinite = regexp.MustCompile(`(?i)=[-+]?(?:nan|inf|infinity)([, ]|$)`)

func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// decode sets p to the point on line n.
func (p *point) decode(line []byte, n int) error {
	line = bytes.TrimRight(line, " \t")
	err := p.decodeStrict(line)
	syntax, ok := errors.AsType[*lp.DecodeError](err)
	if !ok {
		return err
	}
	// One division by zero should not cost the whole file. Starting at the error's
	// column leaves a tag such as norm=inf alone.
	from := max(bytes.LastIndexByte(line[:min(syntax.Column, len(line))], '='), 0)
	if rest := line[from:]; nonFinite.Match(rest) {
		if p.decodeStrict(append(line[:from:from], nonFinite.ReplaceAll(rest, []byte("=1e999$1"))...)) == nil {
			return nil
		}
	}
	return &result.Error{Line: n, Column: syntax.Column, Err: syntax.Err}
}

func (p *point) decodeStrict(line []byte) error {
	*p = point{tags: p.tags[:0], texts: p.texts[:0], numbers: p.numbers[:0]}
	dec := lp.NewDecoderWithBytes(line)
	dec.Next()
	measurement, err := dec.Measurement()
	if err != nil {
		return err
	}
	p.measurement = string(measurement)
	for {
		key, value, err := dec.NextTag()
		if err != nil {
			return err
		} else if key == nil {
			break
		}
		p.tags = append(p.tags, pair{string(key), string(value)})
	}
	for {
		key, kind, value, err := dec.NextFieldBytes()
		if err != nil {
			return err
		} else if key == nil {
			break
		}
		if err := p.addField(string(key), kind, value); err != nil {
			column := bytes.Index(line, append([]byte("="), value...)) + 2
			return &lp.DecodeError{Column: column, Err: err}
		}
	}
	timestamp, err := dec.TimeBytes()
	p.timestamp = string(timestamp)
	return err
}

func (p *point) addField(key string, kind lp.ValueKind, text []byte) error {
	if kind == lp.String {
		p.texts = append(p.texts, pair{key, string(text)})
		return nil
	}
	if kind == lp.Bool {
		if _, err := lp.NewValueFromBytes(kind, text); err != nil {
			return fmt.Errorf("field %q: %q is not a number, and a string needs quotes", key, text)
		}
		p.texts = append(p.texts, pair{key: key})
		return nil
	}
	// Integers are read as floats too. A number that is out of range becomes infinite.
	v, err := strconv.ParseFloat(string(text), 64)
	if err != nil && !math.IsInf(v, 0) {
		return fmt.Errorf("field %q: %q is not a number", key, text)
	}
	p.numbers = append(p.numbers, number{key, v})
	return nil
}

// The years in which a timestamp must lie. They span less than a factor of
// 1000, so its magnitude tells its precision.
var (
	earliest = time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// time returns the point's timestamp, or the zero time if it has none.
func (p *point) time() (time.Time, error) {
	if p.timestamp == "" {
		return time.Time{}, nil
	}
	if n, err := strconv.ParseInt(p.timestamp, 10, 64); err == nil {
		for _, perSecond := range []int64{1, 1e3, 1e6, 1e9} {
			if s := n / perSecond; earliest.Unix() <= s && s < latest.Unix() {
				return time.Unix(s, n%perSecond*(1e9/perSecond)).UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("timestamp %.30s is not a Unix time between %d and %d in s, ms, µs or ns",
		p.timestamp, earliest.Year(), latest.Year())
}
