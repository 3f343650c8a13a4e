// Package cli implements the benchtail command line.
//
// [Run] is the whole program, as a function of its arguments and standard streams,
// so that tests and other programs can call it. It returns an exit status and
// never ends the process itself. Each command, or group of related ones, has a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/benchtail/benchtail/parsers"
)

const (
	exitDone       = 0
	exitFailed     = 1
	exitUsage      = 2
	exitRegression = 3
	// exitSkip has "git bisect run" try another commit.
	exitSkip = 125
)

type commands struct {
	Serve       serveCmd       `cmd:"" help:"Run the daemon: watch a drop folder, answer PromQL, find steps, and feed a TSDB."`
	Demo        demoCmd        `cmd:"" help:"Run the daemon on a generated history."`
	Parse       parseCmd       `cmd:"" help:"Show what result files hold and where their labels come from. Nothing is stored."`
	Formats     formatsCmd     `cmd:"" help:"Print the description of a built-in format, as a start for one of your own."`
	Push        pushCmd        `cmd:"" help:"Upload result files to the daemon, with labels from git and CI."`
	Backfill    backfillCmd    `cmd:"" help:"Run the benchmarks on past commits or tags, and push their results."`
	Query       queryCmd       `cmd:"" help:"Ask the daemon a question in PromQL."`
	Compare     compareCmd     `cmd:"" help:"Say what is slower or faster in a head than in a base: files, commits, branches or pull requests."`
	Steps       stepsCmd       `cmd:"" help:"List the steps that the daemon has found."`
	Ack         ackCmd         `cmd:"" help:"Accept steps: their new level becomes the baseline, and their alert ends."`
	Dismiss     dismissCmd     `cmd:"" help:"Mark steps as noise, which ends their alert."`
	Reopen      reopenCmd      `cmd:"" help:"Undo an ack or a dismiss. The alert fires again."`
	Bisect      bisectCmd      `cmd:"" help:"Find the commit that made a step, by running the benchmarks here."`
	Why         whyCmd         `cmd:"" help:"Say why a step or a workload has not alerted, and what it waits for."`
	Sensitivity sensitivityCmd `cmd:"" help:"Rank tracks by the smallest regression that would alert, and say what would help."`
	Mute        muteCmd        `cmd:"" help:"Keep a flaky workload from alerting, for a time or until it is unmuted."`
	Mutes       mutesCmd       `cmd:"" help:"List the mutes."`
	Unmute      unmuteCmd      `cmd:"" help:"End a mute."`
	Runs        runsCmd        `cmd:"" help:"List the daemon's runs, and the files that it rejected."`
	Retract     retractCmd     `cmd:"" help:"Take back a run, a commit, or some of their workloads or measures."`
	Restore     restoreCmd     `cmd:"" help:"Undo a retraction."`
	Reparse     reparseCmd     `cmd:"" help:"Parse and label the stored files again, with today's parsers and configuration."`
	Backup      backupCmd      `cmd:"" help:"Copy the ledger of a running daemon to a file."`
	Repair      repairCmd      `cmd:"" help:"Mend a damaged ledger, while the daemon is stopped."`
	Sinks       sinksCmd       `cmd:"" help:"Say how far each TSDB is from the ledger."`
	Resync      resyncCmd      `cmd:"" help:"Fill a TSDB from the ledger, or compare the two."`
	Doctor      doctorCmd      `cmd:"" help:"Check the daemon's folders, ledger and sinks, and name the settings to change."`
	TestNotify  testNotifyCmd  `cmd:"" help:"Have the daemon send a test message to the destinations of alerts."`
	CheckConfig checkConfigCmd `cmd:"" help:"Check a configuration file, without starting a daemon."`
	Detect      detectCmd      `cmd:"" help:"Run the step detector alone, on series given as lines of JSON."`
	Generate    generateCmd    `cmd:"" help:"Write the Grafana dashboards and the alert rules."`
	Provision   provisionCmd   `cmd:"" help:"Upload the dashboards and the alert rules to a Grafana."`

	Version kong.VersionFlag `help:"Print the version."`
}

// console holds a command's standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// errReported makes a command fail without a further message, because it has
// already printed the reasons.
var errReported = errors.New("failed")

// Run runs the command given by args, which exclude the program's name. Cancelling
// ctx stops it. The exit status is 0 for success, 1 for failure, 2 for wrong
// usage, 3 if "compare --fail-on-regression" finds a regression, and 125 if
// "compare --git-bisect" cannot judge.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	exited := false // set by --help and --version
	parser := kong.Must(new(commands),
		kong.Name("benchtail"),
		kong.Description("benchtail turns benchmark result files into series, panels and alerts."),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { exited = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": "benchtail " + version(), "listen": defaultListen, "formats": strings.Join(parsers.Formats(), ", ")},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(console{stdin, stdout, stderr}),
	)
	command, err := parser.Parse(args)
	if err == nil {
		err = refuseRepeatedURL(command)
	}
	switch {
	case exited:
		return exitDone
	case err != nil:
		fmt.Fprintf(stderr, "benchtail: %v\nRun \"benchtail --help\" for usage.\n", err)
		return exitUsage
	}
	if err := command.Run(); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintf(stderr, "benchtail: %v\n", err)
		}
		if errors.Is(err, errRegression) {
			return exitRegression
		} else if errors.As(err, new(skipError)) {
			return exitSkip
		}
		return exitFailed
	}
	return exitDone
}

// refuseRepeatedURL fails if a flag that takes one URL is given twice. The last would silently win.
func refuseRepeatedURL(command *kong.Context) error {
	seen := map[*kong.Flag]bool{}
	for _, p := range command.Path {
		if f := p.Flag; f != nil && f.PlaceHolder == "URL" && !f.IsSlice() {
			if seen[f] {
				return fmt.Errorf("--%s takes one URL, and is given twice (for several sinks of one kind, use sinks in --config)", f.Name)
			}
			seen[f] = true
		}
	}
	return nil
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
