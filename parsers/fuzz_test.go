package parsers_test

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/parsers"
)

// FuzzParse looks for input that breaks a promise that parse checks, in the
// format that a sample's folder names and in the one that its content suggests.
func FuzzParse(f *testing.F) {
	fsys, names := samples(f)
	formats := parsers.Formats()
	for _, name := range names {
		folder, _, _ := strings.Cut(name, "/")
		f.Add(uint8(slices.Index(formats, folder)), fsys[name].Data)
	}
	f.Fuzz(func(t *testing.T, format uint8, data []byte) {
		original := bytes.Clone(data)
		_, _ = parse(t, sharedBytes(data), "in", formats[int(format)%len(formats)])
		_, _ = parse(t, sharedBytes(data), "in", "")
		if !bytes.Equal(data, original) {
			t.Error("Parse changed the bytes that it was given")
		}
	})
}

// sharedBytes is a file system of one file, "in", which it does not copy.
type sharedBytes []byte

func (sharedBytes) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }

func (b sharedBytes) ReadFile(name string) ([]byte, error) {
	if name != "in" {
		return nil, fs.ErrNotExist
	}
	return b, nil
}
