package daemon

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

func TestAProfileThatComesAfterTheStepNamesItsFunction(t *testing.T) {
	p := newProject(t)
	main := p.commit("main", nil, 30)
	p.pushAll(main, 0, len(main), func(i int) setup { return setup{}.slower(i >= 20) })
	step := p.expectOneAlert(main[20])
	const name = `<script>alert("x")</script>`
	for i, stacks := range map[int]string{19: "BenchmarkA;" + name + " 30\nBenchmarkA;same 30\n", 20: "BenchmarkA;" + name + " 40\nBenchmarkA;same 20\nBenchmarkB;other 900\n"} {
		files, err := p.Upload(t.Context(), url.Values{"suite": {"s"}, "commit": {main[i].hash[:8]}}, []byte(stacks))
		if err != nil || files[0].Outcome != "profile" || len(files[0].Warnings) > 0 {
			t.Fatalf("got %+v and the error %v", files, err)
		}
	}
	p.judge()
	p.expectOneAlert(main[20])
	if metrics := p.get("/metrics/alerts"); !strings.Contains(metrics, `top function <script>alert(\"x\")</script> (+`) {
		t.Errorf("the alert names no function:\n%s", metrics)
	}
	p.expectText("/incidents/"+step.IncidentID, "&lt;script&gt;alert(", "!<script>alert", "per operation", `class="flame"`, "!>other<", `href="api/benchtail/v1/profiles/p1"`)

	report, err := p.Compare(t.Context(), "s", main[19].hash, []string{main[20].hash})
	if must(t, err); !strings.Contains(report.Markdown(), "| `"+name+"` |") {
		t.Errorf("the name is no code in:\n%s", report.Markdown())
	}
	_, err = p.Retract(t.Context(), api.Retract{Target: main[20].hash, Reason: "A bad run"})
	must(t, err)
	if _, err := p.Profile(t.Context(), report.Sides[1].Profiles[0].ID, 100); err == nil {
		t.Error("a retracted run's profile is still offered")
	}
}

func TestAProfileFindsResultsFromBeforeTheLedgerKnewOfProfiles(t *testing.T) {
	t.Parallel()
	drops, data := t.TempDir(), t.TempDir()
	unpackLedger(t, "4", data)
	must(t, os.WriteFile(filepath.Join(drops, "07.cpu.folded"), []byte("main;f 1\n"), 0o600))
	client, _ := start(t, drops, data)
	if side, err := client.Side(t.Context(), "s", "commit=c7", nil); err != nil || len(side.Profiles) != 1 {
		t.Errorf("got the profiles %v and the error %v", side.Profiles, err)
	}
}
