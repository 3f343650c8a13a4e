//go:build !unix

package worktree

import "os/exec"

// killWithChildren leaves it at the default, which ends only the command itself.
func killWithChildren(*exec.Cmd) {}
