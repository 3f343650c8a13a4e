package ingest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// Files are read in slots, which bound their memory together. A file starts in a small
// slot, and is read again in the one large slot if it turns out to need more. So small
// files never wait for a large one.
const (
	smallSlots = 3
	// smallShare is how many times a small slot fits into the large one.
	smallShare = 6
)

type slots struct {
	small, large chan struct{}
	// uploads keeps a small slot for the drop folder.
	uploads chan struct{}
}

func newSlots() *slots {
	return &slots{small: make(chan struct{}, smallSlots), large: make(chan struct{}, 1), uploads: make(chan struct{}, smallSlots-1)}
}

// A slot is one file's right to memory. Without slots, it is large and never waits.
type slot struct {
	*slots
	held    []chan struct{}
	isLarge bool
}

func (s *slot) wait(ctx context.Context, of ...chan struct{}) error {
	for _, next := range of {
		select {
		case next <- struct{}{}:
			s.held = append(s.held, next)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// trySmall takes a small slot if one is free.
func (s *slot) trySmall() bool {
	select {
	case s.small <- struct{}{}:
		s.held = append(s.held, s.small)
		return true
	default:
		return false
	}
}

// enlarge gives up a small slot, and waits for the large one.
func (s *slot) enlarge(ctx context.Context) error {
	if s.isLarge {
		return nil
	}
	s.release()
	s.isLarge = true
	return s.wait(ctx, s.large)
}

func (s *slot) release() {
	for _, held := range s.held {
		<-held
	}
	s.held = nil
}

var errNeedsLargeSlot = errors.New("it needs more memory than a small file")

// A meter counts the memory that reading one file takes.
type meter struct {
	slot     *slot
	limitMiB int
	stopped  func() error
	// bytes are those of the files themselves, and parsed those of what was last made of them.
	bytes, parsed int
	// err is the first refusal. It is kept, since a parser may take it for a missing sidecar.
	err error
}

func (r *Reader) meter(ctx context.Context, s *slot) *meter {
	return &meter{slot: s, limitMiB: r.limits.ReadMemoryMiB, stopped: ctx.Err}
}

func (m *meter) reserveBytes(n int) error {
	m.bytes += n
	return m.check()
}

func (m *meter) reserve(n int) error {
	// Most calls are for a few bytes, so the limit is looked at once in 64 KiB.
	if m.parsed += n; m.parsed>>16 == (m.parsed-n)>>16 {
		return m.err
	}
	return m.check()
}

func (m *meter) check() error {
	switch used := m.bytes + m.parsed; {
	case m.err != nil:
	case used > m.limitMiB<<20:
		m.err = fmt.Errorf("reading it takes more than %d MiB of memory (limits.read_memory_mib): split it, or start a new file", m.limitMiB)
	case !m.slot.isLarge && used > m.limitMiB<<20/smallShare:
		m.err = errNeedsLargeSlot
	default:
		m.err = m.stopped()
	}
	return m.err
}

// reserveFile is reserveBytes for a whole file. One of many bytes takes long even if little
// is made of them, and must not come on top of the garbage that the last such file has left.
func (m *meter) reserveFile(n int) error {
	large := n > m.limitMiB<<20/smallShare/4
	if large && !m.slot.isLarge && m.err == nil {
		m.err = errNeedsLargeSlot
	}
	err := m.reserveBytes(n)
	if err == nil && n > 32<<20 {
		debug.FreeOSMemory()
	}
	return err
}

// unpacked sends an archive with much in it to the large slot, since it takes long.
func (m *meter) unpacked(n int64) error {
	if m.err == nil && !m.slot.isLarge && n > int64(m.limitMiB<<20/smallShare) {
		m.err = errNeedsLargeSlot
	}
	return m.check()
}
