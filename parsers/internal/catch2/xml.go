package catch2

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

var root = regexp.MustCompile(`<Catch(2TestRun)?(\s+[-\w]+=|>)`)

// findRoot returns where the first report starts, or -1.
func findRoot(content []byte) int {
	if at := root.FindIndex(content); at != nil {
		return at[0]
	}
	return -1
}

func matchXML(src *source.File) source.Match {
	const declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
	switch {
	case findRoot(src.Text) >= 0:
		return source.Yes
	case opensWith(src.Text, declaration+"<Catch2TestRun ", declaration+"<Catch "):
		return source.SoFar
	default:
		return source.No
	}
}

type benchmarkResults struct {
	Name    string    `xml:"name,attr"`
	Samples int       `xml:"samples,attr"`
	Mean    *estimate `xml:"mean"`
	StdDev  estimate  `xml:"standardDeviation"`
	Failed  struct {
		Message string `xml:"message,attr"`
	} `xml:"failed"`
}

// An estimate is in nanoseconds.
type estimate struct {
	Value float64 `xml:"value,attr"`
	// Confidence is 0 under --benchmark-no-analysis, and so is the deviation.
	Confidence float64 `xml:"ci,attr"`
}

// readXML reads each report in the file, since runners append one to another.
func readXML(src *source.File, out *builder.File) error {
	r, content := newReport(out), src.Text
	for offset := 0; ; {
		start := findRoot(content[offset:])
		if start < 0 {
			return nil
		}
		dec := xml.NewDecoder(bytes.NewReader(content[offset+start:]))
		err := r.readRoot(dec)
		offset += start + int(dec.InputOffset())
		syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
		if isSyntax && offset == len(content) {
			if out.CutShort = true; out.Empty() {
				return result.ErrIncomplete
			}
			return nil
		}
		if isSyntax {
			err = fmt.Errorf("invalid XML: %s", syntax.Msg)
		}
		if err != nil {
			line, _ := text.Position(content, offset)
			return &result.Error{Line: line, Err: err}
		}
	}
}

func (r *report) readRoot(dec *xml.Decoder) error {
	var path []string
	for depth := 0; ; {
		token, err := dec.Token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == "BenchmarkResults" {
				var b benchmarkResults
				if err := dec.DecodeElement(&b, &t); err != nil {
					return err
				}
				r.addResults(path, &b)
				continue
			}
			if depth++; isScope(t.Name) {
				path = append(path, nameOf(t))
			}
		case xml.EndElement:
			if isScope(t.Name) {
				path = path[:len(path)-1]
			}
			if depth--; depth == 0 {
				return nil
			}
		}
	}
}

func isScope(name xml.Name) bool { return name.Local == "TestCase" || name.Local == "Section" }

func nameOf(element xml.StartElement) string {
	for _, a := range element.Attr {
		if a.Name.Local == "name" {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

func (r *report) addResults(path []string, b *benchmarkResults) {
	name := strings.TrimSpace(b.Name)
	if b.Mean == nil {
		r.fail(path, name, b.Failed.Message)
		return
	}
	s := builder.Summary{Value: b.Mean.Value}
	if b.StdDev.Confidence > 0 {
		s.StdDev, s.N = b.StdDev.Value, b.Samples
	}
	r.add(path, name, unit.Nanoseconds, s)
}
