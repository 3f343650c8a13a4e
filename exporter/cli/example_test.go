package cli_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/benchtail/benchtail/exporter/cli"
)

// This runs "benchtail detect" on a series that changes level at index 4.
func Example() {
	stdin := strings.NewReader(`{"name": "allocations", "values": [5, 5, 5, 5, 6, 6, 6]}`)
	status := cli.Run(context.Background(), []string{"detect"}, stdin, os.Stdout, os.Stderr)
	fmt.Println("exit status", status)
	// Output:
	// {"name":"allocations","steps":[4]}
	// exit status 0
}
