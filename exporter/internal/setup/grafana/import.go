package grafana

import (
	"encoding/json"
	"fmt"

	"github.com/benchtail/benchtail/dashboards"
)

// ImportDatasource is the data source of dashboards that are given to [ForImport].
// The import page replaces it with the one that its user picks.
const ImportDatasource = "${" + inputName + "}"

const inputName = "DS_PROMETHEUS"

// inputs is the question that the import page asks.
const inputs = `[{
	"name": "` + inputName + `", "label": "Benchmarks",
	"description": "benchtail itself, or a store that it sends results to",
	"type": "datasource", "pluginId": "prometheus", "pluginName": "Prometheus"
}]`

// ForImport returns the dashboards among files, as Grafana's import page takes them.
func ForImport(files []dashboards.File) (imports []dashboards.File, err error) {
	boards, _, err := readFiles(files)
	if err != nil {
		return nil, err
	}
	for _, b := range boards {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(b.model, &fields); err != nil {
			return nil, fmt.Errorf("read dashboard %s: %w", b.uid, err)
		}
		fields["__inputs"] = json.RawMessage(inputs)
		data, err := json.MarshalIndent(fields, "", "  ")
		if err != nil {
			return nil, err
		}
		imports = append(imports, dashboards.File{Path: b.uid + ".json", Data: append(data, '\n')})
	}
	return imports, nil
}
