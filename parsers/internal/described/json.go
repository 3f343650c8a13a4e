package described

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/itchyny/gojq"

	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/source"
)

// JSON describes documents. A file may have several, among the lines of a log.
type JSON struct {
	// Keys are those of a document or, if it is an array, of its first element. They
	// are looked for first, which spares decoding the files of other formats.
	Keys []string `yaml:"keys"`
	// Match is a jq expression that must also be true of a document.
	Match string `yaml:"match,omitempty"`
	// Results is a jq expression that yields an object for each record.
	Results string `yaml:"results,omitempty"`
	// Distinct says that a name which comes again in a document is no repetition.
	Distinct bool `yaml:"distinct,omitempty"`
	// Companion is for a harness's files that hold no results.
	Companion bool `yaml:"companion,omitempty"`
}

type jsonFormat struct {
	*JSON
	match, results *gojq.Code
}

func (j *JSON) compile() (k kind, err error) {
	switch {
	case len(j.Keys) == 0:
		return k, errors.New("json.keys: list keys that each file of this format has at its top")
	case j.Companion == (j.Results != ""):
		return k, errors.New("json: give either results or companion")
	}
	f := jsonFormat{JSON: j}
	if f.match, err = compileJQ(cmp.Or(j.Match, "true")); err != nil {
		return k, fmt.Errorf("json.match: %w", err)
	}
	if f.results, err = compileJQ(cmp.Or(j.Results, "empty")); err != nil {
		return k, fmt.Errorf("json.results: %w", err)
	}
	k.read = f.read
	k.Match = func(src *source.File) source.Match { return source.If(!j.Companion && f.recognises(src)) }
	if j.Companion {
		k.Companion = f.recognises
	}
	return k, nil
}

func (j *JSON) hasKeys(doc *jsondoc.Document) bool {
	return doc.IsObject(j.Keys...) || doc.IsArrayOf(j.Keys...)
}

// recognises takes a match that fails for a no, since it may meet any JSON. One that
// never ends is a yes, so that reading reports it.
func (f *jsonFormat) recognises(src *source.File) bool {
	b := newBudget(len(src.Text))
	defer b.stop()
	return src.JSON().Any(func(doc *jsondoc.Document) bool {
		if has := f.hasKeys(doc); !has || f.Match == "" {
			return has
		}
		v, err := doc.Value()
		if err != nil {
			return false
		}
		ok, err := f.matches(b, v)
		return ok || errors.Is(err, errTooLong)
	})
}

func (f *jsonFormat) matches(b *budget, v any) (ok bool, err error) {
	err = b.run(f.match, v, func(answer any) error {
		ok = ok || answer != nil && answer != false
		return nil
	})
	return ok, err
}

func (f *jsonFormat) read(r *reader, src *source.File) error {
	b := newBudget(len(src.Text))
	defer b.stop()
	whyNone := fmt.Errorf("the file holds no JSON with the keys %q", f.Keys)
	found := false
	for doc := range src.JSON().All() {
		if err := doc.Check(); err != nil {
			return err
		} else if !f.hasKeys(doc) {
			continue
		}
		v, err := doc.Value()
		if err != nil {
			return err
		}
		if ok, err := f.matches(b, v); !ok {
			whyNone = fmt.Errorf("json.match: %w", cmp.Or(err, errors.New("it is not true of this file")))
			if errors.Is(err, errTooLong) {
				return r.blame(whyNone)
			}
			continue
		}
		found = true
		if err := f.readDocument(r, b, v); err != nil {
			return r.blame(doc.At(fmt.Errorf("json.results: %w", err)))
		}
	}
	if !found {
		return r.blame(whyNone)
	} else if r.out.Empty() && len(r.out.Warnings.First) == 0 {
		return r.blame(errors.New("json.results yields no number"))
	}
	return nil
}

func (f *jsonFormat) readDocument(r *reader, b *budget, doc any) error {
	if f.Distinct {
		r.seen = map[track]int{}
	}
	n := 0
	return b.run(f.results, doc, func(v any) error {
		n++
		rec, err := r.recordOf(v)
		if err == nil {
			err = r.add(&rec)
		}
		if err != nil {
			return fmt.Errorf("result %d, %s: %w", n, gojq.Preview(v), err)
		}
		return nil
	})
}

func (r *reader) recordOf(v any) (record, error) {
	rec := r.defaults
	fields, ok := v.(map[string]any)
	if !ok {
		return rec, errors.New("it is not an object")
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if err := r.setJSON(&rec, field, fields[field]); err != nil {
			return rec, err
		}
	}
	return rec, nil
}

func (r *reader) setJSON(rec *record, field string, v any) error {
	list, isList := v.([]any)
	if text, ok := v.(string); ok || v == nil {
		return r.setText(rec, field, text, r.parseNumber)
	} else if !r.isNumber(field) && field != stdDevField {
		if _, isObject := v.(map[string]any); isObject || isList {
			return fmt.Errorf("%s is an %s, and must be text", field, gojq.TypeOf(v))
		}
		text, _ := gojq.Marshal(v) // It does not fail.
		return rec.set(field, string(text))
	} else if !isList {
		list = []any{v}
	}
	numbers := make([]float64, len(list))
	for i, element := range list {
		switch n := element.(type) {
		case float64:
			numbers[i] = n
		case int:
			numbers[i] = float64(n)
		case string:
			var err error
			if numbers[i], err = strconv.ParseFloat(n, 64); err != nil {
				return fmt.Errorf("%s has %.40q, which is not a number", field, n)
			}
		case fmt.Stringer: // gojq has two more types, for large numbers and for those kept as written.
			numbers[i], _ = strconv.ParseFloat(n.String(), 64)
		default:
			return fmt.Errorf("%s has %s, which is not a number", field, gojq.Preview(element))
		}
	}
	rec.setNumbers(value{field: field, numbers: numbers})
	return nil
}
