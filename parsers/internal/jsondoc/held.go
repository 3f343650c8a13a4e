package jsondoc

import (
	"bytes"

	"github.com/benchtail/benchtail/parsers/internal/memory"
)

// held counts the memory of a file's documents. They are decoded one after another,
// so the largest decides.
type held struct {
	meter *memory.Meter
	most  int
}

func (h *held) atLeast(size int) {
	if size > h.most {
		h.meter.Take(size - h.most)
		h.most = size
	}
}

// countDecoded counts what d will hold once it is decoded.
func (d *Document) countDecoded() {
	if d.held.meter == nil {
		return
	}
	if d.size == 0 && (d.index > 0 || startsLine(d.body, '{')) {
		_ = d.Check() // It finds where d ends. Decoding gives the error again.
	}
	body := d.body
	if d.size > 0 {
		body = body[:d.size]
	}
	count := func(s string) int { return bytes.Count(body, []byte(s)) }
	d.held.atLeast(len(body)/2 + 300*(count("{")+count("null")) + 32*(count(",")+count("[")))
}
