package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/runner/ci"
	"github.com/benchtail/benchtail/exporter/internal/runner/push"
	"github.com/benchtail/benchtail/parsers/result"
)

type pushCmd struct {
	Paths   []string `arg:"" name:"path" help:"Result files, profiles, archives or folders; - is standard input."`
	Profile []string `sep:"none" placeholder:"FILE" help:"A profile of the run, in pprof's format or as folded stacks. May be repeated."`
	clientFlags
	RetryFor time.Duration `default:"1m" placeholder:"TIME" help:"How long to keep trying a daemon that does not answer (default: ${default})."`
	ToDir    string        `placeholder:"DIR" help:"Write the files and their labels here, to travel as an artifact, and upload nothing."`
	NoDetect bool          `help:"Take no labels from git, CI or the tools that are installed."`
	Config   string        `placeholder:"FILE" help:"The daemon's YAML file, if files need its path patterns or limits, or with --to-dir its formats."`
	Labels   labelFlags    `embed:"" group:"Labels (default: from benchtail.json, the file, git and CI)"`

	// builtIn is the folder in which the benchmarks ran, if that is not the current one.
	builtIn string
}

type labelFlags struct {
	Suite          string    `placeholder:"NAME" help:"The project's set of benchmarks."`
	Commit         string    `placeholder:"HASH" help:"The commit that was measured."`
	Time           time.Time `placeholder:"TIME" help:"The commit's time, in RFC 3339."`
	Subject        string    `placeholder:"TEXT" help:"The first line of the commit's message."`
	Branch         string    `placeholder:"NAME" help:"The branch; pr/123 for a pull request."`
	MergeBase      string    `placeholder:"HASH" help:"The commit that a pull request was built on."`
	MergeBaseTime  time.Time `placeholder:"TIME" help:"That commit's time, in RFC 3339."`
	Tag            string    `placeholder:"NAME" help:"The release."`
	Toolchain      string    `placeholder:"NAME" help:"The compiler or runtime."`
	Machine        string    `placeholder:"NAME" help:"A stable name of the hardware."`
	SharedHardware bool      `help:"Others use that hardware too."`
	Run            string    `placeholder:"KEY" help:"Equal for the pushes that make one run."`
	URL            string    `placeholder:"URL" help:"The page of the CI run."`
	Shard          string    `placeholder:"I/N" help:"Which part of its run this is, as in 2/8."`
	Detail         []string  `sep:"none" placeholder:"KEY=VALUE" help:"A fact about the run that makes no new track, such as driver=550.54. May be repeated."`
}

var errNoResults = errors.New("found no results to push")

func (*pushCmd) Help() string {
	return "It exits with 0 only once the daemon has stored every file.\n\nExample:\n\n\tgo test -bench . | benchtail push --suite myproject -"
}

func (cmd *pushCmd) Validate() error {
	if folderURL.MatchString(cmd.ToDir) {
		return errors.New("--to-dir takes a local folder, not a URL")
	}
	var l result.Labels
	return cmp.Or(labeling.Set(&l, "shard", cmd.Labels.Shard), cmd.Labels.addDetails(&l))
}

func (f labelFlags) addDetails(l *result.Labels) error {
	return labeling.Set(l, "details", strings.Join(f.Detail, "\n"))
}

func (cmd *pushCmd) Run(ctx context.Context, c console) error {
	files, err := newFileReader(c, cmd.Config, "")
	if err == nil && cmd.Config == "" && cmd.ToDir == "" {
		err = files.askForFormats(ctx, cmd.clientFlags)
	}
	if err != nil {
		return err
	}
	f := cmd.Labels
	files.lenient, files.given = true, result.Labels{
		Suite: f.Suite, Commit: f.Commit, CommitTime: f.Time, Subject: f.Subject, Branch: f.Branch, Tag: f.Tag,
		Toolchain: f.Toolchain, Machine: f.Machine, SharedHardware: f.SharedHardware, RunKey: f.Run, URL: f.URL,
		MergeBase: f.MergeBase, MergeBaseTime: f.MergeBaseTime,
	}
	if err := f.addDetails(&files.given); err != nil {
		return err
	}
	plan := push.Plan{Whole: cmd.ToDir != ""}
	if toolchains := map[string]string{}; !cmd.NoDetect || cmd.builtIn != "" {
		plan.Toolchain = func(format string) string {
			if _, asked := toolchains[format]; !asked {
				toolchains[format] = ci.Toolchain(ctx, cmd.builtIn, format)
			}
			return toolchains[format]
		}
	}
	files.output, _ = os.Stat(cmd.ToDir) // If it does not exist yet, there is nothing in it to skip.
	if !cmd.NoDetect {
		if plan.Found, err = ci.Find(ctx, os.Getenv, ".", f.Commit); err != nil {
			return err
		}
		for _, notice := range plan.Found.Notices {
			fmt.Fprintln(c.err, display.Printable(notice))
		}
		if f.MergeBase != "" {
			files.given.MergeBase, plan.Found.MergeBaseTime = ci.Resolve(ctx, ".", f.MergeBase)
		}
		if f.Commit != "" {
			files.given.Commit = plan.Found.Commit // The flag may be a short hash, or a name such as HEAD~1.
		}
	}

	// Profiles are added last, since each goes with the result file nearest to it.
	var profiles []*resultFile
	profileLabels, hasResults := map[string]result.Labels{}, map[string]bool{}
	files.onProfile = func(f *resultFile, parsed *ingest.Parsed) {
		if _, seen := profileLabels[f.input.Name]; !seen {
			profiles, profileLabels[f.input.Name] = append(profiles, f), parsed.Profile.Labels
		}
	}
	read := progress{console: c, last: time.Now()}
	if err := files.read(cmd.Paths, func(f *resultFile) error {
		read.done++
		hasResults[f.input.Name] = true
		read.report("Read %s", display.Count(read.done, "file"))
		return cmp.Or(ctx.Err(), plan.Add(f.input, f.top, f.contents))
	}); err != nil {
		return err
	}
	if err := files.read(cmd.Profile, func(f *resultFile) error {
		return fmt.Errorf("%s has results, and --profile takes a profile", f.displayName(f.input.Name))
	}); err != nil {
		return err
	}
	for _, f := range profiles {
		if hasResults[f.input.Name] {
			continue // It is an archive, and is sent whole.
		}
		if err := plan.AddProfile(f.input, profileLabels[f.input.Name]); err != nil {
			return err
		}
	}
	if len(plan.Bundles) == 0 && !files.failed {
		return errNoResults
	}
	switch found := plan.Found; {
	case found.Commit != "" && plan.Foreign > 0:
		fmt.Fprintf(c.err, "No labels from git or CI for %s about other commits than %s\n", display.Count(plan.Foreign, "file"), display.Commit(found.Commit))
	case found.Commit != "" && found.Branch == "" && f.Branch == "":
		fmt.Fprintln(c.err, "Git and CI name no branch, so results without one count for the default: see --branch")
	}
	// If some files could not be read, the shard must not count as arrived, or its run
	// would look complete.
	if f.Shard != "" {
		plan.MarkShard(f.Shard, !files.failed)
	}

	if cmd.ToDir != "" {
		err = cmd.save(c, plan.Bundles)
	} else {
		err = cmd.send(ctx, c, plan.Bundles, read.done)
	}
	if err == nil && files.failed {
		return errReported
	}
	return err
}

func (cmd *pushCmd) save(c console, bundles []*push.Bundle) error {
	for _, b := range bundles {
		folder, err := b.Save(cmd.ToDir)
		if err != nil {
			return err
		}
		fmt.Fprintf(c.out, "Wrote %s to %s%s\n", display.Count(b.Results+b.Profiles(), "file"), folder, describe(b.Labels))
	}
	return nil
}

func (cmd *pushCmd) send(ctx context.Context, c console, bundles []*push.Bundle, total int) (failure error) {
	client, err := cmd.client()
	if err != nil {
		return err
	}
	sender := push.Sender{
		Client:   client,
		RetryFor: cmd.RetryFor,
		OnRetry: func(err error, pause time.Duration) {
			fmt.Fprintf(c.err, "Trying again in %v: %v\n", pause.Round(100*time.Millisecond), err)
		},
	}
	sent := progress{console: c, last: time.Now()}
	var results, stored, duplicates, profiles int
	for _, b := range bundles {
		files, err := sender.Send(ctx, b)
		if err != nil {
			return err
		}
		for _, f := range files {
			switch {
			case f.Cause != "":
				fmt.Fprintln(c.err, "Rejected:", display.Printable(f.Cause))
				failure = errReported
			case f.Outcome == string(ingest.Profile):
				profiles++
				if b.Results == 0 && len(f.Warnings) > 0 {
					fmt.Fprintln(c.err, display.Printable(f.Name+": warning: "+f.Warnings[0]))
				}
			case f.Outcome == string(ingest.Duplicate):
				duplicates++
			default:
				if slices.Contains(f.Warnings, ingest.MatrixWarning) {
					fmt.Fprintln(c.err, display.Printable(f.Name+": warning: "+ingest.MatrixWarning))
				}
				stored, results = stored+1, results+f.Results
			}
		}
		if sent.done += b.Results; sent.done < total {
			sent.report("Sent %d of %s", sent.done, display.Count(total, "file"))
		}
	}
	summary := fmt.Sprintf("Stored %s from %s", display.Count(results, "result"), display.Count(stored, "file"))
	if profiles > 0 {
		summary += ", and " + display.Count(profiles, "profile")
	}
	if duplicates > 0 {
		summary += fmt.Sprintf("; the daemon had %s already", display.Count(duplicates, "file"))
	}
	if len(bundles) == 1 {
		summary += describe(bundles[0].Labels)
	}
	fmt.Fprintln(c.out, summary)
	return failure
}

// progress prints at most one line a second. Whole lines suit CI logs as well as
// terminals.
type progress struct {
	console
	done int
	last time.Time
}

func (p *progress) report(format string, args ...any) {
	if time.Since(p.last) >= time.Second {
		p.last = time.Now()
		fmt.Fprintf(p.err, format+"\n", args...)
	}
}

func describe(l result.Labels) string {
	var text strings.Builder
	for name, value := range labeling.All(l) {
		fmt.Fprintf(&text, "\n  %s: %s", name, display.Printable(value))
	}
	return text.String()
}
