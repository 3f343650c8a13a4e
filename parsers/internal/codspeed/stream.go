package codspeed

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/tinylib/msgp/msgp"

	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxUnpacked is some 60 million events.
	maxUnpacked = 4 << 30
	// maxWindow is the largest window that the zstd tool accepts by default.
	maxWindow = 128 << 20
	maxString = 1 << 10
)

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// unpack returns the events of an artifact as MessagePack. Early runners did
// not compress them.
func unpack(raw []byte) (io.ReadCloser, error) {
	if !bytes.HasPrefix(raw, zstdMagic) {
		return io.NopCloser(bytes.NewReader(raw)), nil
	}
	dec, err := zstd.NewReader(bytes.NewReader(raw), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return dec.IOReadCloser(), nil
}

// windowSize returns how much of its output the decompressor keeps.
func windowSize(raw []byte) int {
	var h zstd.Header
	_ = h.Decode(raw) // Without a header, nothing is kept.
	if h.SingleSegment {
		h.WindowSize = h.FrameContentSize
	}
	return int(min(h.WindowSize, maxWindow))
}

// checkSize decompresses raw and discards the output, which is much faster than
// decoding it. So a file that is too large or unfinished is rejected early.
func checkSize(raw []byte, limit int64) error {
	stream, err := unpack(raw)
	if err != nil {
		return err
	}
	defer stream.Close()
	n, err := io.Copy(io.Discard, io.LimitReader(stream, limit+1))
	if n > limit {
		return fmt.Errorf("the allocation events unpack to more than the limit of %d MiB: split the benchmarks over several runs of CodSpeed", limit>>20)
	}
	return describe(err)
}

func describe(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, msgp.ErrShortBytes):
		return result.ErrIncomplete
	default:
		return fmt.Errorf("invalid zstd or MessagePack: %w", err)
	}
}

type eventKind uint8

const (
	other eventKind = iota // such as Mmap, which allocators call themselves
	allocate
	free
)

var eventKinds = map[string]eventKind{"Malloc": allocate, "Calloc": allocate, "AlignedAlloc": allocate, "Realloc": allocate, "Free": free}

// An event is one call of the allocator. Only a Realloc has an oldAddr.
type event struct {
	time, pid, addr, oldAddr, size uint64
	kind                           eventKind
}

type eventReader struct {
	*msgp.Reader
	scratch []byte
}

func newEventReader(stream io.Reader) *eventReader {
	r := msgp.NewReader(stream)
	r.SetMaxStringLength(maxString)
	r.SetMaxRecursionDepth(32)
	return &eventReader{Reader: r}
}

// more reports whether next has something to return: an event or an error.
func (r *eventReader) more() bool {
	_, err := r.R.PeekByte()
	return !errors.Is(err, io.EOF)
}

func (r *eventReader) next() (e event, err error) {
	fields, err := r.ReadMapHeader()
	var typed, timed bool
	for ; fields > 0 && err == nil; fields-- {
		var key []byte
		if key, err = r.ReadMapKeyPtr(); err != nil {
			break
		}
		switch string(key) {
		case "timestamp":
			e.time, err = r.ReadUint64()
			timed = true
		case "pid":
			e.pid, err = r.ReadUint64()
		case "addr":
			e.addr, err = r.ReadUint64()
		case "old_addr":
			e.oldAddr, err = r.optional()
		case "size":
			e.size, err = r.optional()
		case "type":
			r.scratch, err = r.ReadStringAsBytes(r.scratch)
			e.kind, typed = eventKinds[string(r.scratch)], true
		default:
			err = r.Skip()
		}
	}
	if err == nil && (!typed || !timed) {
		return e, errors.New("an allocation event lacks its type or its timestamp")
	}
	return e, describe(err)
}

// optional reads a number that may be nil or, in events that are no allocation,
// negative. Both give 0.
func (r *eventReader) optional() (uint64, error) {
	if r.IsNil() {
		return 0, r.ReadNil()
	}
	if t, err := r.NextType(); err == nil && t == msgp.IntType {
		n, err := r.ReadInt64()
		return uint64(max(n, 0)), err
	}
	return r.ReadUint64()
}
