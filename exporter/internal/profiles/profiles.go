// Package profiles reads pprof files and folded stacks, and finds the functions
// whose cost differs between two sets of them. It knows nothing of the ledger.
package profiles

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Profile is a list of call stacks, each with what it cost.
type Profile struct {
	names  []string
	types  []string // what it counts, as pprof names it: cpu or alloc_space, say
	stacks []stack
	bytes  int // roughly its memory
}

// samplesType counts samples, and weightType is that of folded stacks with fractions.
const samplesType, weightType = "samples", "weight"

type stack struct {
	frames []int32   // indexes into names, the outermost first
	values []float64 // one for each type
}

const (
	// memoryFactor is how many times the size limit a profile may take in memory. A few
	// bytes of pprof can stand for a large structure, so size alone bounds nothing.
	memoryFactor = 8
	// maxNameLength is in characters. Templates give C++ functions names of any length.
	maxNameLength = 500
	// headBytes is how much of a file is looked at to tell whether it is pprof.
	headBytes = 4096
)

var (
	pprofEndings  = []string{".pprof"}
	foldedEndings = []string{".folded", ".collapsed"}
)

func hasEnding(name string, endings []string) bool {
	return slices.Contains(endings, path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
}

// Is reports whether a file is a profile, whole or broken, by its name or its start.
// An empty file is none: a profiler may create its file long before it fills it.
func Is(name string, data *io.SectionReader) bool {
	if data.Size() == 0 {
		return false
	} else if hasEnding(name, pprofEndings) || hasEnding(name, foldedEndings) {
		return true
	}
	plain, err := unpacked(io.NewSectionReader(data, 0, data.Size()))
	if err != nil {
		return false
	}
	head, _ := plain.Peek(headBytes) // A file may be shorter, and Parse reports any other error.
	return startsAsPprof(head) || startsAsFolded(plain)
}

func unpacked(r io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReaderSize(r, headBytes)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	plain, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, err
	}
	return bufio.NewReaderSize(plain, headBytes), nil
}

// A Limit bounds what one profile may take.
type Limit struct {
	// MiB bounds the file, what it unpacks to and, times memoryFactor, its memory.
	MiB int64
	// Reserve, if set, is told of memory before it is taken. Its error ends the reading.
	Reserve func(bytes int) error
}

// Allow refuses a file of too many bytes.
func (l Limit) Allow(size int64) error {
	if (size-1)>>20 >= l.MiB {
		return fmt.Errorf("the profile is larger than %d MiB (limits.profile_mib)", l.MiB)
	}
	return nil
}

// Parse reads a profile, which may be gzipped. An error is a [*result.Error], whose
// cause is [result.ErrIncomplete] if the file ends too early.
func Parse(name string, data []byte, limit Limit) (*Profile, error) {
	b := &builder{limit: limit, ids: map[string]int32{}}
	plain, err := b.unpack(data)
	switch {
	case err != nil:
	case hasEnding(name, pprofEndings) || startsAsPprof(plain[:min(len(plain), headBytes)]):
		err = b.readPprof(plain)
	default:
		err = b.readFolded(plain)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w, or is a damaged profile", result.ErrIncomplete)
	}
	if err != nil {
		return nil, &result.Error{File: name, Line: b.line, Err: err}
	}
	return &b.Profile, nil
}

// A builder makes a profile within a limit.
type builder struct {
	Profile
	limit Limit
	used  int
	ids   map[string]int32
	line  int // of folded stacks, for errors
}

func (b *builder) unpack(data []byte) ([]byte, error) {
	if err := b.limit.Allow(int64(len(data))); err != nil {
		return nil, err
	}
	open := func() (io.Reader, error) { return unpacked(bytes.NewReader(data)) }
	// The first pass only counts, so that too much is refused before it takes any memory.
	r, err := open()
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(io.Discard, io.LimitReader(r, b.limit.MiB<<20+1))
	if err != nil {
		return nil, err
	} else if b.limit.Allow(size) != nil {
		return nil, fmt.Errorf("the profile unpacks to more than %d MiB (limits.profile_mib)", b.limit.MiB)
	}
	if err := b.reserve(int(size)); err != nil {
		return nil, err
	}
	if r, err = open(); err != nil {
		return nil, err
	}
	plain := make([]byte, size)
	_, err = io.ReadFull(r, plain)
	return plain, err
}

func (b *builder) reserve(bytes int) error {
	if b.used += bytes; int64(b.used)>>20 >= memoryFactor*b.limit.MiB {
		return fmt.Errorf("reading the profile takes more than %d MiB of memory (%d times limits.profile_mib)", memoryFactor*b.limit.MiB, memoryFactor)
	} else if b.limit.Reserve != nil {
		return b.limit.Reserve(bytes)
	}
	return nil
}

// keep is reserve for memory that the finished profile holds.
func (b *builder) keep(bytes int) error {
	b.bytes += bytes
	return b.reserve(bytes)
}

// id returns the index of a function's name, which it makes safe to print.
func (b *builder) id(name string) (int32, error) {
	if id, ok := b.ids[name]; ok {
		return id, nil
	}
	if err := b.keep(150 + 2*len(name)); err != nil {
		return 0, err
	}
	id := int32(len(b.names))
	b.ids[strings.Clone(name)] = id
	b.names = append(b.names, display.Printable(fmt.Sprintf("%.*s", maxNameLength, name)))
	return id, nil
}

// addStack appends a stack with room for so many frames, and returns it.
func (b *builder) addStack(depth int) (*stack, error) {
	if err := b.keep(120 + 4*depth + 8*len(b.types)); err != nil {
		return nil, err
	}
	b.stacks = append(b.stacks, stack{make([]int32, 0, depth), make([]float64, len(b.types))})
	return &b.stacks[len(b.stacks)-1], nil
}

// A Set is the profiles of one side, whose costs are added up.
type Set []*Profile

// errSetFull is the error of [Set.Add] for a side with too much in its profiles.
var errSetFull = errors.New("the profiles before it take all the memory that one side may have")

// Add adds the profile that read returns, unless the set is full.
func (s *Set) Add(read func() (*Profile, error)) error {
	const maxBytes = 48 << 20
	held := 0
	for _, p := range *s {
		held += p.bytes
	}
	if held > maxBytes {
		return errSetFull
	}
	p, err := read()
	if err == nil {
		*s = append(*s, p)
	}
	return err
}

// Distance says how far a profile lies from a result file, given their slash-separated
// paths. It is 0 if it is named after it, as old.cpu.pprof is after old.txt, 1 in the
// same folder, and one more for each folder between them.
func Distance(profile, results string) int {
	if results = strings.TrimSuffix(results, ".gz"); strings.HasPrefix(profile, strings.TrimSuffix(results, path.Ext(results))+".") {
		return 0
	}
	a, b := strings.Split(profile, "/"), strings.Split(results, "/")
	for len(a) > 1 && len(b) > 1 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	return len(a) + len(b) - 1
}
