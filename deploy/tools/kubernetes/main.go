// Command kubernetes prints the Prometheus Operator's resource definitions, against
// which the tests check the generated ServiceMonitor and PrometheusRule.
package main

import (
	"log"
	"os"

	crd "github.com/prometheus-operator/prometheus-operator/example"
)

func main() {
	if err := crd.PrintAll(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
