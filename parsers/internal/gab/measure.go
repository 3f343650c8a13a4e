package gab

import (
	"cmp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// measures chooses a measure for each unit, so that no name gets two units or directions.
type measures struct {
	out      *builder.File
	byUnit   map[toolUnit]builder.Measure
	declared map[string]unit.Unit
}

type toolUnit struct{ tool, printed string }

func newMeasures(out *builder.File) *measures {
	return &measures{out: out, byUnit: map[toolUnit]builder.Measure{}, declared: map[string]unit.Unit{}}
}

func (ms *measures) get(printed, tool string) builder.Measure {
	key := toolUnit{tool, printed}
	if m, ok := ms.byUnit[key]; ok {
		return m
	}
	name, u := describe(printed)
	stated := map[string]result.Direction{biggerTool: result.Higher, smallerTool: result.Lower}[tool]
	switch {
	case stated == result.UnknownDirection || stated == u.Better:
	case u.Base == result.Seconds || naming.Unitless(name) != name:
		// Workflows mix times and rates under one tool setting, so the unit is more reliable.
		ms.out.Warnf("%s is better %s, though the tool is %s", name, u.Better, tool)
	default:
		u.Better = stated
	}
	for wanted := name; ms.conflicts(name, u); {
		name += "_" + cmp.Or(string(u.Better), string(u.Base))
		ms.out.Warnf("%s has another unit or direction in older entries, so newer ones give %s", wanted, name)
	}
	if ms.declared[name].Better == result.UnknownDirection {
		ms.declared[name] = u
	}
	ms.byUnit[key] = ms.out.Measure(name, u)
	return ms.byUnit[key]
}

// conflicts reports whether name has another unit or direction already. Having none
// counts as another, since adding one would change the older entries.
func (ms *measures) conflicts(name string, u unit.Unit) bool {
	old, ok := ms.declared[name]
	return ok && (old.Base != u.Base || u.Better != result.UnknownDirection && u.Better != old.Better)
}

// describe names a unit's measure as the harness's own format would.
func describe(printed string) (string, unit.Unit) {
	amount, per, _ := strings.Cut(printed, "/")
	amount, per = strings.TrimSpace(amount), strings.TrimSpace(per)
	if period, ok := unit.Period(per); ok {
		size, _ := unit.Lookup(amount)
		if rate, _ := unit.Lookup(amount + "/s"); rate.Base == result.BytesPerSecond {
			size = unit.Bytes.Multiple(rate.ToBase(1)) // Lookup tells Mb from MB only in a rate.
		}
		switch u := size.Every(period); {
		case u.Base == result.BytesPerSecond || isOperation(amount):
			return string(u.Base), u
		case period == unit.Seconds:
			return unit.Split(amount + "/s")
		default:
			return amount + "_per_second", u
		}
	}

	name, u := unit.Split(amount)
	if v, ok := unit.Lookup(amount); ok && u == unit.Unknown && v.Base == result.Bytes {
		name, u = string(v.Base), v
	} else if v, ok := unit.Period(amount); ok && len(amount) > 1 {
		name, u = result.Time, v
	}
	switch {
	case u == unit.Unknown:
		return cmp.Or(naming.Unitless(printed), string(u.Base)), u
	case per != "" && !isOperation(per):
		return name + "/" + per, u
	case per != "" && name == string(result.Bytes):
		return result.AllocatedBytes, u
	case strings.EqualFold(name, "allocs"):
		return result.Allocations, u
	default:
		return name, u
	}
}

func isOperation(word string) bool {
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "op", "operation", "iter", "iteration", "item":
		return true
	default:
		return false
	}
}
