package deploy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/grafana/grafana-foundation-sdk/go/alerting"
)

const grafanaToken = "glsa_secret"

type grafanaFolder struct{ UID, Title string }

// grafanaContent is what a Grafana holds.
type grafanaContent struct {
	Folders []grafanaFolder
	// Dashboards maps their UIDs to those of their folders.
	Dashboards map[string]string
	// Rules are the UIDs of each "folder/group".
	Rules map[string][]string
}

// A mockGrafana is served below /grafana, has the data source "mimir", and
// fails the test on any route that it lacks, such as the notification policy's.
type mockGrafana struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	content grafanaContent
	// instead overrides the handler for requests whose "METHOD path" begins with a
	// key.
	instead map[string]http.HandlerFunc
}

func startMockGrafana(t *testing.T, instead map[string]http.HandlerFunc, folders ...grafanaFolder) *mockGrafana {
	t.Helper()
	g := &mockGrafana{t: t, instead: instead, content: grafanaContent{folders, map[string]string{}, map[string][]string{}}}
	server := httptest.NewServer(http.StripPrefix("/grafana", g))
	t.Cleanup(server.Close)
	g.url = server.URL + "/grafana"
	return g
}

func (g *mockGrafana) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for prefix, handler := range g.instead {
		if strings.HasPrefix(r.Method+" "+r.URL.Path, prefix) {
			handler(w, r)
			return
		}
	}
	if r.Header.Get("Authorization") != "Bearer "+grafanaToken {
		refuse(http.StatusUnauthorized, "Invalid API key")(w, r)
		return
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/datasources/uid/mimir", datasourceOfType("prometheus"))
	mux.HandleFunc("GET /api/folders", g.listFolders)
	mux.HandleFunc("GET /api/folders/{uid}", g.showFolder)
	mux.HandleFunc("POST /api/folders", g.createFolder)
	mux.HandleFunc("POST /api/dashboards/db", g.saveDashboard)
	mux.HandleFunc("PUT /api/v1/provisioning/folder/{folder}/rule-groups/{group}", g.replaceRules)
	if _, pattern := mux.Handler(r); pattern == "" {
		g.t.Errorf("unexpected %s %s", r.Method, r.URL)
	}
	mux.ServeHTTP(w, r)
}

func datasourceOfType(plugin string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"type":%q}`, plugin) }
}

func refuse(status int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"message":%q}`, message)
	}
}

func (g *mockGrafana) read(r *http.Request, body any) {
	if err := json.NewDecoder(r.Body).Decode(body); err != nil || r.Header.Get("Content-Type") != "application/json" {
		g.t.Errorf("%s: not JSON: %v", r.URL, err)
	}
}

func (g *mockGrafana) listFolders(w http.ResponseWriter, r *http.Request) {
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	page, _ := strconv.Atoi(r.FormValue("page"))
	all := g.content.Folders
	_ = json.NewEncoder(w).Encode(all[min((page-1)*limit, len(all)):min(page*limit, len(all))])
}

// showFolder answers as Grafana does an editor, who may not learn that a folder is missing.
func (g *mockGrafana) showFolder(w http.ResponseWriter, r *http.Request) {
	for _, f := range g.content.Folders {
		if f.UID == r.PathValue("uid") {
			_ = json.NewEncoder(w).Encode(f)
			return
		}
	}
	refuse(http.StatusForbidden, "Access denied")(w, r)
}

func (g *mockGrafana) createFolder(w http.ResponseWriter, r *http.Request) {
	f := grafanaFolder{UID: "new"}
	g.read(r, &f)
	g.content.Folders = append(g.content.Folders, f)
	_ = json.NewEncoder(w).Encode(f)
}

func (g *mockGrafana) saveDashboard(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Dashboard struct{ UID string }
		FolderUID string
		Overwrite bool
	}
	g.read(r, &body)
	if _, exists := g.content.Dashboards[body.Dashboard.UID]; exists && !body.Overwrite {
		refuse(http.StatusPreconditionFailed, "The dashboard has been changed by someone else")(w, r)
		return
	}
	g.content.Dashboards[body.Dashboard.UID] = body.FolderUID
	fmt.Fprint(w, "{}")
}

// replaceRules decodes the group with the SDK's types for Grafana's API, as an
// independent check of the request.
func (g *mockGrafana) replaceRules(w http.ResponseWriter, r *http.Request) {
	var group alerting.RuleGroup
	g.read(r, &group)
	if group.Interval == nil || *group.Interval != 60 {
		g.t.Error("the group's interval is not 60 seconds")
	}
	var uids []string
	for _, rule := range group.Rules {
		if err := rule.Validate(); err != nil {
			g.t.Errorf("%s: %v", rule.Title, err)
		}
		if rule.FolderUID != r.PathValue("folder") || *rule.Data[0].DatasourceUid != "mimir" {
			g.t.Errorf("%s is in folder %q and asks %q", rule.Title, rule.FolderUID, *rule.Data[0].DatasourceUid)
		}
		uids = append(uids, *rule.Uid)
	}
	g.content.Rules[r.PathValue("folder")+"/"+r.PathValue("group")] = uids
	fmt.Fprint(w, "{}")
}

func (g *mockGrafana) provision(t *testing.T, flags ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), newDaemon(t).binary, append([]string{"provision", "--grafana-url", g.url}, flags...)...)
	cmd.Env = append(os.Environ(), "GRAFANA_TOKEN="+grafanaToken)
	out, err := cmd.CombinedOutput()
	if strings.Contains(string(out), grafanaToken) {
		t.Errorf("the token was printed:\n%s", out)
	}
	return string(out), err
}

// expect provisions, and checks a line of the output and all that Grafana then holds.
func (g *mockGrafana) expect(t *testing.T, want grafanaContent, line string, flags ...string) {
	t.Helper()
	if out, err := g.provision(t, flags...); err != nil || !strings.Contains(out, line) {
		t.Fatalf("provision %v: %v, want %q in:\n%s", flags, err, line, out)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if diff := cmp.Diff(want, g.content, nearly); diff != "" {
		t.Errorf("after provision %v (-want +got):\n%s", flags, diff)
	}
}

func shippedDashboardsIn(t *testing.T, folderUID string) map[string]string {
	t.Helper()
	uids := map[string]string{}
	for _, uid := range shippedDashboards(t) {
		uids[uid] = folderUID
	}
	return uids
}

func TestProvision(t *testing.T) {
	t.Parallel()
	var rules []struct{ UID string }
	if err := readYAML(t, "grafana/provisioning/alerting/benchtail.yml").find("groups", "rules").Decode(&rules); err != nil {
		t.Fatal(err)
	}
	want := grafanaContent{[]grafanaFolder{{"new", "Benchmarks"}}, shippedDashboardsIn(t, "new"), map[string][]string{}}
	for _, r := range rules {
		want.Rules["new/benchtail"] = append(want.Rules["new/benchtail"], r.UID)
	}

	g := startMockGrafana(t, nil)
	g.expect(t, grafanaContent{}, `would create folder "Benchmarks"`, "--datasource=mimir", "--dry-run")
	g.expect(t, want, `create folder "Benchmarks": done`, "--datasource=mimir")
	g.expect(t, want, "as group benchtail: done", "--datasource=mimir")
}

func TestProvisionFindsItsFolderAmongMany(t *testing.T) {
	t.Parallel()
	folders := append(slices.Repeat([]grafanaFolder{{"other", "Other"}}, 1200), grafanaFolder{"ours", "Speed"})
	g := startMockGrafana(t, map[string]http.HandlerFunc{"GET /api/datasources": refuse(http.StatusForbidden, "")}, folders...)
	want := grafanaContent{Folders: folders, Dashboards: shippedDashboardsIn(t, "ours")}
	g.expect(t, want, "mimir is not checked", "--folder=Speed ", "--datasource=mimir", "--no-rules")
}

func TestProvisionTakesAFolderByItsUID(t *testing.T) {
	t.Parallel()
	folders := []grafanaFolder{{"namesake", "Benchmarks"}, {"nested", "Speed"}}
	g := startMockGrafana(t, nil, folders...)
	g.expect(t, grafanaContent{Folders: folders, Dashboards: shippedDashboardsIn(t, "nested")}, "done", "--folder-uid=nested", "--no-rules")
	want := grafanaContent{Folders: append(folders, grafanaFolder{"perf", "Perf"}), Dashboards: shippedDashboardsIn(t, "perf")}
	g.expect(t, want, `create folder "Perf": done`, "--folder-uid=perf", "--folder=Perf", "--no-rules")

	hidden := startMockGrafana(t, map[string]http.HandlerFunc{"POST /api/folders": refuse(http.StatusConflict, "a folder with the same uid already exists")})
	for uid, text := range map[string]string{"theirs": "the right to edit it", "../x": "up to 40 letters"} {
		if out, err := hidden.provision(t, "--folder-uid="+uid, "--no-rules"); err == nil || !strings.Contains(out, text) {
			t.Errorf("got %v, want a failure with %q in:\n%s", err, text, out)
		}
	}
}

func TestProvisionExplainsFailures(t *testing.T) {
	t.Parallel()
	loginPage := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") }
	for _, c := range []struct {
		route  string
		answer http.HandlerFunc
		want   string
	}{
		{"GET", refuse(http.StatusUnauthorized, "bad key "+grafanaToken), "bad key <token>; the token is wrong"},
		{"GET", loginPage, "not that of Grafana's API"},
		{"GET /api/datasources", refuse(http.StatusNotFound, "Data source not found"), "give its UID"},
		{"GET /api/datasources", datasourceOfType("loki"), `its type is "loki"`},
		{"GET", http.NotFound, "check the address, and its path\n"},
		{"POST /api/folders", refuse(http.StatusForbidden, "Access denied"), "needs the Editor role"},
		{"POST /api/dashboards", http.RedirectHandler("/grafana/api/folders", http.StatusFound).ServeHTTP, "redirects to"},
		{"POST /api/dashboards", refuse(http.StatusBadRequest, "Cannot save provisioned dashboard"), "400 Bad Request: Cannot save"},
		{"PUT", refuse(http.StatusInternalServerError, ""), "Grafana 11.5.2 or later"},
		{"PUT", refuse(http.StatusConflict, "cannot change provenance"), "loaded from files"},
	} {
		out, err := startMockGrafana(t, map[string]http.HandlerFunc{c.route: c.answer}).provision(t, "--datasource=mimir")
		if err == nil || !strings.Contains(out, c.want) {
			t.Errorf("%s: got %v, want a failure with %q in:\n%s", c.route, err, c.want, out)
		}
	}
}
