package deploy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

// generate runs the command of that name, and returns the folder that it has written.
func generate(t *testing.T, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "benchtail")
	cmd := exec.CommandContext(t.Context(), plainBuild.newDaemon(t).binary, append([]string{"generate", "--out", out}, flags...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return out
}

// Grafana's import page replaces each ${NAME} of __inputs with its user's choice.
func TestAnImportedDashboardIsOneGeneratedForItsDatasource(t *testing.T) {
	t.Parallel()
	imports, direct := generate(t, "--for=import"), generate(t, "--datasource=picked")
	for _, uid := range shippedDashboards(t) {
		data := readFile(t, filepath.Join(imports, uid+".json"))
		var asked struct {
			Inputs []struct{ Name, Type, PluginID string } `json:"__inputs"`
		}
		if decode(t, data, &asked); len(asked.Inputs) != 1 || asked.Inputs[0].Type != "datasource" || asked.Inputs[0].PluginID != "prometheus" {
			t.Fatalf("%s asks for %+v", uid, asked.Inputs)
		}
		var got, want map[string]any
		decode(t, []byte(strings.ReplaceAll(string(data), "${"+asked.Inputs[0].Name+"}", "picked")), &got)
		decode(t, readFile(t, filepath.Join(direct, "grafana", "dashboards", uid+".json")), &want)
		delete(got, "__inputs")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-generated +imported):\n%s", uid, diff)
		}
	}
}

type probe struct {
	HTTPGet struct{ Path string } `yaml:"httpGet"`
}

// TestTheDaemonRunsAsItsPodSays runs the container's command, with a folder in
// place of each volume.
func TestTheDaemonRunsAsItsPodSays(t *testing.T) {
	t.Parallel()
	out, d := generate(t, "--for=kubernetes", "--image=example.com/benchtail:1"), plainBuild.newDaemon(t)
	var containers []struct {
		Args      []string
		Startup   probe `yaml:"startupProbe"`
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
	}
	if err := readYAML(t, filepath.Join(out, "daemon.yaml")).find("spec", "template", "spec", "containers").Decode(&containers); err != nil {
		t.Fatal(err)
	}
	c, local := containers[0], strings.NewReplacer("/var/lib/benchtail", d.data, "/etc/benchtail", out, "0.0.0.0:9877", d.addr)
	p := startProcess(t, d.binary, strings.Split(local.Replace(strings.Join(c.Args, "\n")), "\n")...)
	for _, probe := range []probe{c.Startup, c.Liveness, c.Readiness} {
		p.await(t, d.url+probe.HTTPGet.Path, "benchtail is ")
	}
}

// A kubectl runs that program against one API server.
type kubectl func(args ...string) (output string, err error)

func (k kubectl) must(t *testing.T, args ...string) string {
	t.Helper()
	out, err := k(args...)
	if err != nil {
		t.Fatalf("kubectl %q: %v\n%s", args, err, out)
	}
	return out
}

// startKubernetes starts an API server that knows the Prometheus Operator's kinds.
// It has no nodes, so it checks and stores objects and runs none.
func startKubernetes(t *testing.T) kubectl {
	t.Helper()
	dir, etcd, peers, addr := t.TempDir(), "http://"+freeAddr(t), "http://"+freeAddr(t), freeAddr(t)
	startProcess(t, tool(t, "etcd"), "--data-dir="+filepath.Join(dir, "etcd"), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers).await(t, etcd+"/health", "true")

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	keyFile, tokens, config, token := filepath.Join(dir, "key"), filepath.Join(dir, "tokens"), filepath.Join(dir, "config"), rand.Text()
	writeFile(t, keyFile, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
	writeFile(t, tokens, []byte(token+",admin,1,system:masters\n"))
	writeFile(t, config, nil)
	host, port, _ := net.SplitHostPort(addr)
	server := startProcess(t, tool(t, "kube-apiserver"), "--etcd-servers="+etcd, "--cert-dir="+dir, "--token-auth-file="+tokens,
		"--bind-address="+host, "--secure-port="+port, "--advertise-address="+host, "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=test",
		"--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile)

	path := tool(t, "kubectl")
	k := kubectl(func(args ...string) (string, error) {
		out, err := exec.CommandContext(t.Context(), path, append([]string{
			"--kubeconfig=" + config, "--server=https://" + addr, "--token=" + token, "--cache-dir=" + dir,
			"--certificate-authority=" + filepath.Join(dir, "apiserver.crt"),
		}, args...)...).CombinedOutput()
		return string(out), err
	})
	eventually(t, "the API server", func() error {
		if server.hasExited() {
			t.Fatal("the API server has ended")
		}
		if out, err := k("get", "--raw=/readyz"); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
	k.must(t, "create", "-f", filepath.Join(filepath.Dir(path), "operator-crds.yaml"))
	k.must(t, "wait", "--for=condition=Established", "crd", "--all")
	return k
}

func TestKubernetesAcceptsTheKustomization(t *testing.T) {
	needCurrent(t)
	t.Parallel()
	const folder, image, settings = `Speed: "a" # {b}`, "example.com:5000/benchtail:1.2", "alerts: {max_age: 24h}\n"
	out := generate(t, append(configured(t, settings), "--for=kubernetes", "--namespace=perf", "--image="+image, "--folder="+folder)...)
	overlay := filepath.Dir(out)
	documented := regexp.MustCompile("(?s)```yaml\n(resources:.*?)```").FindSubmatch(readFile(t, "../docs/deploy.md"))
	if documented == nil {
		t.Fatal("docs/deploy.md has no overlay")
	}
	writeFile(t, filepath.Join(overlay, "kustomization.yaml"), documented[1])

	k := startKubernetes(t)
	k.must(t, "create", "namespace", "perf")
	k.must(t, "label", "namespace", "perf", "pod-security.kubernetes.io/warn=restricted")
	for _, dir := range []string{out, overlay} {
		k.must(t, "apply", "--validate=strict", "--warnings-as-errors", "-k", dir)
	}

	get := func(path string, what ...string) string {
		t.Helper()
		return k.must(t, append([]string{"get", "--namespace=perf", "--output=jsonpath=" + path}, what...)...)
	}
	selectedBy := func(object, path string) string {
		t.Helper()
		var labels map[string]string
		decode(t, []byte(get(path, object)), &labels)
		var pairs []string
		for name, value := range labels {
			pairs = append(pairs, name+"="+value)
		}
		return "--selector=" + strings.Join(pairs, ",")
	}
	const pod, names = "{.spec.template.spec", "{.items[*].metadata.name}"
	config := get(pod+".volumes[0].projected.sources[0].configMap.name}", "statefulset/benchtail")
	for _, c := range []struct{ got, want string }{
		{get(pod+".containers[0].image}", "statefulset/benchtail"), image},
		{get(`{.data.benchtail\.yml}`, "configmap/"+config), settings},
		{get(names, "services", selectedBy("servicemonitor/benchtail", "{.spec.selector.matchLabels}")), "benchtail"},
		{get("{.spec.selector}", "service/benchtail"), get("{.spec.template.metadata.labels}", "statefulset/benchtail")},
		{get("{.spec.endpoints[0].port}", "servicemonitor/benchtail"), get("{.spec.ports[0].name}", "service/benchtail")},
		{get(names, "configmaps", "--selector=grafana_dashboard=1"), strings.Join(shippedDashboards(t), " ")},
		{get("{.metadata.annotations.grafana_folder}", "configmap/benchtail-suite"), folder},
		{get(`{.data.benchtail-suite\.json}`, "configmap/benchtail-suite"), string(readFile(t, filepath.Join(generate(t, "--datasource=benchtail"), "grafana/dashboards/benchtail-suite.json")))},
		{regexp.MustCompile(`http:\S+`).FindString(get("{.items[*].data.*}", "configmaps", "--selector=grafana_datasource=1")), "http://benchtail.perf.svc:9877"},
	} {
		if c.got != c.want {
			t.Errorf("got %.300q, want %.300q", c.got, c.want)
		}
	}

	var stored, shipped any
	decode(t, []byte(get("{.spec}", "prometheusrule/benchtail")), &stored)
	if err := yaml.Unmarshal(readFile(t, "prometheus/rules.yml"), &shipped); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(shipped, stored); diff != "" {
		t.Errorf("the rules (-shipped +stored):\n%s", diff)
	}

	// The server does know the operator's schemas.
	manifest := filepath.Join(out, "daemon.yaml")
	writeFile(t, manifest, []byte(strings.Replace(string(readFile(t, manifest)), "relabelings:", "relabellings:", 1)))
	if output, err := k("apply", "--validate=strict", "-k", out); err == nil || !strings.Contains(output, "relabellings") {
		t.Errorf("a misspelt field was accepted: %s", output)
	}
}
