package main

import (
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"benchtail": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "../../testdata/scripts",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			addr, err := freeAddr()
			env.Setenv("ADDR", addr)
			env.Setenv("SERVER", "--server=http://"+addr)
			env.Setenv("GORACE", noRaceExitDelay)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"await": await, "status": status},
	})
}

// await PATTERN COMMAND... repeats a command until its output matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern, deadline := regexp.MustCompile("(?m)"+args[0]), time.After(time.Minute)
	for ts.Exec(args[1], args[2:]...) != nil || !pattern.MatchString(ts.ReadFile("stdout")) {
		select {
		case <-deadline:
			ts.Fatalf("no match for %s", pattern)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// status N COMMAND... runs a command that must end with the exit status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
