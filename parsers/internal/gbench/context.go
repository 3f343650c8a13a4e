package gbench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/result"
)

// The library's own keys of a context.
const (
	date       = "date"
	hostName   = "host_name"
	executable = "executable"
	numCPUs    = "num_cpus"
	loadAvg    = "load_avg"
	cpuScaling = "cpu_scaling_enabled"
	aslr       = "aslr_enabled"
	buildType  = "library_build_type"
)

// A context describes the run. Its keys are the library's and the user's own.
type context map[string]string

// UnmarshalJSONFrom sets c only if the whole context is there.
func (c *context) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var members map[string]jsontext.Value
	if err := json.UnmarshalDecode(dec, &members); err != nil {
		return err
	}
	*c = context{}
	for key, v := range members {
		var loads []float64
		if kind := v.Kind(); kind == '"' || kind == '0' || kind == 't' {
			(*c)[key] = string(jsondoc.Bytes(v))
		} else if key == loadAvg && json.Unmarshal(v, &loads) == nil && len(loads) > 0 {
			(*c)[key] = fmt.Sprintf("%.2f", loads[0]) // As the console has it.
		}
	}
	return nil
}

func (c context) labels(out *builder.File) (result.Labels, error) {
	var set label.Set
	for _, key := range slices.Sorted(maps.Keys(c)) {
		set.Add(key, c[key])
	}
	labels, err := set.Labels()
	if err != nil {
		return result.Labels{}, err
	}
	labels.Machine = cmp.Or(labels.Machine, label.Machine(c[hostName]))
	// Old versions wrote the date in the locale's form, which cannot be trusted.
	if labels.RunTime, err = label.Time(c[date]); err != nil {
		out.Warnf("left out the date: %v", err)
	}
	return labels, nil
}

// program returns the executable's name, the same on every system.
func (c context) program() string {
	name := c[executable]
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if n := len(name) - len(".exe"); n > 0 && strings.EqualFold(name[n:], ".exe") {
		return name[:n]
	}
	return name
}

func (c context) warn(out *builder.File) {
	if c[cpuScaling] == "true" {
		out.Warnf("CPU scaling is enabled, so times may be noisy")
	}
	if strings.EqualFold(c[buildType], "debug") {
		out.Warnf("the benchmark library is a debug build, so times may be affected")
	}
	if c[aslr] == "true" {
		out.Warnf("address space layout randomisation is enabled, so times may be noisy")
	}
	load, _ := strconv.ParseFloat(c[loadAvg], 64) // 0 is unknown.
	if cpus, err := strconv.Atoi(c[numCPUs]); err == nil && cpus > 0 && load > float64(cpus) {
		out.Warnf("the load average was %.2f on %d CPUs, so times may be noisy", load, cpus)
	}
}
