package checksum

import "sync"

const walHeaderSize, frameHeaderSize = 32, 24

// walSums holds the checksums of the pages in the write-ahead log, by frame. They
// cannot be stored in the pages, which SQLite has summed up itself by the time that
// they are written. It verifies its own sums only when it recovers from a crash.
type walSums struct {
	mu   sync.Mutex
	sums map[int64]uint64
}

// frameAt returns the frame at an offset of the log, and the offset into that
// frame's page, which is negative for a header.
func frameAt(offset int64) (frame, intoPage int64) {
	const frameSize = frameHeaderSize + PageSize
	return (offset - walHeaderSize) / frameSize, (offset-walHeaderSize)%frameSize - frameHeaderSize
}

func (w *walSums) record(data []byte, offset int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if frame, into := frameAt(offset); into == 0 && len(data) == PageSize {
		w.sums[frame] = sum(data, 0)
	} else if into >= 0 {
		delete(w.sums, frame) // SQLite may split a write in two around a sync.
	}
}

// verify reports whether data is what was written, and if not, whether it could be
// corrected. Nothing could correct it later, when these sums are gone.
func (w *walSums) verify(data []byte, offset int64) (valid, corrected bool) {
	frame, into := frameAt(offset)
	w.mu.Lock()
	want, known := w.sums[frame]
	w.mu.Unlock()
	if !known || into != 0 || len(data) != PageSize || sum(data, 0) == want {
		return true, false
	}
	return false, flipBack(data, 0, want)
}
