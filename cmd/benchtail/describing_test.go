package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// The files and their descriptions are those of the manual, and only the daemon is given the descriptions.
func TestDescribedFormatsFromTheManualToAQuery(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/describing.md")
	check(t, err)
	examples := regexp.MustCompile("(?s)```(json|text|csv)\n(.*?)```\\s*```yaml\nformats:\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(examples) != 3 {
		t.Fatalf("the manual has %d examples", len(examples))
	}
	drops, runner, settings := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "config.yml")
	write := func(name, content string) { check(t, os.WriteFile(name, []byte(content), 0o600)) }
	formats := "formats:\n"
	for _, e := range examples {
		write(filepath.Join(runner, e[1]), e[2])
		if formats += e[3]; e[1] != "csv" { // A table might be guessed at.
			write(filepath.Join(drops, e[1]), e[2])
		}
	}
	write(settings, "")
	p := startProcess(t, drops, t.TempDir(), "--config", settings)
	run := func(args ...string) string {
		t.Helper()
		out, err := p.run(args...)
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return out
	}
	holds := func(suite, workload string, seconds float64) {
		t.Helper()
		query := fmt.Sprintf(`bench_latest_seconds{suite=%q,workload=%q,measure="time"}`, suite, workload)
		eventually(t, query, func() bool { return strings.Contains(run("query", query, "-o", "json"), fmt.Sprintf(`"%v"`, seconds)) })
	}
	reload := func(content string) {
		write(settings, content)
		check(t, p.cmd.Process.Signal(syscall.SIGHUP))
	}
	eventually(t, "both files to be passed over", func() bool { return strings.Contains(run("runs", "-o", "json"), `"text"`) })

	reload(formats)
	holds("loadgen", "login/users=50", 0.042)
	holds("render-bench", "harbour", 0.00095)
	write(filepath.Join(drops, "csv"), examples[2][2])
	holds("training", "resnet/gpus=4", 0.07)

	run("push", "--no-detect", "--suite", "pushed", runner)
	holds("pushed", "login/users=50", 0.042)
	holds("pushed", "forest", 0.0164)
	holds("pushed", "resnet/gpus=1", 0.23)

	table := filepath.Join(runner, "csv")
	if out := run("compare", "--config", settings, "--format", "training", "-o", "json", table, table); !strings.Contains(out, "resnet/gpus=4") {
		t.Errorf("compare says:\n%s", out)
	}

	reload(strings.ReplaceAll(formats, "unit: ms", "unit: s"))
	eventually(t, "the reparse", func() bool { return !strings.Contains(run("reparse"), " 0 changed") })
	holds("training", "resnet/gpus=4", 70)
}

func TestAPrintedDescriptionIsAConfiguration(t *testing.T) {
	t.Parallel()
	names, err := binary("formats").Output()
	if err != nil || len(names) == 0 {
		t.Fatalf("got %q and %v", names, err)
	}
	settings := filepath.Join(t.TempDir(), "config.yml")
	for name := range strings.FieldsSeq(string(names)) {
		description, err := binary("formats", name).Output()
		check(t, err)
		check(t, os.WriteFile(settings, description, 0o600))
		if out, err := binary("check-config", settings).CombinedOutput(); err != nil {
			t.Errorf("%s: %s", name, out)
		}
	}
}
