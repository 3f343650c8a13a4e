package label_test

import (
	"testing"

	"github.com/benchtail/benchtail/parsers/internal/label"
)

func TestMachine(t *testing.T) {
	for _, host := range []string{"bench-01", "perf.example.com", "LAB-3", "runner-2", "benchmarks-amd64", "Mac-mini.local"} {
		if got := label.Machine(host); got != host {
			t.Errorf("Machine(%q) = %q", host, got)
		}
	}
	for _, host := range []string{
		"localhost", "3f9a1c07be42", "fv-az412-77", "runnervmf4ws1", "ip-10-0-3-17.ec2.internal",
		"runner-x7k2p9q-project-4211-concurrent-0", "bench-7d9c5b6f48-x2k9w", "Mac-1712345678901.local",
	} {
		if got := label.Machine(host); got != "" {
			t.Errorf("Machine(%q) = %q, want none", host, got)
		}
	}
}
