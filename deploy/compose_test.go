package deploy_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A composeService is a service as "docker compose config" resolves it.
type composeService struct {
	Image   string
	Command []string
	Ports   []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
	Volumes     []struct{ Type, Source, Target string }
	Healthcheck struct{ Test []string }
}

// resolveCompose returns the services of docker-compose.yml with a variation, if any.
func resolveCompose(t *testing.T, variation string) map[string]composeService {
	t.Helper()
	// The one on the PATH may be version 1, so use ours. Not every machine can fetch
	// it, so outside CI the test is skipped without it.
	path := absolute(t, "../.tools/bin/docker-compose")
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") != "true" {
		skip(t, `Docker Compose is not in .tools/bin; "make servers" fetches it`)
	}
	args := []string{"-f", "../docker-compose.yml"}
	if variation != "" {
		args = append(args, "-f", "compose/"+variation+".yml")
	}
	cmd := exec.CommandContext(t.Context(), path, append(args, "config", "--format=json")...)
	cmd.Env = append(os.Environ(), "BENCHTAIL_DROPS="+t.TempDir())
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	var project struct{ Services map[string]composeService }
	decode(t, out, &project)
	return project.Services
}

var (
	pinnedImage = regexp.MustCompile(`:v?\d+\.\d+\.\d+$`)
	serviceAddr = regexp.MustCompile(`(?:http://|\[")([a-z]+):(\d+)`)
)

func TestCompose(t *testing.T) {
	t.Parallel()
	for variation, want := range map[string][]string{
		"":                {"alertmanager", "benchtail", "grafana", "prometheus"},
		"demo":            {"alertmanager", "benchtail", "grafana", "prometheus"},
		"standalone":      {"benchtail", "grafana"},
		"victoriametrics": {"alertmanager", "benchtail", "grafana", "victoriametrics", "vmalert"},
	} {
		t.Run("variation="+variation, func(t *testing.T) {
			services := resolveCompose(t, variation)
			if diff := cmp.Diff(want, slices.Sorted(maps.Keys(services))); diff != "" {
				t.Fatalf("services (-want +got):\n%s", diff)
			}
			if grafana := fmt.Sprint("--grafana-url=http://127.0.0.1:", services["grafana"].Ports[0].Target); !slices.Contains(services["benchtail"].Command, grafana) {
				t.Errorf("benchtail lacks %s, so alerts do not link to Grafana", grafana)
			}
			for name, s := range services {
				if name != "benchtail" && !pinnedImage.MatchString(s.Image) {
					t.Errorf("%s: image %q is not pinned", name, s.Image)
				}
				if len(s.Ports) != 1 || s.Ports[0].HostIP != "127.0.0.1" {
					t.Fatalf("%s: ports are %v, want one on loopback", name, s.Ports)
				}
				if check := strings.Join(s.Healthcheck.Test, " "); !strings.Contains(check, fmt.Sprintf(":%d/", s.Ports[0].Target)) {
					t.Errorf("%s: health check %q does not ask its port", name, check)
				}
				for _, addr := range serviceAddr.FindAllStringSubmatch(s.settings(t), -1) {
					if peer := services[addr[1]]; len(peer.Ports) == 0 || fmt.Sprint(peer.Ports[0].Target) != addr[2] {
						t.Errorf("%s talks to %s:%s, where nothing listens", name, addr[1], addr[2])
					}
				}
			}
		})
	}
}

// settings returns the service's flags and the YAML files that it mounts.
func (s composeService) settings(t *testing.T) string {
	t.Helper()
	texts := slices.Clone(s.Command)
	for _, v := range s.Volumes {
		if v.Type != "bind" {
			continue
		}
		err := filepath.WalkDir(v.Source, func(path string, _ os.DirEntry, err error) error {
			if err == nil && filepath.Ext(path) == ".yml" {
				texts = append(texts, string(readFile(t, path)))
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
	return strings.Join(texts, "\n")
}

// TestVictoriaMetricsVariation runs the programs of compose/victoriametrics.yml on
// loopback, with the demo's history.
func TestVictoriaMetricsVariation(t *testing.T) {
	t.Parallel()
	variation := readYAML(t, "compose/victoriametrics.yml")
	d, vmAddr, vmalertAddr := newDaemon(t), freeAddr(t), freeAddr(t)
	alertmanagerAddr, sent := startAlertmanager(t)
	scrape := readYAML(t, "compose/victoriametrics/scrape.yml")
	scrape.set("1s", "global", "scrape_interval")
	scrape.set([]string{d.addr}, "scrape_configs", "static_configs", "targets")
	local := strings.NewReplacer(
		"=/drops", "="+d.drops, "=/data", "="+d.data, "=/storage", "="+t.TempDir(),
		"/etc/victoriametrics/scrape.yml", scrape.write(), "/etc/vmalert/rules.yml", absolute(t, "prometheus/rules.yml"),
		"0.0.0.0:9877", d.addr, "victoriametrics:8428", vmAddr, "alertmanager:9093", alertmanagerAddr,
		"-evaluationInterval=30s", "-evaluationInterval=1s",
	)
	flags := func(service string, more ...string) (flags []string) {
		for _, flag := range variation.find("services", service, "command").Content {
			flags = append(flags, local.Replace(flag.Value))
		}
		return append(flags, more...)
	}

	vm := endpoint{"VictoriaMetrics", "http://" + vmAddr}
	startProcess(t, tool(t, "victoria-metrics"), flags("victoriametrics", "-httpListenAddr="+vmAddr, "-search.latencyOffset=3s")...).
		await(t, vm.url+"/health", "")
	startProcess(t, tool(t, "vmalert"), flags("vmalert", "-httpListenAddr="+vmalertAddr)...).await(t, "http://"+vmalertAddr+"/health", "")
	startProcess(t, d.binary, slices.Replace(flags("benchtail"), 0, 1, "demo")...).await(t, d.url+"/-/ready", "")

	twice := strings.Repeat(fmt.Sprintf("sent_twice 1 %d\n", time.Now().Add(-time.Hour).UnixMilli()), 2)
	resp, err := http.Post(vm.url+"/api/v1/import/prometheus", "text/plain", strings.NewReader(twice))
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()

	for query, want := range map[string]int{"bench_run_info[2y]": len(d.runs(t)), "sent_twice[1d]": 1} {
		eventuallyEqual(t, query, want, func() int { return len(vm.ask(t, http.MethodGet, instant(query, time.Now())).Samples) })
	}
	eventuallyEqual(t, "an alert on the demo's regression", true, func() bool {
		return slices.ContainsFunc(sent(), func(n notification) bool { return n.Labels["alertname"] == "BenchmarkRegression" })
	})
}

// In TestARetractionReachesTheStacksPrometheus both programs have the flags of
// docker-compose.yml. Prometheus scrapes nothing, so that the test can make it compact.
func TestARetractionReachesTheStacksPrometheus(t *testing.T) {
	t.Parallel()
	db, d, runs := readyTSDB(t, kindPrometheus), plainBuild.newDaemon(t), awkwardHistory(3)
	db.flags = slices.DeleteFunc(composeFlags(t, "prometheus", "--storage.tsdb.retention.time=10y"), func(flag string) bool {
		return strings.HasPrefix(flag, "--config.file") || strings.HasPrefix(flag, "--storage.tsdb.path")
	})
	db.start(t)
	db.advance(t, time.Now().Add(-20*day))
	d.drop(t, runs...)
	flags := composeFlags(t, "benchtail", "--prometheus="+db.url, "--drops="+d.drops, "--data="+d.data, "--listen="+d.addr)
	d.process = startProcess(t, d.binary, append(flags, withSinks(t, shortVerifyAfter)...)...)
	d.await(t, d.url+"/-/ready", "")
	d.awaitState(t, "equal", d.awaitLedger(t, runs...), db)

	db.compact(t)
	d.expectExit(t, 0, "retract", runs[0].hash, "--reason", "The machine was busy")
	d.awaitState(t, "equal", d.awaitLedger(t, runs[1:]...), db)
}
