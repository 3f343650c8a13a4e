package codspeed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/memory"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxReorder is how many places out of order an event may be recorded.
	maxReorder = 1 << 16
	// maxLive bounds the memory of a replay.
	maxLive = 1 << 23
)

// isMemory checks the name too, since a file that is cut short may not unpack as far
// as its first event.
func isMemory(src *source.File) bool {
	if strings.HasSuffix(src.Name, "MemtrackArtifact.msgpack") {
		return true
	}
	const fixmap = 0x80
	if len(src.Raw) == 0 || src.Raw[0]&0xf0 != fixmap && !bytes.HasPrefix(src.Raw, zstdMagic) {
		return false
	}
	stream, err := unpack(src.Raw)
	if err != nil {
		return false
	}
	defer stream.Close()
	e, err := newEventReader(io.LimitReader(stream, maxString)).next()
	return err == nil && e.pid != 0
}

func readMemory(src *source.File, out *builder.File) error {
	windows, err := readWindows(src)
	if err != nil {
		return err
	}
	if len(src.Raw) < len(zstdMagic) {
		return result.ErrIncomplete
	}
	out.Memory.Take(windowSize(src.Raw))
	if err := checkSize(src.Raw, maxUnpacked); err != nil {
		return err
	}
	r := replay{windows: windows, memory: out.Memory}
	if err := r.run(src.Raw); err != nil {
		return err
	}
	if r.live == nil {
		return errors.New("no allocation event lies in any sample of " + timestampsName + ": the two files may be of different runs")
	}

	peak := out.Measure("peak_allocated_bytes", unit.Bytes)
	total := out.Measure(result.AllocatedBytes, unit.Bytes)
	count := out.Measure(result.Allocations, unit.Cost)
	for _, w := range windows {
		if w.uri == "" {
			out.Warnf("left out a sample that no benchmark's name follows")
			continue
		}
		b := workload(out, w.uri)
		b.Add(phase.Total, peak, w.peak)
		b.Add(phase.Total, total, w.total)
		b.Add(phase.Total, count, w.count)
	}
	return nil
}

// A replay follows the heap through each window, starting from an empty one.
type replay struct {
	memory   *memory.Meter
	mostLive int
	windows  []window // those that are not over
	now      uint64
	live     map[block]uint64 // sizes; nil before the first event in a window
	size     float64
}

type block struct{ pid, addr uint64 }

// run plays the events in the order of time. Threads record theirs nearly in
// that order, so only the latest are held back to be sorted.
func (r *replay) run(raw []byte) error {
	stream, err := unpack(raw)
	if err != nil {
		return err
	}
	defer stream.Close()
	var held []event
	for in := newEventReader(stream); in.more(); {
		e, err := in.next()
		if err != nil {
			return err
		}
		if e.kind != other {
			held = append(held, e)
		}
		if len(held) == 2*maxReorder {
			if err := r.playEarliest(held, maxReorder); err != nil {
				return err
			}
			held = slices.Delete(held, 0, maxReorder)
		}
	}
	return r.playEarliest(held, len(held))
}

func (r *replay) playEarliest(events []event, n int) error {
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.time, b.time) })
	for _, e := range events[:n] {
		if e.time < r.now {
			return fmt.Errorf("an allocation event is out of order by more than the limit of %d events", maxReorder)
		}
		if r.play(e); len(r.live) > maxLive {
			return fmt.Errorf("%.200s holds more than the limit of %d allocations at once", r.windows[0].uri, maxLive)
		}
		if len(r.live) > r.mostLive {
			r.memory.Take(48)
			r.mostLive++
		}
	}
	return nil
}

func (r *replay) play(e event) {
	r.now = e.time
	for len(r.windows) > 0 && r.windows[0].end < e.time {
		if r.windows, r.size = r.windows[1:], 0; len(r.live) > 0 {
			r.live = map[block]uint64{}
		}
	}
	if len(r.windows) == 0 || e.time < r.windows[0].start {
		return
	}
	if r.live == nil {
		r.live = map[block]uint64{}
	}
	// If an address is allocated again, it must have been freed, even if no event says so.
	r.free(block{e.pid, e.addr})
	if e.kind == free || e.addr == 0 { // An allocation that fails returns null.
		return
	}
	r.free(block{e.pid, e.oldAddr})
	r.live[block{e.pid, e.addr}] = e.size
	r.size += float64(e.size)

	w := &r.windows[0]
	w.peak, w.total, w.count = max(w.peak, r.size), w.total+float64(e.size), w.count+1
}

func (r *replay) free(b block) {
	r.size -= float64(r.live[b])
	delete(r.live, b)
}
