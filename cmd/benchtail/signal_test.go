package main

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const filesToInterrupt = 80

func writeHistory(t *testing.T) (drops string) {
	t.Helper()
	drops = t.TempDir()
	for i := range filesToInterrupt {
		check(t, os.WriteFile(filepath.Join(drops, fmt.Sprint(i)), history(i, i+1, 5), 0o600))
	}
	return drops
}

func TestSIGTERMDuringAnImportAndAReparse(t *testing.T) {
	t.Parallel()
	drops, data := writeHistory(t), t.TempDir()
	p := startProcess(t, drops, data)
	eventually(t, "the import to begin", func() bool { return p.runs() > 0 })
	p.terminate()

	p = startProcess(t, drops, data)
	eventually(t, "the import to end", func() bool { return p.runs() == filesToInterrupt })
	p.terminate()

	settings := filepath.Join(t.TempDir(), "config.yml")
	check(t, os.WriteFile(settings, []byte("labels: {defaults: {machine: moved}}"), 0o600))
	p = startProcess(t, t.TempDir(), data, "--config", settings)
	moved := func() int {
		_, reply := p.request(http.MethodGet, "/api/benchtail/v1/runs", nil)
		return strings.Count(reply, `"moved"`)
	}
	reparse := binary("reparse", "--server", p.url)
	check(t, reparse.Start())
	eventually(t, "the reparse to begin", func() bool { return moved() > 0 })
	p.terminate()
	t.Log("the interrupted reparse:", reparse.Wait())

	p = startProcess(t, t.TempDir(), data, "--config", settings)
	if out, err := p.run("reparse"); err != nil || moved() != filesToInterrupt || p.runs() != filesToInterrupt {
		t.Errorf("%d of %d runs have moved, with error %v:\n%s", moved(), p.runs(), err, out)
	}
}

func TestSIGTERMDuringAnUpload(t *testing.T) {
	t.Parallel()
	var body bytes.Buffer
	archive := tar.NewWriter(&body)
	// Storing the last file would take far longer than the daemon is allowed for
	// shutting down.
	for i, file := range [][]byte{history(0, 1, 1), history(1, 30_000, 1)} {
		check(t, archive.WriteHeader(&tar.Header{Name: fmt.Sprint(i), Size: int64(len(file))}))
		_, err := archive.Write(file)
		check(t, err)
	}
	check(t, archive.Close())
	data := t.TempDir()
	p := startProcess(t, t.TempDir(), data)
	answered := make(chan int)
	go func() {
		status, _ := p.request(http.MethodPost, "/api/benchtail/v1/drops", &body)
		answered <- status
	}()
	eventually(t, "the first file", func() bool { return p.runs() > 0 })
	p.terminate()
	if status := <-answered; status == http.StatusOK {
		t.Error("the upload was acknowledged")
	}
	if n := startProcess(t, t.TempDir(), data).runs(); n != 1 {
		t.Errorf("got %d runs, want only that of the first file", n)
	}
}

func TestSIGTERMDuringOneLongFile(t *testing.T) {
	t.Parallel()
	drops := t.TempDir()
	check(t, os.WriteFile(filepath.Join(drops, "0"), history(0, 1, 1), 0o600))
	check(t, os.WriteFile(filepath.Join(drops, "1"), history(1, 30_000, 1), 0o600))
	p := startProcess(t, drops, t.TempDir())
	eventually(t, "the first file", func() bool { return p.runs() > 0 })
	p.terminate()
}

func TestSIGTERMDuringABackupThatNobodyReads(t *testing.T) {
	t.Parallel()
	p := startProcess(t, t.TempDir(), t.TempDir())
	// Make the backup larger than the socket buffers, so that the daemon blocks while
	// writing it.
	file, noise := history(0, 1, 1), make([]byte, 4<<10)
	for range 2 << 10 {
		_, _ = rand.Read(noise)
		file = append(base64.StdEncoding.AppendEncode(append(file, "# "...), noise), '\n')
	}
	if status, reply := p.request(http.MethodPost, "/api/benchtail/v1/drops", bytes.NewReader(file)); status != http.StatusOK {
		t.Fatal(reply)
	}
	resp, err := http.Post(p.url+"/api/benchtail/v1/backup", "", nil)
	check(t, err)
	defer resp.Body.Close()
	p.terminate()
	if n, err := new(bytes.Buffer).ReadFrom(resp.Body); err == nil {
		t.Errorf("all %d bytes came, or their loss did not show", n)
	}
}
