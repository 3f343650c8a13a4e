package tail

import (
	"slices"
	"strings"
)

// An entry is a file that is due to be read.
type entry struct {
	name, lane string
	file       *file
	inode      int64
	number     int // counts up in the order in which files became due
}

// laneOf returns a file's first folder, which is mostly its suite. At the top of the drop
// folder, it is the start of the name, which rotating and compressing keep.
// The files of one lane are stored in order, and lanes may overtake each other.
func laneOf(name string) string {
	if folder, _, nested := strings.Cut(name, "/"); nested {
		return folder + "/"
	}
	if i := strings.IndexAny(name, ".-"); i >= 0 {
		return name[:i]
	}
	return name
}

// enqueue adds files to the backlog. Those of a lane that has none there go first, so
// that one suite's import does not hold up the others.
func (t *Tailer) enqueue(names []string) {
	if len(names) == 0 {
		return
	}
	busy := map[string]bool{}
	for _, e := range t.backlog {
		busy[e.lane] = true
	}
	var first []entry
	for _, name := range names {
		f := t.files[name]
		f.queued = true
		t.numbered++
		e := entry{name: name, lane: laneOf(name), file: f, inode: f.stamp.Inode, number: t.numbered}
		if t.unread.Store(e.inode, e.number); busy[e.lane] {
			t.backlog = append(t.backlog, e)
		} else {
			first = append(first, e)
		}
	}
	t.backlog = append(first, t.backlog...)
}

func (t *Tailer) dequeue(e entry) {
	e.file.queued = false
	t.unread.CompareAndDelete(e.inode, e.number)
}

// overtakes reports whether the file with this inode was due before e, and is still unread.
// It is safe for concurrent use.
func (t *Tailer) overtakes(e entry, inode int64) bool {
	number, unread := t.unread.Load(inode)
	return inode != 0 && unread && number.(int) < e.number
}

// hasRead reports whether all entries up to a number have been read.
func (t *Tailer) hasRead(number int) bool {
	for _, j := range t.slow {
		if j.number <= number {
			return false
		}
	}
	return !slices.ContainsFunc(t.backlog, func(e entry) bool { return e.number <= number })
}
