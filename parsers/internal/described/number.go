package described

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

func lookupUnit(name string) (unit.Unit, bool) {
	if name == string(result.UnknownUnit) {
		return unit.Unknown, true
	}
	return heading.Unit(name)
}

// quantities match a number and its unit, for each setting of decimal. With none,
// a comma could be either mark, and is refused.
var quantities = map[string]*regexp.Regexp{"": quantity(`\.`, ``), ".": quantity(`\.`, `,`), ",": quantity(`,`, `.`)}

func quantity(decimal, group string) *regexp.Regexp {
	digits := `(?:\d+|[1-9]\d{0,2}(?:[` + group + `'’_\p{Zs}]\d{3})+)(?:` + decimal + `\d*)?|` + decimal + `\d+`
	return regexp.MustCompile(`^([-+]?(?:` + digits + `)(?:[eE][-+]?\d+)?)\p{Zs}*([\pL%][\pL/_]*)?$`)
}

// noNumber is what programs write in place of a number that they do not have.
var noNumber = []string{"-", "?", "na", "n/a", "none", "null", "nan", "-nan", "inf", "+inf", "-inf", "infinity"}

// setText gives rec a field that is written as text, whether it is a number or not.
// parse reads a number and the unit after it.
func (r *reader) setText(rec *record, field, text string, parse func(string) (float64, string, error)) error {
	switch text = strings.TrimSpace(text); {
	case !r.isNumber(field) && field != stdDevField:
		return rec.set(field, text)
	case text == "":
		return nil
	case slices.Contains(noNumber, strings.ToLower(text)):
		r.out.Warnf("left out %q, which is no number, as %s", text, field)
		return nil
	}
	n, written, err := parse(text)
	if err == nil {
		rec.setNumbers(value{field, []float64{n}, written})
	}
	return err
}

// parseNumber reads a number by the description's decimal mark, and the unit after it.
func (r *reader) parseNumber(text string) (n float64, written string, err error) {
	m := quantities[r.Decimal].FindStringSubmatch(text)
	if m == nil && r.Decimal == "" && strings.Contains(text, ",") {
		return 0, "", fmt.Errorf(`%.40q has a comma: set decimal to "," if that is the decimal mark, or else to "."`, text)
	} else if m == nil {
		return 0, "", fmt.Errorf("%.40q is not a number", text)
	}
	plain := strings.Map(func(c rune) rune {
		if c == ',' && r.Decimal == "," || c == '.' && r.Decimal != "," {
			return '.'
		} else if strings.ContainsRune("0123456789eE+-", c) {
			return c
		}
		return -1
	}, m[1])
	n, _ = strconv.ParseFloat(plain, 64) // What is out of range is infinite.
	return n, m[2], nil
}
