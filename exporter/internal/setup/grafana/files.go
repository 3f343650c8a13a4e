package grafana

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/dashboards"
)

type board struct {
	uid   string
	model json.RawMessage
}

// A ruleGroup is a group of alert rules as Grafana's HTTP API takes it. Rules and
// queries have nearly the same keys in a provisioning file, so the same types read
// the generated YAML.
type (
	ruleGroup struct {
		Title           string `json:"title"`
		FolderUID       string `json:"folderUid"`
		IntervalSeconds int    `json:"interval"`
		Rules           []rule `json:"rules"`
	}
	rule struct {
		UID          string            `json:"uid"          yaml:"uid"`
		Title        string            `json:"title"        yaml:"title"`
		FolderUID    string            `json:"folderUID"    yaml:"-"`
		RuleGroup    string            `json:"ruleGroup"    yaml:"-"`
		Condition    string            `json:"condition"    yaml:"condition"`
		For          string            `json:"for"          yaml:"for"`
		NoDataState  string            `json:"noDataState"  yaml:"noDataState"`
		ExecErrState string            `json:"execErrState" yaml:"execErrState"`
		Labels       map[string]string `json:"labels"       yaml:"labels"`
		Annotations  map[string]string `json:"annotations"  yaml:"annotations"`
		Data         []query           `json:"data"         yaml:"data"`
	}
	query struct {
		RefID         string         `json:"refId"             yaml:"refId"`
		DatasourceUID string         `json:"datasourceUid"     yaml:"datasourceUid"`
		TimeRange     map[string]int `json:"relativeTimeRange" yaml:"relativeTimeRange"`
		// Model is specific to the data source, and is passed through unchanged.
		Model map[string]any `json:"model" yaml:"model"`
	}
)

// in returns a copy of the group, with it and its rules assigned to a folder.
func (g ruleGroup) in(folderUID string) ruleGroup {
	placed := ruleGroup{Title: g.Title, FolderUID: folderUID, IntervalSeconds: g.IntervalSeconds}
	for _, r := range g.Rules {
		r.FolderUID, r.RuleGroup = folderUID, g.Title
		placed.Rules = append(placed.Rules, r)
	}
	return placed
}

// readFiles extracts the dashboards and the Grafana-managed rules from the
// generated files.
func readFiles(files []dashboards.File) (boards []board, groups []ruleGroup, err error) {
	for _, f := range files {
		switch dir, name := path.Split(f.Path); dir {
		case "grafana/dashboards/":
			boards = append(boards, board{uid: strings.TrimSuffix(name, ".json"), model: f.Data})
		case "grafana/provisioning/alerting/":
			more, err := readRules(f.Data)
			if err != nil {
				return nil, nil, fmt.Errorf("read %s: %w", f.Path, err)
			}
			groups = append(groups, more...)
		}
	}
	return boards, groups, nil
}

func readRules(data []byte) ([]ruleGroup, error) {
	var file struct {
		APIVersion int `yaml:"apiVersion"`
		Groups     []struct {
			Name, Folder string
			Interval     time.Duration
			Rules        []rule
		}
	}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	dec.KnownFields(true) // Fail, rather than drop a key that is added to the generator.
	if err := dec.Decode(&file); err != nil {
		return nil, err
	}
	var groups []ruleGroup
	for _, g := range file.Groups {
		groups = append(groups, ruleGroup{Title: g.Name, IntervalSeconds: int(g.Interval.Seconds()), Rules: g.Rules})
	}
	return groups, nil
}
