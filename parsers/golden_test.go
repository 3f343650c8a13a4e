package parsers_test

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const samplesDir = "../testdata/formats"

// notSamples end the names of golden files, and of the programs and notes that
// say how the samples were made.
var notSamples = []string{
	".golden", ".c", ".cc", ".cpp", ".cs", ".go", ".java", ".mjs", ".py", ".rs", ".sh", ".toml", "README.md", ".gitattributes",
}

// samples returns the files in samplesDir, and the names of those to parse.
func samples(t testing.TB) (fsys fstest.MapFS, names []string) {
	t.Helper()
	fsys = fstest.MapFS{}
	disk := os.DirFS(samplesDir)
	err := fs.WalkDir(disk, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || slices.ContainsFunc(notSamples, func(end string) bool { return strings.HasSuffix(name, end) }) {
			return err
		}
		data, err := fs.ReadFile(disk, name)
		fsys[name], names = &fstest.MapFile{Data: data}, append(names, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return fsys, names
}

// eachSample runs test on each sample that has results. Its parseAs reads other
// content in the sample's place.
func eachSample(t *testing.T, test func(t *testing.T, data []byte, parseAs func([]byte) (*result.File, error))) {
	t.Helper()
	fsys, names := samples(t)
	for _, name := range names {
		if _, err := parse(t, fsys, name, ""); errors.Is(err, parsers.ErrCompanion) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A MapFS goes through all of its files for each one that is missing.
			own := maps.Clone(fsys)
			folder, _, _ := strings.Cut(name, "/")
			maps.DeleteFunc(own, func(other string, _ *fstest.MapFile) bool { return !strings.HasPrefix(other, folder+"/") })
			test(t, fsys[name].Data, func(other []byte) (*result.File, error) {
				own[name] = &fstest.MapFile{Data: other}
				return parse(t, own, name, "")
			})
		})
	}
}

func TestGolden(t *testing.T) {
	fsys, names := samples(t)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, err := parse(t, fsys, name, "")
			got := render(file, err)
			golden := filepath.Join(samplesDir, name+".golden")
			if _, missing := os.Stat(golden); missing != nil && errors.Is(err, parsers.ErrCompanion) {
				return // Only a companion needs no golden file.
			}
			if *update {
				if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(golden)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			format, _, _ := strings.Cut(name, "/")
			if file != nil {
				format = file.Format
			}
			if named := render(parse(t, fsys, name, format)); named != got {
				t.Errorf("with the format named:\n%s", named)
			}
		})
	}
}

// A file may be read at any point while it is written. It must then give no value
// that its complete lines do not, unless it is marked as unterminated.
func TestEveryPrefix(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte, parseAs func([]byte) (*result.File, error)) {
		whole, err := parseAs(data)
		if err != nil {
			t.Fatal(err)
		}
		known := measurements(whole)
		for _, n := range cuts(data) {
			file, err := parseAs(data[:n])
			if err != nil && !errors.Is(err, result.ErrIncomplete) {
				t.Fatalf("cut after %q: %v", data[max(n-40, 0):n], err)
			}
			if err != nil || file.Unterminated {
				continue
			}
			for f := range measurements(file) {
				if !known[f] {
					t.Fatalf("cut after %q: the whole file has no %+v", data[max(n-40, 0):n], f)
				}
			}
		}
	})
}

// Parsing the rest of a file below the Header of its start must give no track that
// the whole file lacks.
func TestAHeaderReplacesTheLinesAbove(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte, parseAs func([]byte) (*result.File, error)) {
		whole, err := parseAs(data)
		if err != nil || whole.Header == nil {
			return
		}
		known := map[result.Track]bool{}
		for f := range measurements(whole) {
			known[f.labels.Track(f.key)] = true
		}
		lengths := cuts(data)
		for i, n := range lengths[:len(lengths)-1] {
			if data[n] == 0 { // The rest of a line break in UTF-16.
				n++
			}
			start, err := parseAs(data[:n])
			if err != nil || start.Unterminated {
				continue
			}
			// The lines that sum up one benchmark are written at once.
			end := lengths[i+1] + bytes.IndexByte(data[lengths[i+1]:], '\n') + 1
			if further, err := parseAs(data[:end]); err != nil || maps.Equal(measurements(start), measurements(further)) {
				continue
			}
			rest, err := parseAs(slices.Concat(start.Header, data[n:]))
			if errors.Is(err, parsers.ErrUnknownFormat) {
				t.Fatalf("cut after %q: %v", data[max(n-40, 0):n], err)
			} else if err != nil {
				continue // The cut has separated the last result from its name.
			}
			for f := range measurements(rest) {
				if track := f.labels.Track(f.key); !known[track] {
					t.Fatalf("cut after %q: the whole file has no %+v", data[max(n-40, 0):n], track)
				}
			}
		}
	})
}

// cuts returns the lengths to cut data to: all of them for its start and for a
// small file, and else a few hundred, half of them at the end of a line.
func cuts(data []byte) (lengths []int) {
	const start, spread = 100, 250
	step := len(data)/spread + 1
	for n := range data {
		if n < start || n%step == 0 {
			lengths = append(lengths, n)
		}
		if n%step == 0 {
			if i := bytes.IndexByte(data[n:min(n+step, len(data))], '\n'); i >= 0 {
				lengths = append(lengths, n+i+1)
			}
		}
	}
	slices.Sort(lengths)
	return slices.Compact(lengths)
}

type measured struct {
	labels result.Labels
	key    result.Key
	value  float64
}

// measurements returns a file's single measurements, and none that is derived.
func measurements(file *result.File) map[measured]bool {
	all := map[measured]bool{}
	for _, run := range file.Runs {
		for _, s := range run.Samples {
			for _, v := range s.Repetitions {
				all[measured{run.Labels, s.Key, v}] = true
			}
			if s.Repetitions == nil && path.Base(s.Phase) != result.SelfPhase {
				all[measured{run.Labels, s.Key, s.Value}] = true
			}
		}
	}
	return all
}

func TestSavedAnotherWay(t *testing.T) {
	eachLine := func(before, after string) func([]byte) ([]byte, error) {
		return func(data []byte) (out []byte, _ error) {
			for line := range strings.Lines(string(data)) {
				if content, ended := strings.CutSuffix(line, "\n"); ended {
					line = strings.TrimSuffix(content, "\r") + after
				}
				out = append(out, before+line...)
			}
			return out, nil
		}
	}
	// An encoder has state, and the samples are tested side by side.
	in := func(e encoding.Encoding) func([]byte) ([]byte, error) {
		return func(data []byte) ([]byte, error) { return e.NewEncoder().Bytes(data) }
	}
	ways := map[string]func([]byte) ([]byte, error){
		"CRLF":           eachLine("", "\r\n"),
		"CR":             eachLine("", "\r"),
		"trailing space": eachLine("", " \n"),
		"colour":         eachLine("\x1b[32m", "\x1b[0m\n"),
		"GitHub log":     eachLine("2026-03-02T10:15:01.1234567Z ", "\n"),
		"Jenkins log":    eachLine("[2026-03-02T10:15:01.123Z] ", "\n"),
		"UTF-8 BOM":      in(unicode.UTF8BOM),
		"UTF-16LE":       in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":       in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	}
	eachSample(t, func(t *testing.T, data []byte, parseAs func([]byte) (*result.File, error)) {
		if !utf8.Valid(data) || bytes.ContainsAny(data, "\x00\ufeff") {
			return // It is binary, or has been saved another way already.
		}
		want := render(parseAs(data))
		for name, save := range ways {
			saved, err := save(data)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, render(parseAs(saved))); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
	})
}
