package labeling

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/parsers/result"
)

func TestTheFirstSourceWithAValueWins(t *testing.T) {
	fsys := fstest.MapFS{
		"benchtail.json":        {Data: []byte(`{"commit": "far", "url": "http://far"}`)},
		"app/m1/benchtail.json": {Data: []byte(`{"commit": "ABCDEF012", "time": "2025-01-02T03:00:00+01:00", "run": 42, "suite": null}`)},
	}
	const name = "app/m1/deep/r.json"
	sidecars, err := Sidecars(fsys, name)
	if err != nil {
		t.Fatal(err)
	}
	l, err := New([]string{"other/{suite}/*", "*/{machine}/**/*.json"}, result.Labels{Toolchain: "unused", Branch: "refs/heads/trunk"})
	if err != nil {
		t.Fatal(err)
	}
	labels, origins, err := l.Resolve([]string{name}, "f", sidecars, result.Labels{Commit: "own", Machine: "own", Toolchain: "cc \"1\"\n"})
	if err != nil {
		t.Fatal(err)
	}
	want := []Origin{
		{"suite", "app", "first folder"},
		{"branch", "trunk", "configured default"},
		{"commit", "abcdef012", "app/m1/benchtail.json"},
		{"toolchain", "cc '1'", "file"},
		{"machine", "m1", "path pattern"},
		{"run", "42", "app/m1/benchtail.json"},
		{"url", "http://far", "benchtail.json"},
		{"time", "2025-01-02T02:00:00Z", "app/m1/benchtail.json"},
	}
	if diff := cmp.Diff(want, origins); diff != "" {
		t.Error(diff)
	}
	if labels.Machine != "m1" || !labels.CommitTime.Equal(time.Date(2025, 1, 2, 2, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v", labels)
	}
}

func TestBranchesAndLastResorts(t *testing.T) {
	for own, want := range map[result.Labels]result.Labels{
		{}:                             {Suite: "f", Branch: "main"},
		{Tag: "v1"}:                    {Suite: "f", Branch: "releases", Tag: "v1"},
		{Branch: "refs/pull/78/merge"}: {Suite: "f", Branch: "pr/78"},
	} {
		if got, _, err := new(Labeler).Resolve([]string{"r.txt"}, "f", nil, own); err != nil || got != want {
			t.Errorf("%+v: got %+v and error %v, want %+v", own, got, err, want)
		}
	}
}

func TestSidecarsAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"\xef\xbb\xbf{\r\n\"Commit\": \"c\"\r\n}\r\n":                                   "",
		"\xff\xfe" + strings.Join(strings.Split(`{"commit":"c"}`, ""), "\x00") + "\x00": "",
		"{\n\"comit\": \"c\"}":                `benchtail.json:2: "comit" is none of suite, branch, commit`,
		`{"time": "yesterday"}`:               "RFC 3339",
		`{"commit": ["c"]}`:                   `"commit" must be a string`,
		`{"commit": "a", "commit": "b"}`:      "duplicate",
		`{"commit": "a"}` + "\n" + `{"c": 1}`: "more follows",
		`[]`:                                  "must be a JSON object",
		`{"commit": "c`:                       result.ErrIncomplete.Error(),
		``:                                    result.ErrIncomplete.Error(),
	} {
		sources, err := Sidecars(fstest.MapFS{SidecarName: {Data: []byte(text)}}, "r.txt")
		if want == "" && (err != nil || sources[0].Labels.Commit != "c") {
			t.Errorf("%q: got %v and error %v", text, sources, err)
		}
		if want != "" && (!errors.As(err, new(*result.Error)) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{"{suite/*", "{comit}/*", "{time}/*", "{}"} {
		if _, err := New([]string{pattern}, result.Labels{}); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}
