package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type resyncCmd struct {
	Sink  string `placeholder:"NAME" help:"Only this sink."`
	Check bool   `xor:"mode" help:"Only compare: write nothing to the sink."`
	Wiped bool   `xor:"mode" help:"The sink is empty: send everything without looking first."`
	clientFlags
}

func (*resyncCmd) Help() string {
	return "It exits with 1 if a sink differs in the end. If it is interrupted, the daemon goes on.\n\nExample:\n\n\tbenchtail resync --sink prometheus"
}

const (
	pollInterval     = 250 * time.Millisecond
	progressInterval = 2 * time.Second
	// failureTimeout is how long resync waits for a failing sink to recover.
	failureTimeout = 45 * time.Second
)

var errNoSinks = errors.New("the daemon has no sinks")

func (cmd *resyncCmd) Run(ctx context.Context, c console, client api.Client) error {
	if cmd.Check {
		return cmd.check(ctx, c, client)
	}
	sinks, err := client.Resync(ctx, api.Resync{Sink: cmd.Sink, Wiped: cmd.Wiped})
	if err != nil {
		return err
	} else if len(sinks) == 0 {
		return errNoSinks
	}
	if sinks, err = cmd.await(ctx, c, client); err != nil {
		return err
	}
	for _, s := range sinks {
		if printSink(c.out, s); !s.InSync() {
			err = errReported
		}
	}
	return err
}

func (cmd *resyncCmd) sinks(ctx context.Context, client api.Client) ([]api.Sink, error) {
	sinks, err := client.Sinks(ctx)
	return slices.DeleteFunc(sinks, func(s api.Sink) bool { return cmd.Sink != "" && s.Name != cmd.Sink }), err
}

// await prints progress until each sink has no more work to do, or has been
// failing for failureTimeout.
func (cmd *resyncCmd) await(ctx context.Context, c console, client api.Client) ([]api.Sink, error) {
	var (
		lastHealthy, shown = map[string]time.Time{}, map[string]string{}
		showAt             time.Time
	)
	for {
		sinks, err := cmd.sinks(ctx, client)
		if err != nil {
			return nil, err
		}
		now, busy := time.Now(), false
		for _, s := range sinks {
			if s.State != api.SinkFailing && s.State != api.SinkPaused || lastHealthy[s.Name].IsZero() {
				lastHealthy[s.Name] = now
			}
			if s.BusyRuns == 0 || now.Sub(lastHealthy[s.Name]) > failureTimeout {
				continue
			}
			busy = true
			line := fmt.Sprintf("%s: %s to send or read back", s.Name, display.Count(s.BusyRuns, "run"))
			if lastHealthy[s.Name] != now {
				line += "; " + display.Printable(s.Reason)
			}
			if line != shown[s.Name] && !now.Before(showAt) {
				shown[s.Name] = line
				fmt.Fprintln(c.err, line)
			}
		}
		if !busy {
			return sinks, nil
		}
		if !now.Before(showAt) {
			showAt = now.Add(progressInterval)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

func (cmd *resyncCmd) check(ctx context.Context, c console, client api.Client) error {
	sinks, err := cmd.sinks(ctx, client)
	switch {
	case err != nil:
		return err
	case len(sinks) == 0 && cmd.Sink == "":
		return errNoSinks
	case len(sinks) == 0:
		return errors.New(`the daemon has no such sink: "benchtail sinks" lists them`)
	}
	for _, s := range sinks {
		total, checkErr := checkSink(ctx, c, client, s.Name)
		switch {
		case checkErr != nil:
			fmt.Fprintln(c.err, "benchtail:", display.Printable(checkErr.Error()))
			err = errReported
		case total.DifferingRuns > 0:
			fmt.Fprintf(c.out, "%s: differs in %s: of %s, %d missing and %d stale\n", s.Name,
				display.Count(total.DifferingRuns, "run"), display.Count(total.Samples, "sample"), total.MissingSamples, total.StaleSamples)
			err = errReported
		default:
			fmt.Fprintf(c.out, "%s: equal (%s)\n", s.Name, display.Count(total.Samples, "sample"))
		}
	}
	return err
}

func checkSink(ctx context.Context, c console, client api.Client, name string) (total api.Checked, err error) {
	for {
		part, err := client.Check(ctx, api.Check{Sink: name, Done: total.Done})
		if err != nil {
			return total, err
		}
		total.Done = part.Done
		total.Samples += part.Samples
		total.DifferingRuns += part.DifferingRuns
		total.MissingSamples += part.MissingSamples
		total.StaleSamples += part.StaleSamples
		if part.Done >= part.Runs {
			return total, nil
		}
		fmt.Fprintf(c.err, "%s: compared %d of %d runs\n", name, part.Done, part.Runs)
	}
}
