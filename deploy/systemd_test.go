package deploy_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestSystemdUnitIsSoundAndHardened(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	t.Parallel()
	// systemd checks that the program is there.
	unit := filepath.Join(t.TempDir(), "benchtail.service")
	writeFile(t, unit, bytes.ReplaceAll(readFile(t, "benchtail.service"), []byte("/usr/local/bin/benchtail"), []byte(plainBuild.newDaemon(t).binary)))

	// A mistyped key is only a warning, so fail on any output that mentions the unit.
	out, err := exec.CommandContext(t.Context(), tool(t, "systemd-analyze"), "verify", unit).CombinedOutput()
	if err != nil || bytes.Contains(out, []byte(filepath.Base(unit))) {
		t.Errorf("verify: %v\n%s", err, out)
	}
	if out, err := exec.CommandContext(t.Context(), tool(t, "systemd-analyze"), "security", "--offline=true", "--threshold=15", unit).CombinedOutput(); err != nil {
		t.Errorf("its exposure is above 1.5 out of 10: %v\n%s", err, out)
	}
}
