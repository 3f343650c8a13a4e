package text_test

import (
	"testing"

	"github.com/benchtail/benchtail/parsers/internal/text"
)

func TestDecode(t *testing.T) {
	for in, want := range map[string]string{
		"a\r\r\nb":             "a\nb",
		"10%\r\x1b[Kdone\t1\n": "10%\ndone\t1\n",
		"\ufeffa\n\ufeffb\n":   "a\nb\n",
		"\x1b]8;;u\x1b\\a\x1b]8;;\a\x1b(B\x1b[1;32mb\x1b[": "ab",
		"caf\xe9\n":                      "caf\xe9\n",
		"\xff\xfea\x00b":                 "a",
		"2026-03-02T10:15:01Z,fib,a Z b": "2026-03-02T10:15:01Z,fib,a Z b",
	} {
		if got, err := text.Decode([]byte(in)); err != nil || string(got) != want {
			t.Errorf("Decode(%q) = %q, %v, want %q", in, got, err, want)
		}
	}
}

func TestCleanTextIsNotCopied(t *testing.T) {
	in := []byte("12 µs\n")
	if got, err := text.Decode(in); err != nil || &got[0] != &in[0] {
		t.Errorf("Decode returned a copy, or %v", err)
	}
}
