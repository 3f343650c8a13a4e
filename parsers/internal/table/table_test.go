package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/parsers/internal/table"
)

func find(t *testing.T, in string) *table.Table {
	t.Helper()
	found := table.Find([]byte(in), func(h table.Header) bool { return h.Has("name", "v") })
	if found == nil {
		t.Fatalf("%q has no table", in)
	}
	return found
}

func TestRows(t *testing.T) {
	for in, want := range map[string]string{
		"name,v\na,1\nb,2":                       "2:a=1 3:b=2…",
		"Report; one, two\n\nV; Name\n1; a\n;\n": "4:a=1",
		"sep=|\nname|v\na,b|1\n":                 "3:a,b=1",
		"name\tx\tv\na\t\t1\nname\tx\tv\n":       "2:a=1",
		"name,v\n\"a\n\"\"b\",1\nc,2\n":          "2:a\n\"b=1 4:c=2",
		"name,v\n\n\"log\n5\" disk,1\n\"c\",2\n": "3:log= 4:5\" disk=1 5:c=2",
		"name,v\n\"a\",\"1\" \n\"b":              "2:a=1 3:b=…",
	} {
		var got []string
		for _, row := range find(t, in).Rows() {
			s := fmt.Sprintf("%d:%s=%s", row.Line, row.Get("name"), row.Get("v"))
			if row.Unterminated {
				s += "…"
			}
			got = append(got, s)
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestQuantity(t *testing.T) {
	const ambiguous = `:2: column "v": "1,234" could be 1234 or 1.234: write numbers with a decimal point and without grouping`
	for in, want := range map[string]string{
		"name,v\na,1.234\n":              "1.234",
		"name,v\na,-1.5e3 ms\n":          "-1500ms",
		"name,v\na,12%\n":                "12%",
		"name,v\na,-nan\n":               "NaN",
		"name,v\na,\"1,234.5\"\n":        "1234.5",
		"name,v\na,\"12,34,567\"\n":      "1.234567e+06",
		"name;v\na;1.234,5\n":            "1234.5",
		"name;v\na;1\u202f234,5\n":       "1234.5",
		"name;v\na;0,234\n":              "0.234",
		"name;v\na;1,234E+03\n":          "1234",
		"name;v\na;1,234\nb;2,5\n":       "1.234",
		"name;v\na;1.234\nb;2,5\n":       "1234",
		"name;v\na;1.234\nb;2.500\n":     "1.234",
		"name,v,w\na,\"1,234\",2.5\n":    "1234",
		"name,v,shape\na,1.234,\"3,4\"":  "1.234",
		"name;v\na;1,234\n":              ambiguous,
		"name;v;version\na;1,234;1.20\n": ambiguous,
		"name,v\na,1.2.3\n":              `:2: column "v": "1.2.3" is not a number`,
		"name,v\na,0x10\n":               `:2: column "v": "0x10" is not a number`,
	} {
		v, unit, err := find(t, in).Rows()[0].Quantity(1)
		got := fmt.Sprint(v, unit)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}
