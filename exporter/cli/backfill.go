package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/runner/bisect"
	"github.com/benchtail/benchtail/exporter/internal/runner/ci"
	"github.com/benchtail/benchtail/exporter/internal/runner/worktree"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/parsers/result"
)

type backfillCmd struct {
	Suite     string `required:"" placeholder:"NAME" help:"The project's set of benchmarks."`
	Last      int    `default:"30" placeholder:"N" help:"How many commits or tags to go back (default: ${default})."`
	Every     int    `default:"1" placeholder:"K" help:"Run only every Kth of them, counting back from the newest."`
	Tags      string `xor:"what" placeholder:"PATTERN" help:"Run the tags that match, such as 'v*', as a history of releases."`
	Branch    string `xor:"what" placeholder:"NAME" help:"The branch to run, along its first parents (default: the current one)."`
	Toolchain string `placeholder:"NAME" help:"The compiler or runtime, as for push."`
	Machine   string `placeholder:"NAME" help:"A stable name of the hardware, as for push."`
	commandFlags
	clientFlags
}

func (*backfillCmd) Help() string {
	return "The command runs in a temporary worktree. Commits that have results are skipped, so it can be stopped and run again.\n\nExample:\n\n" +
		"\tbenchtail backfill --suite myproject --last 100 --every 5 -- go test -run '^$' -bench . -count 3 ./..."
}

func (cmd *backfillCmd) Validate() error {
	if cmd.Last < 1 || cmd.Every < 1 {
		return errors.New("--last and --every must be at least 1")
	}
	return nil
}

func (cmd *backfillCmd) Run(ctx context.Context, c console) (err error) {
	ctx, stop := untilHangup(ctx)
	defer stop()
	client, err := cmd.client()
	if err != nil {
		return err
	}
	wanted, err := cmd.commits(ctx)
	if err != nil {
		return err
	}
	stored, err := client.Runs(ctx, 0)
	if err != nil {
		return err
	}
	todo := slices.DeleteFunc(slices.Clone(wanted), func(l labelFlags) bool { return slices.ContainsFunc(stored.Runs, l.describes) })
	if skipped := len(wanted) - len(todo); skipped > 0 {
		fmt.Fprintf(c.err, "Skipping %d of %s, which have results\n", skipped, display.Count(len(wanted), "commit"))
	}

	tree, err := worktree.Add(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	var failed []string
	began := time.Now()
	for i, labels := range todo {
		name, left := cmp.Or(labels.Tag, display.Commit(labels.Commit)), ""
		if i > 0 {
			left = fmt.Sprintf(", about %v left", (time.Since(began) / time.Duration(i) * time.Duration(len(todo)-i)).Round(time.Second))
		}
		fmt.Fprintf(c.err, "[%d/%d%s] %s %.60s\n", i+1, len(todo), left, name, display.Printable(labels.Subject))
		switch err := cmd.measure(ctx, tree, labels); {
		case ctx.Err() != nil:
			return fmt.Errorf("stopped after %d of %s: run it again to go on", i, display.Count(len(todo), "commit"))
		case errors.As(err, new(*worktree.Failure)):
			failed = append(failed, fmt.Sprintf("  %s: %v\n", name, err))
			fmt.Fprintln(c.err, "  No results:", err)
			showOutput(c.err, err)
		case err != nil:
			return err
		}
	}

	fmt.Fprintf(c.out, "Stored the results of %s. See %s, or run: benchtail steps\n", display.Count(len(todo)-len(failed), "commit"), client.Server.Redacted())
	if len(failed) > 0 {
		fmt.Fprintf(c.out, "No results from %s:\n%s", display.Count(len(failed), "commit"), strings.Join(failed, ""))
	}
	if len(failed) == len(wanted) {
		return errors.New("the command gave results for no commit")
	}
	return nil
}

// describes reports whether a stored run has the labels that are set.
func (l labelFlags) describes(r api.Run) bool {
	return r.Suite == l.Suite && r.Branch == l.Branch && r.Commit != "" && selector.Commit(l.Commit).Matches(r.Commit) && r.Tag == cmp.Or(l.Tag, r.Tag) &&
		r.Toolchain == cmp.Or(l.Toolchain, r.Toolchain) && r.Machine == cmp.Or(l.Machine, r.Machine)
}

// commits returns the labels of each commit to run, oldest first.
func (cmd *backfillCmd) commits(ctx context.Context) ([]labelFlags, error) {
	list := cmd.ofBranch
	if cmd.Tags != "" {
		list = cmd.ofTags
	}
	all, err := list(ctx)
	if err != nil {
		return nil, err
	}
	// Of what CI says, only the machine holds for other commits.
	here, err := ci.Find(ctx, os.Getenv, ".", "")
	var picked []labelFlags
	for back := 0; back < min(cmd.Last, len(all)); back += cmd.Every {
		l := all[len(all)-1-back]
		l.Suite, l.Toolchain, l.Machine, l.SharedHardware = cmd.Suite, cmd.Toolchain, cmp.Or(cmd.Machine, here.Machine), here.SharedHardware
		picked = append(picked, l)
	}
	slices.Reverse(picked)
	return picked, err
}

func (cmd *backfillCmd) ofBranch(ctx context.Context) (all []labelFlags, err error) {
	branch := cmd.Branch
	if branch == "" {
		if branch, err = worktree.Git(ctx, ".", "branch", "--show-current"); err != nil {
			return nil, err
		} else if branch == "" {
			return nil, errors.New("no branch is checked out: name one with --branch")
		}
	}
	tip, err := worktree.Git(ctx, ".", "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	if err != nil {
		if tip, err = worktree.Git(ctx, ".", "rev-parse", "--verify", "--quiet", "refs/remotes/origin/"+branch); err != nil {
			return nil, fmt.Errorf("this clone has no branch %s with commits", branch)
		}
	}
	log, err := gitlog.Clone(".").Log(ctx, tip)
	if err != nil {
		return nil, err
	}
	for _, c := range log.Commits {
		all = append(all, labelFlags{Commit: c.Hash, Time: c.Time, Subject: c.Subject, Branch: branch})
	}
	return all, nil
}

func (cmd *backfillCmd) ofTags(ctx context.Context) (all []labelFlags, err error) {
	tags, err := worktree.Git(ctx, ".", "-c", "versionsort.suffix=-", "tag", "--list", "--no-column", "--sort=version:refname", "--", cmd.Tags)
	if err == nil && tags == "" {
		err = fmt.Errorf("no tag matches %s", cmd.Tags)
	}
	for tag := range strings.FieldsSeq(tags) {
		commit, at := ci.Resolve(ctx, ".", "refs/tags/"+tag)
		all = append(all, labelFlags{Commit: commit, Time: at, Tag: tag, Branch: result.ReleaseBranch})
	}
	return all, err
}

// measure runs the command on a commit, and pushes its results.
func (cmd *backfillCmd) measure(ctx context.Context, tree *worktree.Worktree, labels labelFlags) error {
	paths, err := tree.Run(ctx, labels.Commit, cmd.command(bisect.Environment(nil)))
	if err != nil {
		return err
	}
	var messages strings.Builder
	push := pushCmd{Paths: paths, clientFlags: cmd.clientFlags, RetryFor: time.Minute, NoDetect: true, Config: cmd.Config, Labels: labels, builtIn: tree.Dir}
	if err = push.Run(ctx, console{out: io.Discard, err: &messages}); errors.Is(err, errReported) || errors.Is(err, errNoResults) {
		return unreadable(messages.String())
	}
	return err
}
