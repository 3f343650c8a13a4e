package parsers_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/parsers"
)

// suggestion comes between the cause of a refusal and a description of the table.
const suggestion = "; or add this line to the configuration: "

func TestASuggestedDescriptionReadsItsTable(t *testing.T) {
	for in, want := range map[string]string{
		"FileName,steps,greedy_time\na,65,0.5\n":                     "\na greedy_time 0.5 seconds lower\na steps 65 value",
		"Nightly\nsha;Test: \"x\";n;Mean;RSS (KiB)\nabc;a;2;0,5;1\n": " commit=abc\na/n=2 rss_bytes 1024 bytes lower\na/n=2 time 0.5 seconds lower",
		"name,time,ops_per_sec\na,14:30:01,1200\n":                   "\na ops_per_second 1200 items_per_second higher",
		"name,time_ms,time_s\na,1000,2\n":                            "\na time 1 seconds lower\na time_s 2 seconds lower",
		"name\ttime_ms\na\t1,500\n":                                  "\na time 1.5 seconds lower",
		"name\tvalue\tunit\na\t1,500\tms\n":                          "\na time 1.5 seconds lower",
		"date,elapsed,exit_code\n2026-03-02T10:00:00Z,2,0\n2026-03-03T10:00:00Z,0,1\n": " run_time=2026-03-02T10:00:00Z\nall time 2 seconds lower\n" +
			`warning: line 3: all: left out, since its status is "1"`,
	} {
		_, pasted, _ := strings.Cut(render(parseBytes(t, []byte(in))), suggestion)
		var config struct{ Formats parsers.Descriptions }
		if err := yaml.Unmarshal([]byte(pasted), &config); err != nil {
			t.Fatalf("%q: %v", in, err)
		}
		p, err := parsers.Options{Descriptions: config.Formats}.Parse(fstest.MapFS{"in": {Data: []byte(in)}}, "in")
		if diff := cmp.Diff("my-table"+want+"\n", render(p.File, err)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", in, diff)
		}
	}
}

func TestNoDescriptionIsSuggestedThatWouldLoseSomething(t *testing.T) {
	for _, in := range []string{"# commit: abc\nname,time\na,1\n", "date,name,time\n13/03/2026,a,1\n", "name,time\na,14:30:01\n"} {
		if _, err := parseBytes(t, []byte(in)); err == nil || strings.Contains(err.Error(), suggestion) {
			t.Errorf("%q: the error is %v", in, err)
		}
	}
}
