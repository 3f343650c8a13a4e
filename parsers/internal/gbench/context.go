package gbench

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/tally"
	"github.com/benchtail/benchtail/parsers/result"
)

// A context describes the run. Its keys are the library's and the user's own.
type context map[string]jsontext.Value

func (c context) get(key string) string {
	if v := c[key]; v.Kind() == '"' || v.Kind() == '0' || v.Kind() == 't' {
		return string(jsondoc.Bytes(v))
	}
	return ""
}

func (c context) labels(out *tally.File) (result.Labels, error) {
	var set label.Set
	for _, key := range slices.Sorted(maps.Keys(c)) {
		set.Add(key, c.get(key))
	}
	labels, err := set.Labels()
	if err != nil {
		return result.Labels{}, err
	}
	labels.Machine = cmp.Or(labels.Machine, label.Machine(c.get("host_name")))
	// Old versions wrote the date in the locale's form, which cannot be trusted.
	if labels.RunTime, err = label.Time(c.get("date")); err != nil {
		out.Warnf("left out the date: %v", err)
	}
	return labels, nil
}

// program returns the executable's name, the same on every system.
func (c context) program() string {
	name := c.get("executable")
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if n := len(name) - len(".exe"); n > 0 && strings.EqualFold(name[n:], ".exe") {
		return name[:n]
	}
	return name
}

func (c context) warn(out *tally.File) {
	if c.get("cpu_scaling_enabled") == "true" {
		out.Warnf("CPU scaling is enabled, so times may be noisy")
	}
	if strings.EqualFold(c.get("library_build_type"), "debug") {
		out.Warnf("the benchmark library is a debug build, so times may be affected")
	}
}
