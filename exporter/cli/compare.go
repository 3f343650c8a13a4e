package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
)

// maxPollPause is the longest pause between two requests while --wait waits for a
// run.
const maxPollPause = 5 * time.Second

type compareCmd struct {
	Base              string   `arg:"" help:"What to compare against."`
	Heads             []string `arg:"" name:"head" sep:"none" help:"What to judge."`
	Suite             string   `placeholder:"NAME" help:"Look only at this suite of the daemon."`
	Output            string   `short:"o" enum:"table,markdown,json" default:"table" help:"One of ${enum}."`
	All               bool     `help:"List every row in the table."`
	FailOnRegression  bool     `help:"Exit with 3 if a head is slower than the base, and with 1 if that cannot be determined."`
	GitBisect         bool     `xor:"inconclusive" help:"Like --fail-on-regression, but exit with 125 in place of 1, so that git bisect run skips the commit."`
	AllowInconclusive bool     `xor:"inconclusive" help:"With --fail-on-regression, pass with a warning where the results cannot be judged. Missing results still fail."`
	Accept            []string `sep:"none" placeholder:"WORKLOAD" help:"Accept this workload's regressions as intended, so that they do not fail. May be repeated."`
	AcrossMachines    bool     `help:"Judge files although they name different machines."`
	Subset            bool     `help:"Let a head pass that lacks half or more of the base's results."`
	Wait              waitFlag `help:"Wait until the daemon has every side and all its shards: for 10m, or as in --wait=1h."`
	Format            string   `placeholder:"NAME" help:"The format of files, one of ${formats}, or one from --config (default: detected from the content)."`
	Config            string   `placeholder:"FILE" help:"A YAML file whose formats, labels, rules and detection policies apply to files."`
	clientFlags
}

func (*compareCmd) Help() string {
	return "A side is a file, folder or archive, or - for standard input. Anything else is looked up in the daemon: " +
		"a run (r12), commit, branch, tag or pull request (pr/7), toolchain=NAME or machine=NAME, or several joined by commas. " +
		"A pull request is compared with its merge base.\n\nExamples:\n\n" +
		"\tbenchtail compare old.txt new.txt\n" +
		"\tbenchtail compare main pr/7 --wait --fail-on-regression -o markdown\n" +
		"\tbenchtail compare toolchain=gcc-14 toolchain=gcc-15 toolchain=clang-20"
}

func (cmd *compareCmd) Validate() error {
	if cmd.Base == "" || slices.Contains(cmd.Heads, "") {
		return errors.New("a side is empty")
	}
	return checkFormat(cmd.Format, cmd.Config)
}

// errRegression is returned when a regression is found. It has its own exit
// status.
var errRegression = errors.New("regression")

// A skipError is a failure to judge, for "git bisect run".
type skipError struct{ error }

func (e skipError) Unwrap() error { return e.error }

func (cmd *compareCmd) Run(ctx context.Context, c console) error {
	cmd.FailOnRegression = cmd.FailOnRegression || cmd.GitBisect
	err := cmd.judge(ctx, c)
	if err != nil && cmd.GitBisect {
		return skipError{err}
	}
	return err
}

func (cmd *compareCmd) judge(ctx context.Context, c console) error {
	sides, err := cmd.prepare(ctx, c)
	if err != nil {
		return err
	}
	report, err := cmd.await(ctx, c, sides)
	if err != nil {
		return err
	}
	for _, name := range cmd.Accept {
		report.Accept(name)
	}
	inconclusive := report.Inconclusive(cmd.Subset)
	if cmd.AllowInconclusive && errors.Is(inconclusive, compare.ErrCannotJudge) {
		report.Warnings = append(report.Warnings, inconclusive.Error())
		fmt.Fprintln(c.err, "Warning:", display.Printable(inconclusive.Error()))
		inconclusive = nil
	}
	switch cmd.Output {
	case "json":
		err = printLines(c.out, report)
	case "markdown":
		_, err = io.WriteString(c.out, report.Markdown())
	default:
		_, err = io.WriteString(c.out, report.Text(cmd.All))
	}
	switch n := report.Regressions(); {
	case err != nil:
		return err
	case cmd.FailOnRegression && n > 0:
		return fmt.Errorf("%w in %s", errRegression, display.Count(n, "result"))
	case cmd.FailOnRegression:
		return inconclusive
	case cmd.Wait > 0:
		return report.Incomplete()
	}
	return nil
}

// await repeats the comparison until all sides are complete or the time given by
// --wait is up. It returns the last outcome.
func (cmd *compareCmd) await(ctx context.Context, c console, sides comparer) (*compare.Report, error) {
	deadline, lastReason := time.Now().Add(time.Duration(cmd.Wait)), ""
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, maxPollPause) {
		report, err := sides.compare(ctx)
		incomplete := err
		if err == nil {
			incomplete = report.Incomplete()
		}
		statusErr, isStatus := errors.AsType[*api.StatusError](err)
		final := isStatus && statusErr.Status != http.StatusNotFound && !statusErr.Temporary()
		if incomplete == nil || final || !sides.asksDaemon || !time.Now().Before(deadline) {
			return report, err
		}
		if incomplete.Error() != lastReason {
			lastReason = incomplete.Error()
			fmt.Fprintln(c.err, "Waiting:", display.Printable(lastReason))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// A waitFlag is the --wait flag, which may be given with or without a duration.
type waitFlag time.Duration

func (*waitFlag) IsBool() bool { return true }

func (w *waitFlag) Decode(ctx *kong.DecodeContext) error {
	wait := 10 * time.Minute
	next := ctx.Scan.Peek()
	// A duration cannot be the name of a side, so accept "--wait 1h" as well as
	// "--wait=1h".
	if given, err := time.ParseDuration(next.String()); err == nil {
		wait = given
		ctx.Scan.Pop()
	} else if next.Type == kong.FlagValueToken {
		return err
	}
	*w = waitFlag(wait)
	return nil
}
