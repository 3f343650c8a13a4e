// Package naming builds the names of workloads and measures from the parts that
// harnesses report, in the same way for all formats.
package naming

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/result"
)

// Params returns the "/key=value" parts that follow a workload, sorted by key.
func Params[V ~string](params map[string]V) string {
	var b strings.Builder
	for _, key := range slices.Sorted(maps.Keys(params)) {
		fmt.Fprintf(&b, "/%s=%s", key, params[key])
	}
	return b.String()
}

// Unitless returns the measure for a value that has a name but no known unit. It
// avoids the names that other formats use with a unit, since a measure may have only
// one.
func Unitless(name string) string {
	switch name {
	case result.Time, result.CPUTime, result.AllocatedBytes, result.Allocations,
		"instructions", "bytes_per_second", "items_per_second", "peak_rss_bytes":
		return name + "_value"
	default:
		return name
	}
}

// NodeID splits pytest's "tests/test_a.py::TestB::test_c[1]" after its file.
func NodeID(id string) (group, workload string) {
	if file, test, ok := strings.Cut(id, "::"); ok && test != "" {
		return file, test
	}
	return "", id
}

// NameCounts numbers the benchmarks that a harness gives one name, though they
// may measure different things.
type NameCounts map[[2]string]int

// Distinct returns the name, with "#2" and so on after its first use in a group.
func (n NameCounts) Distinct(group, name string, out *builder.File) string {
	key := [2]string{group, name}
	if n[key]++; n[key] == 1 {
		return name
	}
	out.Warnf("several benchmarks are named %q, and were numbered in their order", name)
	return fmt.Sprintf("%s#%d", name, n[key])
}
