package gobench

import "io"

// A keptLine is one that benchfmt should see. Most are not copied from the file.
type keptLine struct {
	number int // in the file
	text   []byte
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
