// Package grafana uploads the generated dashboards and alert rules through
// Grafana's HTTP API.
//
// An upload can safely be repeated: it replaces what an earlier one stored. It
// never changes data sources, contact points or notification policies, and its
// errors never contain the token.
package grafana

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/dashboards"
)

// An Upload holds the settings for uploading the generated files into one folder
// of a Grafana.
type Upload struct {
	Server *url.URL
	// Token is the token of a service account.
	Token string
	// Folder is the title of a top-level folder, which is created if need be.
	Folder string
	// FolderUID, if set, chooses the folder in place of its title, at any depth.
	FolderUID string
	// DatasourceUID, if set, is looked up before anything is changed.
	DatasourceUID string
	NoRules       bool
	// DryRun skips the requests that would change anything.
	DryRun bool
	// Progress gets a line for each change.
	Progress io.Writer
}

// Run uploads the dashboards and Grafana-managed rules among files. It stops at
// the first error.
func (u Upload) Run(ctx context.Context, files []dashboards.File) error {
	boards, groups, err := readFiles(files)
	if err != nil {
		return err
	}
	if err := u.checkDatasource(ctx); err != nil {
		return fmt.Errorf("look up data source %q: %w", u.DatasourceUID, err)
	}
	folderUID, err := u.ensureFolder(ctx)
	if err != nil {
		return err
	}
	for _, b := range boards {
		body := dashboardUpload{Dashboard: b.model, FolderUID: folderUID, Overwrite: true, Message: "benchtail provision"}
		if err := u.change(ctx, "upload dashboard "+b.uid, request{method: http.MethodPost, path: "api/dashboards/db", body: body}); err != nil {
			return err
		}
	}
	if u.NoRules {
		return nil
	}
	for _, g := range groups {
		what := fmt.Sprintf("upload %d alert rules as group %s", len(g.Rules), g.Title)
		path := "api/v1/provisioning/folder/" + url.PathEscape(folderUID) + "/rule-groups/" + url.PathEscape(g.Title)
		if err := u.change(ctx, what, request{method: http.MethodPut, path: path, body: g.in(folderUID)}); err != nil {
			// Grafana may report either of these causes as a 500 with no explanation.
			if hasStatus(err, http.StatusInternalServerError) || hasStatus(err, http.StatusConflict) {
				return fmt.Errorf("%w; the rules need Grafana 11.5.2 or later, and cannot replace those that it has loaded from files", err)
			}
			return err
		}
	}
	return nil
}

type dashboardUpload struct {
	Dashboard json.RawMessage `json:"dashboard"`
	FolderUID string          `json:"folderUid"`
	Overwrite bool            `json:"overwrite"`
	Message   string          `json:"message"`
}

// change makes a request that writes, unless this is a dry run.
func (u Upload) change(ctx context.Context, what string, r request) error {
	if u.DryRun {
		fmt.Fprintln(u.Progress, "would", what)
		return nil
	}
	if err := u.call(ctx, r); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	fmt.Fprintln(u.Progress, what+": done")
	return nil
}

func (u Upload) checkDatasource(ctx context.Context) error {
	if u.DatasourceUID == "" {
		return nil
	}
	var found struct{ Type string }
	err := u.call(ctx, request{method: http.MethodGet, path: "api/datasources/uid/" + url.PathEscape(u.DatasourceUID), reply: &found})
	switch {
	case hasStatus(err, http.StatusForbidden):
		// An account may query a data source without the right to see its settings.
		fmt.Fprintf(u.Progress, "data source %s is not checked: the service account may not read it\n", u.DatasourceUID)
		return nil
	case isNotFound(err):
		return fmt.Errorf("%w; give its UID, which ends the address of its settings page, not its name", err)
	case err == nil && found.Type != "prometheus":
		// The dashboards' data source picker would ignore it, and silently use another.
		return fmt.Errorf("its type is %q; the dashboards need one of type Prometheus, which also serves benchtail, Mimir and VictoriaMetrics", found.Type)
	}
	return err
}

type folder struct {
	UID   string `json:"uid,omitempty"`
	Title string `json:"title"`
}

// ensureFolder returns the folder's UID, which a dry run may leave empty.
func (u Upload) ensureFolder(ctx context.Context) (string, error) {
	find := u.findFolder
	if u.FolderUID != "" {
		find = u.findFolderByUID
	}
	uid, err := find(ctx)
	if err != nil {
		return "", fmt.Errorf("look for the folder: %w", err)
	}
	if uid != "" {
		return uid, nil
	}
	var created folder
	create := request{method: http.MethodPost, path: "api/folders", body: folder{UID: u.FolderUID, Title: u.Folder}, reply: &created}
	if err := u.change(ctx, fmt.Sprintf("create folder %q", u.Folder), create); err != nil {
		if u.FolderUID != "" && (hasStatus(err, http.StatusConflict) || hasStatus(err, http.StatusPreconditionFailed)) {
			err = fmt.Errorf("%w; if the folder %s exists, give the service account the right to edit it", err, u.FolderUID)
		}
		return "", err
	}
	if created.UID == "" && !u.DryRun {
		return "", errors.New("the new folder has no UID")
	}
	return created.UID, nil
}

// findFolderByUID returns FolderUID, or "" if the folder is missing or hidden, which
// Grafana does not tell apart for an editor.
func (u Upload) findFolderByUID(ctx context.Context) (string, error) {
	var found folder
	err := u.call(ctx, request{method: http.MethodGet, path: "api/folders/" + url.PathEscape(u.FolderUID), reply: &found})
	if isNotFound(err) || hasStatus(err, http.StatusForbidden) {
		return "", nil
	}
	return found.UID, err
}

// findFolder returns the UID of the folder with the wanted title, or "". It
// searches by title, as provisioning from files does.
func (u Upload) findFolder(ctx context.Context) (string, error) {
	const pageSize = 1000
	for page := 1; ; page++ {
		var folders []folder
		query := url.Values{"limit": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(page)}}
		if err := u.call(ctx, request{method: http.MethodGet, path: "api/folders", query: query, reply: &folders}); err != nil {
			return "", err
		}
		for _, f := range folders {
			if f.Title == strings.TrimSpace(u.Folder) { // Grafana trims titles when it stores them.
				return f.UID, nil
			}
		}
		if len(folders) < pageSize {
			return "", nil
		}
	}
}
