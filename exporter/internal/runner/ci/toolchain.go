package ci

import (
	"context"
	"os/exec"
	"regexp"
	"time"
)

// A tool says its version, in which pattern finds the number.
type tool struct {
	commands [][]string
	pattern  string
	// name goes before the number, as the harnesses that name this tool write it.
	name string
}

var (
	goTool = tool{[][]string{{"go", "version"}}, `go version .*?\bgo(\d\S*)`, "go"}
	rustc  = tool{[][]string{{"rustc", "--version"}}, `(?m)^rustc (\d\S*)`, "rustc "}
	java   = tool{[][]string{{"java", "-version"}}, `version "(\d[^"]*)"`, "JDK "}
	python = tool{[][]string{{"python", "--version"}, {"python3", "--version"}}, `Python (\d\S*)`, "Python "}
	node   = tool{[][]string{{"node", "--version"}}, `(?m)^v(\d\S*)`, "node "}

	toolOfFormat = map[string]tool{
		"gobench": goTool,
		"libtest": rustc, "criterion": rustc, "divan": rustc, "gungraun": rustc,
		"jmh":              java,
		"pytest-benchmark": python, "pyperf": python, "asv": python,
		"vitest": node, "benchmarkjs": node,
	}
)

// Toolchain asks the tool that a format implies for its version, in the folder dir,
// where a project may have pinned one. It returns nothing if there is no such tool.
func Toolchain(ctx context.Context, dir, format string) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	t := toolOfFormat[format]
	for _, args := range t.commands {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err == nil {
			if m := regexp.MustCompile(t.pattern).FindSubmatch(out); m != nil {
				return t.name + string(m[1])
			}
		}
	}
	return ""
}
