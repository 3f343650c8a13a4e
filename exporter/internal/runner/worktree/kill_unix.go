//go:build unix

package worktree

import (
	"os/exec"
	"syscall"
)

// killWithChildren has a cancelled command take along what it has started, which would disturb the next run.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
