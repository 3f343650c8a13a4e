package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/runner/worktree"
)

// commandFlags are those of the commands that run a user's benchmarks on past commits.
type commandFlags struct {
	Results []string      `sep:"none" placeholder:"PATTERN" help:"The files or folders that the command writes its results to (default: what it prints). May be repeated."`
	Timeout time.Duration `default:"30m" placeholder:"TIME" help:"The time limit of one run (default: ${default})."`
	Config  string        `placeholder:"FILE" help:"The daemon's YAML file, if results need its formats, rules or limits."`
	Command []string      `arg:"" name:"command" help:"The command that runs the benchmarks, after --."`
}

func (f *commandFlags) command(env []string) worktree.Command {
	return worktree.Command{Args: f.Command, Env: env, Results: f.Results, Timeout: f.Timeout}
}

// untilHangup returns a context that also ends when the terminal closes, so that the benchmark is
// stopped and the worktree removed. Under nohup the signal stays ignored.
func untilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// showOutput prints what a failed command last said, if err is such a failure.
func showOutput(w io.Writer, err error) {
	if failure, ok := errors.AsType[*worktree.Failure](err); ok {
		for line := range strings.Lines(failure.Output) {
			fmt.Fprintln(w, "    "+strings.TrimSpace(display.Printable(line)))
		}
	}
}

// unreadable returns the failure of a run whose results could not be read, given what reading them printed.
func unreadable(messages string) error {
	return &worktree.Failure{Cause: "its output holds no results, or some that cannot be read", Output: messages}
}
