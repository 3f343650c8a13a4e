package jmh

import (
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/unit"
)

const (
	// noUnit marks the place of a profiler whose result is text.
	noUnit      = "---"
	eventsPerOp = "#/op"
)

// lookup returns the unit of a score.
func lookup(printed string) unit.Unit {
	printed = strings.ToLower(printed)
	amount, per, _ := strings.Cut(printed, "/")
	size, isSize := sizes[amount]
	if period, ok := unit.Period(per); ok {
		return size.Every(period)
	}
	duration, isTime := unit.Period(amount)
	switch {
	case per != "" && per != "op":
		return unit.Unknown
	case isSize:
		return size
	case isTime:
		return duration
	case printed == eventsPerOp:
		return unit.Cost
	case amount == "#" || amount == "counts":
		return unit.Count
	default:
		return unit.Unknown
	}
}

// sizes are in powers of 1024, whatever their names say.
var sizes = map[string]unit.Unit{"b": unit.Bytes, "kb": unit.Kibibytes, "mb": unit.Kibibytes.Multiple(1 << 10)}
