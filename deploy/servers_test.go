package deploy_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A notification is what Alertmanager tells a webhook.
type notification struct {
	Status string            `json:"status"`
	Labels map[string]string `json:"commonLabels"`
	Text   alertText         `json:"commonAnnotations"`
}

// startAlertmanager runs Alertmanager as it is shipped, but with a webhook as
// its receiver. It returns its host:port and a way to see what it has sent.
func startAlertmanager(t *testing.T) (addr string, sent func() []notification) {
	t.Helper()
	path := tool(t, "alertmanager")
	receiver := startReceiver[notification](t)

	config := readYAML(t, "alertmanager/alertmanager.yml")
	config.set("1s", "route", "group_wait")
	config.set("1s", "route", "group_interval")
	type webhook struct {
		URL string `yaml:"url"`
	}
	config.add("webhook_configs", []webhook{{receiver.url}}, "receivers")

	addr = freeAddr(t)
	p := startProcess(t, path, composeFlags(t, "alertmanager",
		"--config.file="+config.write(),
		"--storage.path="+t.TempDir(),
		"--web.listen-address="+addr,
		"--cluster.listen-address=",
	)...)
	p.await(t, "http://"+addr+"/-/ready", "")
	return addr, receiver.received
}

// A prometheus is a server that keeps its address and data over a restart.
type prometheus struct {
	*process
	endpoint
	addr, data string
	// config may be edited before each start.
	config           document
	flags            []string
	alertmanagerAddr string
}

// newPrometheus sets Prometheus up as it is shipped. It scrapes benchtailAddr,
// or itself if that is empty, and alerts alertmanagerAddr if there is one.
func newPrometheus(t *testing.T, benchtailAddr, alertmanagerAddr string) *prometheus {
	t.Helper()
	config := readYAML(t, "prometheus/prometheus.yml")
	config.set("1s", "global", "scrape_interval")
	config.set("1s", "global", "evaluation_interval")
	for _, file := range config.find("rule_files").Content {
		file.Value = absolute(t, filepath.Join("prometheus", file.Value))
	}
	addr := freeAddr(t)
	if benchtailAddr == "" {
		benchtailAddr = addr
	}
	config.set([]string{benchtailAddr}, "scrape_configs", "static_configs", "targets")
	if alertmanagerAddr == "" {
		config.set(nil, "alerting", "alertmanagers")
	} else {
		config.set([]string{alertmanagerAddr}, "alerting", "alertmanagers", "static_configs", "targets")
	}
	var flags []string
	if !current {
		// Prometheus 2 takes its retention only as a flag.
		flags = []string{"--storage.tsdb.retention.time=" + config.remove("retention", "storage", "tsdb").find("time").Value}
	}
	return &prometheus{
		endpoint: endpoint{"Prometheus", "http://" + addr},
		addr:     addr, data: t.TempDir(), config: config, flags: flags, alertmanagerAddr: alertmanagerAddr,
	}
}

func (p *prometheus) start(t *testing.T) {
	t.Helper()
	p.process = startProcess(t, tool(t, "prometheus"), composeFlags(t, "prometheus", append([]string{
		"--config.file=" + p.config.write(),
		"--storage.tsdb.path=" + p.data,
		"--web.listen-address=" + p.addr,
	}, p.flags...)...)...)
	// Wait for a first scrape, even a failed one. Without a current sample, Prometheus
	// would accept history as in order, which a server in real use does not.
	p.await(t, p.url+"/api/v1/query?query=up", `"up"`)
	if p.alertmanagerAddr != "" {
		// An alert that fires before this is not sent for another minute.
		p.await(t, p.url+"/api/v1/alertmanagers", p.alertmanagerAddr)
	}
}

func startPrometheus(t *testing.T, benchtailAddr, alertmanagerAddr string) *prometheus {
	t.Helper()
	p := newPrometheus(t, benchtailAddr, alertmanagerAddr)
	p.start(t)
	return p
}

// victoriaLatency is how far VictoriaMetrics keeps queries behind the present.
const victoriaLatency = 3 * time.Second

// startVictoriaMetrics starts a VictoriaMetrics that scrapes the targets of a
// Prometheus configuration.
func startVictoriaMetrics(t *testing.T, scrape document) endpoint {
	t.Helper()
	addr := freeAddr(t)
	vm := endpoint{"VictoriaMetrics", "http://" + addr}
	startProcess(t, tool(t, "victoria-metrics"),
		"-httpListenAddr="+addr,
		"-storageDataPath="+t.TempDir(),
		"-retentionPeriod=10y",
		"-dedup.minScrapeInterval=1ms",
		"-promscrape.config="+scrape.write(),
		"-promscrape.config.strictParse=false",
		"-search.latencyOffset="+victoriaLatency.String(),
	).await(t, vm.url+"/health", "")
	return vm
}

// startVMAlert runs a file of rules on a VictoriaMetrics that scrapes
// benchtailAddr, and returns that server.
func startVMAlert(t *testing.T, rules, benchtailAddr, alertmanagerAddr string) endpoint {
	t.Helper()
	vm, addr := startVictoriaMetrics(t, newPrometheus(t, benchtailAddr, "").config), freeAddr(t)
	startProcess(t, tool(t, "vmalert"),
		"-httpListenAddr="+addr,
		"-rule="+absolute(t, rules),
		"-datasource.url="+vm.url,
		"-notifier.url=http://"+alertmanagerAddr,
		"-evaluationInterval=1s",
		// Otherwise an alert would expire when a busy machine misses three evaluations.
		"-rule.resendDelay=1m",
	).await(t, "http://"+addr+"/health", "")
	return vm
}

// composeFlags returns the flags that docker-compose.yml gives a service,
// with overrides in place of those of the same name.
func composeFlags(t *testing.T, service string, overrides ...string) []string {
	t.Helper()
	var flags []string
	if err := readYAML(t, "../docker-compose.yml").find("services", service, "command").Decode(&flags); err != nil {
		t.Fatal(err)
	}
	for _, override := range overrides {
		name, _, _ := strings.Cut(override, "=")
		flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, name+"=") })
	}
	return append(flags, overrides...)
}
