package cargo

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

var eventStart = regexp.MustCompile(`^\s*\{\s*"\w+"\s*:`)

// isEvent reports whether line may be a JSON message of libtest or cargo-criterion.
func isEvent(line string) bool {
	return strings.Contains(line, "{") && eventStart.MatchString(line)
}

type libtestEvent struct {
	Type   string          `json:"type"`
	Event  string          `json:"event"`
	Name   string          `json:"name"`
	Median *jsondoc.Number `json:"median"`
	// Despite its name, this counts 1e6 bytes.
	Rate *jsondoc.Number `json:"mib_per_second"`
}

type criterionEvent struct {
	ID         string           `json:"id"`
	Iterations []jsondoc.Number `json:"iteration_count"`
	Measured   []jsondoc.Number `json:"measured_values"`
	Typical    struct {
		Estimate *jsondoc.Number `json:"estimate"`
		Unit     string          `json:"unit"`
	} `json:"typical"`
	Throughput []struct {
		PerIteration jsondoc.Number `json:"per_iteration"`
		Unit         string         `json:"unit"`
	} `json:"throughput"`
}

func (r *reader) event(line string) error {
	var err error
	switch doc := jsondoc.Find([]byte(line)); {
	case doc == nil:
	case strings.Contains(line, `"benchmark-complete"`):
		err = r.criterionEvent(doc)
	case doc.IsObject("type", "name") && (doc.IsObject("event") || strings.Contains(line, `"bench"`)):
		err = r.libtestEvent(doc)
	}
	if located, ok := errors.AsType[*result.Error](err); ok {
		err = located.Err // Drop the position, which is relative to this line and not to the file.
	}
	if errors.Is(err, result.ErrIncomplete) {
		r.leaveOut("an event", "its line ends too early")
		return nil
	}
	return err
}

func (r *reader) libtestEvent(doc *jsondoc.Document) error {
	var e libtestEvent
	if err := doc.Decode(&e); err != nil {
		return err
	}
	switch {
	case e.Type == "test" && e.Event == "failed":
		r.out.WarnOfFailuref("%.200s failed", e.Name)
	case e.Type == "test" && e.Event == "ignored":
		r.ignore(e.Name)
	case e.Type == "bench" && e.Median == nil:
		r.leaveOut(e.Name, "it has no median")
	case e.Type == "bench":
		r.add(r.target, e.Name, row{value: value{result.Time, unit.Nanoseconds, float64(*e.Median)}})
		if e.Rate != nil {
			val := rates["B/s"]
			val.number = float64(*e.Rate) * 1e6
			r.add(r.target, e.Name, row{value: val})
		}
	}
	return nil
}

var throughputRates = map[string]string{"bytes": "B/s", "bits": "b/s", "elements": "elem/s"}

func (r *reader) criterionEvent(doc *jsondoc.Document) error {
	var e criterionEvent
	if err := doc.Decode(&e); err != nil {
		return err
	}
	if e.Typical.Estimate == nil {
		r.leaveOut(e.ID, "it has no typical estimate")
		return nil
	}
	if len(e.Measured) != len(e.Iterations) {
		return fmt.Errorf("%s has %d measured values for %d iteration counts", e.ID, len(e.Measured), len(e.Iterations))
	}
	measure, u := unit.Split(e.Typical.Unit)
	typical := row{value: value{measure, u, float64(*e.Typical.Estimate)}, exact: true}
	for i, total := range e.Measured {
		typical.repetitions = append(typical.repetitions, float64(total/e.Iterations[i]))
	}
	r.add(r.target, e.ID, typical)

	for _, t := range e.Throughput {
		val, ok := rates[throughputRates[t.Unit]]
		if !ok || u.Base != result.Seconds {
			r.leaveOut("the throughput of "+e.ID, t.Unit+" per "+e.Typical.Unit+" is not a known rate")
			continue
		}
		amount := val.number * float64(t.PerIteration)
		rate := row{value: val, exact: true}
		rate.number = amount / u.ToBase(typical.number)
		for _, v := range typical.repetitions {
			rate.repetitions = append(rate.repetitions, amount/u.ToBase(v))
		}
		r.add(r.target, e.ID, rate)
	}
	return nil
}
