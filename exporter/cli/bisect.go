package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/runner/bisect"
	"github.com/benchtail/benchtail/exporter/internal/runner/worktree"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const maxChangesListed = 10

type bisectCmd struct {
	Target  string `arg:"" help:"An incident (i3) or a step (s12)."`
	MaxRuns int    `default:"10" placeholder:"N" help:"The most runs of one commit (default: ${default})."`
	commandFlags
	clientFlags
}

func (*bisectCmd) Help() string {
	return "The command runs in a temporary worktree, with the workloads that matter in $BENCHTAIL_WORKLOADS, and as a regular expression in $BENCHTAIL_FILTER. " +
		"The daemon is told the commit, and none of the results.\n\nExample:\n\n" +
		"\tbenchtail bisect i3 -- sh -c 'go test -run ^$ -bench \"$BENCHTAIL_FILTER\" ./...'"
}

func (cmd *bisectCmd) Validate() error {
	if cmd.MaxRuns < 3 {
		return errors.New("--max-runs must be at least 3")
	}
	return nil
}

func (cmd *bisectCmd) Run(ctx context.Context, c console) (err error) {
	ctx, stop := untilHangup(ctx)
	defer stop()
	client, err := cmd.client()
	if err != nil {
		return err
	}
	all, err := cmd.steps(ctx, client)
	if err != nil {
		return err
	}
	steps := slices.DeleteFunc(slices.Clone(all), func(s api.Step) bool { return s.BaseCommit != all[0].BaseCommit || s.Commit != all[0].Commit })
	commits, err := commitsOf(ctx, steps[0])
	if err != nil {
		return err
	}
	tree, err := worktree.Add(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()

	search := bisect.Search{
		Steps: steps, MaxRuns: cmd.MaxRuns,
		Report: func(format string, args ...any) { fmt.Fprintf(c.err, format+"\n", args...) },
		Measure: func(ctx context.Context, commit string) ([]result.Run, error) {
			runs, err := cmd.measure(ctx, tree, commit, steps)
			if errors.As(err, new(*worktree.Failure)) {
				showOutput(c.err, err)
				err = fmt.Errorf("%w: %w", bisect.ErrSkip, err)
			}
			return runs, err
		},
	}
	for _, commit := range commits {
		search.Commits = append(search.Commits, commit.Hash)
	}
	search.Report("Measuring both ends of %s..%s, which has %s", display.Commit(steps[0].BaseCommit), display.Commit(steps[0].Commit), display.Count(len(commits)-1, "commit"))
	found, err := search.Run(ctx)
	if err != nil {
		return err
	}

	printFinding(c.out, commits, found, all)
	if err := recordFinding(ctx, client, commits, found); err != nil {
		return fmt.Errorf("the daemon has not recorded this: %w", err)
	}
	switch {
	case len(found.Parts) > 0:
		return fmt.Errorf("more than one commit made %s, whose range is not narrowed", display.Some(idsOf(found.Parts), maxChangesListed))
	case found.Bad-found.Good > 1:
		return errors.New("no one commit could be named, since all but the last of those gave no results")
	}
	return nil
}

// recordFinding narrows the steps that a finding has made, and gives those that it has made in part their whole range back.
func recordFinding(ctx context.Context, client api.Client, commits []gitlog.Commit, found bisect.Finding) error {
	bad := commits[found.Bad]
	for _, request := range []api.Bisection{
		{StepIDs: idsOf(found.Changes), BaseCommit: commits[found.Good].Hash, Commit: bad.Hash, Subject: bad.Subject, Author: bad.Author},
		{StepIDs: idsOf(found.Parts), BaseCommit: commits[0].Hash, Commit: commits[len(commits)-1].Hash},
	} {
		if len(request.StepIDs) == 0 {
			continue
		}
		if _, err := client.Narrow(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

func idsOf(changes []bisect.Change) (ids []string) {
	for _, change := range changes {
		ids = append(ids, change.Step.ID)
	}
	return ids
}

// steps returns those that the target names: regressions before others, and the costliest first.
func (cmd *bisectCmd) steps(ctx context.Context, client api.Client) ([]api.Step, error) {
	steps, err := client.Steps(ctx, true)
	if err != nil {
		return nil, err
	}
	if steps = slices.DeleteFunc(steps, func(s api.Step) bool { return s.ID != cmd.Target && s.IncidentID != cmd.Target }); len(steps) == 0 {
		return nil, fmt.Errorf("there is no step or incident %q: benchtail steps lists them", cmd.Target)
	}
	if steps = slices.DeleteFunc(steps, func(s api.Step) bool { return s.BaseCommit == "" || s.Commit == "" }); len(steps) == 0 {
		return nil, fmt.Errorf("%s has no range of commits: its runs name none, or it came with a new toolchain or machine", cmd.Target)
	}
	// An earlier finding may be wrong, so the search starts from what the runs show.
	for i, s := range steps {
		steps[i].BaseCommit, steps[i].Commit = cmp.Or(s.RunsBaseCommit, s.BaseCommit), cmp.Or(s.RunsCommit, s.Commit)
	}
	isRegression := func(s api.Step) bool { return s.Verdict == series.VerdictRegression }
	if slices.ContainsFunc(steps, isRegression) {
		steps = slices.DeleteFunc(steps, func(s api.Step) bool { return !isRegression(s) })
	}
	slices.SortStableFunc(steps, func(a, b api.Step) int { return cmp.Compare(b.Cost, a.Cost) })
	return steps, nil
}

// commitsOf returns a step's base commit, followed by its range.
func commitsOf(ctx context.Context, s api.Step) ([]gitlog.Commit, error) {
	tip, err := worktree.Git(ctx, ".", "rev-parse", "--verify", "--end-of-options", s.Commit+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("run it in an up-to-date clone of the suite %s, which has the commit %s: %w", s.Suite, display.Commit(s.Commit), err)
	}
	log, err := gitlog.Clone(".").Log(ctx, tip)
	if err != nil {
		return nil, err
	}
	base, found := log.Find(s.BaseCommit)
	if !found || base == len(log.Commits)-1 {
		return nil, fmt.Errorf("%s is not among the first parents of %s: fetch more if this clone is shallow", display.Commit(s.BaseCommit), display.Commit(s.Commit))
	}
	return log.Commits[base:], nil
}

func (cmd *bisectCmd) measure(ctx context.Context, tree *worktree.Worktree, commit string, steps []api.Step) (runs []result.Run, err error) {
	paths, err := tree.Run(ctx, commit, cmd.command(bisect.Environment(steps)))
	if err != nil {
		return nil, err
	}
	var messages strings.Builder
	files, err := newFileReader(console{out: io.Discard, err: &messages}, cmd.Config, "")
	if err == nil && cmd.Config == "" {
		err = files.askForFormats(ctx, cmd.clientFlags)
	}
	if err != nil {
		return nil, err
	}
	files.lenient, files.given = true, result.Labels{Suite: steps[0].Suite}
	err = files.read(paths, func(f *resultFile) error {
		for _, parsed := range f.contents {
			runs = append(runs, parsed.Runs...)
		}
		return nil
	})
	if err == nil && len(runs) == 0 {
		err = unreadable(messages.String())
	}
	return runs, err
}

func printFinding(w io.Writer, commits []gitlog.Commit, found bisect.Finding, steps []api.Step) {
	suspects, heading := commits[found.Good+1:found.Bad+1], "The first bad commit is"
	if len(found.Changes) == 0 {
		heading = "A commit that made part of it is"
	}
	if len(suspects) > 1 {
		fmt.Fprintln(w, heading, "one of these:")
	} else if fmt.Fprintln(w, heading+":"); suspects[0].Merge {
		defer fmt.Fprintln(w, "It is a merge. The commits that it brought in have not been measured.")
	}
	for _, c := range suspects {
		fmt.Fprintf(w, "  %s %s: %s\n", c.Hash, display.Printable(c.Author), display.Printable(c.Subject))
	}
	// Parts come first, so that a long list does not hide them.
	changes := slices.Concat(found.Parts, found.Changes)
	for _, change := range changes[:min(len(changes), maxChangesListed)] {
		fmt.Fprintln(w, change.Step.ID+":", change)
		for _, r := range found.Remainders {
			if r.Step.ID == change.Step.ID {
				fmt.Fprintf(w, "  More of it came in %s..%s: %s\n", display.Commit(commits[r.From].Hash), display.Commit(commits[r.To].Hash), r.Change)
			}
		}
	}
	if len(changes) > maxChangesListed {
		fmt.Fprintln(w, "and", len(changes)-maxChangesListed, "more")
	}
	var others []string
	for _, s := range steps {
		if !slices.ContainsFunc(changes, func(c bisect.Change) bool { return c.Step.ID == s.ID }) {
			others = append(others, s.ID)
		}
	}
	if len(others) > 0 {
		fmt.Fprintf(w, "It was not shown to have made %s. Each can be bisected by itself.\n", display.Some(others, maxChangesListed))
	}
}
