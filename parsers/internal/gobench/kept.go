package gobench

import (
	"bytes"
	"fmt"
	"io"

	"github.com/benchtail/benchtail/parsers/internal/label"
)

// A keptLine is one that benchfmt should see. Most are not copied from the file.
type keptLine struct {
	number int // in the file
	text   []byte
}

// headerLines returns the lines that decide the track of a further result: the last
// of each such key, and each Unit line once. They get the log prefix back.
func headerLines(lines []keptLine, logPrefix []byte, running bool) (text []byte) {
	var keys []string
	last := map[string][]byte{}
	for _, line := range lines {
		if bytes.HasPrefix(line.text, []byte(prefix)) {
			continue
		}
		key := line.text
		if !bytes.HasPrefix(key, []byte("Unit ")) {
			key, _, _ = bytes.Cut(key, []byte(":"))
		}
		if label.IsPerRun(string(key)) {
			continue
		}
		if last[string(key)] == nil {
			keys = append(keys, string(key))
		}
		last[string(key)] = line.text
	}
	for _, key := range keys {
		text = fmt.Appendf(text, "%s%s\n", logPrefix, last[key])
	}
	if !running { // Without PASS, the key pkg would say that a package is still running.
		text = fmt.Appendf(text, "%sPASS\n", logPrefix)
	}
	return text
}

// A keptReader reads lines as one text.
type keptReader struct {
	lines []keptLine
	done  int // how much of the first has been read
}

func (r *keptReader) Read(p []byte) (n int, err error) {
	if len(r.lines) == 0 {
		return 0, io.EOF
	}
	for n < len(p) && len(r.lines) > 0 {
		copied := copy(p[n:], r.lines[0].text[r.done:])
		if n += copied; n == len(p) {
			r.done += copied
			break
		}
		p[n] = '\n'
		n++
		r.lines, r.done = r.lines[1:], 0
	}
	return n, nil
}
