package parsers_test

import (
	"strings"
	"testing"
)

// fuzzOneFormat is like FuzzParse for one format, and so gets further into it.
func fuzzOneFormat(f *testing.F, format string) {
	f.Helper()
	fsys, names := samples(f)
	for _, name := range names {
		if strings.HasPrefix(name, format+"/") {
			f.Add(fsys[name].Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) { _, _ = parse(t, sharedBytes(data), "in", format) })
}

func FuzzCSV(f *testing.F)     { fuzzOneFormat(f, "csv") }
func FuzzGbench(f *testing.F)  { fuzzOneFormat(f, "gbench") }
func FuzzGobench(f *testing.F) { fuzzOneFormat(f, "gobench") }
func FuzzNsight(f *testing.F)  { fuzzOneFormat(f, "nsight") }
