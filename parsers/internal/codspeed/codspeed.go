// Package codspeed reads the profile folder of the CodSpeed runner, with any of
// its three instruments: wall time, CPU simulation and memory.
//
// The instruments share no measure and set no label, so that their files for
// one commit can join one run.
package codspeed

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is any file of the profile folder that holds results.
var Format = source.Format{Name: "codspeed", Holds: source.OneRow, Match: match, Companion: isCompanion, Read: read}

func match(src *source.File) source.Match {
	switch {
	case isCallgrind(src):
		return matchSimulation(src)
	case isMemory(src):
		return source.Yes
	case strings.HasPrefix(callgrindMark, string(src.Text[:min(len(src.Text), len(callgrindMark))])):
		return source.SoFar
	default:
		return source.If(src.JSON().Any(isWalltime) && !isEmptyReport(src))
	}
}

func read(src *source.File, out *builder.File) error {
	// Simulation profiles lie in the profile folder, and the others in results/ below it.
	if out.Root = path.Dir(src.Name); path.Base(out.Root) == "results" && !isCallgrind(src) {
		out.Root = path.Dir(out.Root)
	}
	switch {
	case isCallgrind(src):
		return readSimulation(src, out)
	case isMemory(src):
		return readMemory(src, out)
	default:
		return readWalltime(src, out)
	}
}

// workload returns the benchmark of a URI such as benches/io.rs::read::small[64].
func workload(out *builder.File, uri string) *builder.Workload {
	run := out.Run(result.Labels{})
	// In a URI with no path, a "::" may be part of the arguments.
	if file, name, ok := strings.Cut(uri, "::"); ok && name != "" && (!strings.Contains(file, "[") || path.Ext(file) != "") {
		return run.Workload(file, name)
	}
	return run.Workload("", uri)
}

var (
	// auxiliary matches the other files that the runner and its profilers leave beside the results.
	auxiliary = regexp.MustCompile(`^(?:valgrind(?:\.\d+)?\.log|perf-\d+\.map|jit-\d+\.dump|(?:perf|walltime)\.(?:metadata|pipedata)|.*\.unwind_data|.*\.symbols\.map|ExecutionTimestamps\.msgpack)$`)
	// processProfile is the name of a simulation profile, which each process gets.
	processProfile = regexp.MustCompile(`^\d+\.out$`)
)

func isCompanion(src *source.File) bool {
	name := path.Base(src.Name)
	if isCallgrind(src) {
		return processProfile.MatchString(name) && hasEnded(src)
	}
	if name == "runner.log" {
		return bytes.Contains(bytes.ToLower(src.Text), []byte("codspeed"))
	}
	if auxiliary.MatchString(name) {
		return true
	}
	doc := src.JSON()
	isRaw := doc.IsObject("uri", "times_per_round_ns") || doc.IsObject("uri", "times_ns") ||
		strings.Contains("/"+src.Name, "/raw_results/") && doc.IsObject()
	return (isRaw || doc.IsObject("integration_environment") || doc.IsObject("linked_libraries") || isEmptyReport(src)) && doc.Check() == nil
}
