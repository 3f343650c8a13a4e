package dashboards_test

import (
	"fmt"
	"log"

	"github.com/benchtail/benchtail/dashboards"
)

// This generates the files for an installation whose dashboards query the data
// source "mimir" and link each commit to its page.
func Example() {
	files, err := dashboards.Files(dashboards.Options{
		DatasourceUID: "mimir",
		CommitURL:     "https://example.com/org/repo/commit/{commit}",
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range files {
		fmt.Println(f.Path) // The content is in f.Data.
	}
	// Output:
	// grafana/dashboards/benchtail-overview.json
	// grafana/dashboards/benchtail-suite.json
	// grafana/dashboards/benchtail-workload.json
	// grafana/dashboards/benchtail-compare.json
	// grafana/dashboards/benchtail-variants.json
	// grafana/dashboards/benchtail-pipeline.json
	// prometheus/rules.yml
	// grafana/provisioning/alerting/benchtail.yml
	// grafana/provisioning/dashboards/benchtail.yaml
}
