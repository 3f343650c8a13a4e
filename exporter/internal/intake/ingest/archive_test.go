package ingest_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/parsers/result"
)

func must(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

func gzipOf(tb testing.TB, content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, content)
	must(tb, err, w.Close())
	return b.String()
}

// zipOf and tarOf take names and contents in turn.
func zipOf(tb testing.TB, files ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i := 0; i < len(files); i += 2 {
		entry, err := w.Create(files[i])
		must(tb, err)
		_, err = io.WriteString(entry, files[i+1])
		must(tb, err)
	}
	must(tb, w.Close())
	return b.String()
}

func tarOf(tb testing.TB, files ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	must(tb, w.WriteHeader(&tar.Header{Name: "./", Typeflag: tar.TypeDir}),
		w.WriteHeader(&tar.Header{Name: "link", Linkname: "../outside", Typeflag: tar.TypeSymlink}))
	for i := 0; i < len(files); i += 2 {
		must(tb, w.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))}))
		_, err := io.WriteString(w, files[i+1])
		must(tb, err)
	}
	must(tb, w.Close())
	return b.String()
}

func TestArchivesReadAsIfUnpacked(t *testing.T) {
	f := newFolder(t)
	f.write("outside", line("never", 1, 0))
	f.label("a")
	f.drop("one.gz", gzipOf(t, line("x", 1, 0)), ingest.Added)
	f.drop("two.zip", zipOf(t, "r", line("y", 2, 0), "build.log", "some words\n", "empty", "", ".hidden", line("no", 1, 0)), ingest.Added)
	f.drop("artifact", zipOf(t, `win\inner.tgz`, gzipOf(t, tarOf(t, "./benchtail.json", `{"commit": "b"}`, "./deep/r", line("x", 3, 0)))), ingest.Added)
	f.read("two.zip", ingest.Unchanged)
	f.drop("unpacked", line("y", 2, 0), ingest.Duplicate)
	f.drop("two.zip", zipOf(t, "r", line("y", 4, 0)), ingest.Replaced)
	f.holds("a: x=1 y=4", "b: x=3")
}

func TestABadMemberCostsNoOther(t *testing.T) {
	f := newFolder(t)
	f.rejects("a.zip", zipOf(t, "good", line("x", 1, 0), "bad", line("y", 1, 0)+"y time_seconds=oops\n"), "a.zip/bad:2:")
	f.holds(": x=1")
}

func TestArchivesThatAreRefused(t *testing.T) {
	f := newFolder(t)
	f.start("limits: {file_mib: 2, unpacked_mib: 3, archive_entries: 5, archive_depth: 2}")
	good, mib := line("w", 1, 0), strings.Repeat("\n", 1<<20)
	for want, content := range map[string]string{
		"leads out of the archive":   zipOf(t, "a/../../r", good),
		"two different entries":      tarOf(t, "r", good, "./r", line("w", 2, 0)),
		"limits.file_mib":            gzipOf(t, mib+mib+good),
		"limits.unpacked_mib":        zipOf(t, "a", mib+mib, "b", mib+mib),
		"limits.archive_entries":     tarOf(t, "1", "", "2", "", "3", "", "4", ""),
		"limits.archive_depth":       gzipOf(t, gzipOf(t, gzipOf(t, good))),
		"no result file":             zipOf(t, "notes.json", "some words\n"),
		"checksum":                   func(s string) string { return s[:len(s)-8] + "12345678" }(gzipOf(t, tarOf(t, "r", good))),
		result.ErrIncomplete.Error(): zipOf(t, "r", good)[:60],
	} {
		f.rejects("archive", content, want)
	}
	f.holds()
}

func FuzzArchives(f *testing.F) {
	good := line("w", 1, 0)
	for _, seed := range []string{gzipOf(f, good), zipOf(f, "a/r", good, "benchtail.json", "{}"), tarOf(f, "r", good, "in.gz", gzipOf(f, good))} {
		f.Add([]byte(seed))
	}
	c := config.Default()
	c.Limits.FileMiB, c.Limits.UnpackedMiB = 1, 1
	reader, err := ingest.NewReader(c, "")
	must(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, err := range reader.Read(ingest.InMemory("archive", data), time.Now()) {
			if err != nil && (!errors.As(err, new(*result.Error)) || strings.Contains(err.Error(), "a bug in benchtail")) {
				t.Errorf("got the error %#v", err)
			}
		}
	})
}
