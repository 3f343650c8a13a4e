package dotnet

import (
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/naming"
)

var (
	// nextParam is the "&" before a name, and not one within a value.
	nextParam = regexp.MustCompile(`&([\pL_][\pL\d_]*=)`)
	// displayedJob finds the id and the settings in "Type.Method: Id(A=1, B=2) [N=3]".
	displayedJob = regexp.MustCompile(`^[^']*?(?:'.*?')?: (.*?)(?:\((\w+=.*?)\))?(?: \[.*\])?$`)
	nextSetting  = regexp.MustCompile(`, (\w+=)`)
	// generatedID matches the id of a job with no name, which changes from run to run.
	generatedID = regexp.MustCompile(`^(DefaultJob|Job-[A-Z]{6})$`)
	// sampling matches the settings that say how long to measure, and not what.
	sampling = regexp.MustCompile(`^((Min|Max)?(Warmup|Iteration|WarmupIteration|Target|TargetIteration|Launch|Invoke|Invocation)Count|(Min)?IterationTime|UnrollFactor|Max(Relative|Absolute)Error|OutlierMode|PowerPlanMode)$`)
)

// params keeps the harness's order, which is that of the declarations.
func (b *benchmark) params() string {
	if b.Parameters == "" {
		return ""
	}
	return "/" + nextParam.ReplaceAllString(b.Parameters, "/$1")
}

// A job is the runtime and the settings that a benchmark ran with.
type job struct {
	id       string
	settings map[string]string
}

func (b *benchmark) job() job {
	j := job{settings: map[string]string{}}
	for key, value := range b.Properties {
		if value != "Host" && value != "Auto" && value != "Throughput" {
			j.settings[key] = string(value)
		}
	}
	m := displayedJob.FindStringSubmatch(b.DisplayInfo)
	if m == nil {
		return j
	}
	if !generatedID.MatchString(m[1]) {
		j.id = m[1]
	}
	for setting := range strings.SplitSeq(nextSetting.ReplaceAllString(m[2], "\n$1"), "\n") {
		if key, value, ok := strings.Cut(setting, "="); ok {
			j.settings[key] = value
		}
	}
	return j
}

// suffix returns what tells the job from others, as parameters of a workload.
func (j job) suffix() string {
	params := map[string]string{}
	if j.id != "" {
		params["job"] = j.id
	}
	for key, value := range j.settings {
		// A job is often named for its runtime.
		if !sampling.MatchString(key) && (key != "Runtime" || !strings.HasSuffix(j.id, value)) {
			params[key] = value
		}
	}
	return naming.Params(params)
}
