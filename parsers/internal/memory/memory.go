// Package memory counts what parsing a file holds, so that it can be stopped before
// it holds too much. The counts are estimates, and are the same on every machine.
package memory

// A Meter passes counts on to the caller of the parsers. A nil Meter counts nothing.
type Meter struct {
	reserve func(bytes int) error
	held    int
}

// New returns a Meter that asks reserve, or nil if that is nil.
func New(reserve func(bytes int) error) *Meter {
	if reserve == nil {
		return nil
	}
	return &Meter{reserve: reserve}
}

type refusal struct{ error }

// Take counts bytes that are about to be held or, if negative, are no longer. A refusal
// unwinds to [Catch], since readers take other errors for a bad line or another format.
func (m *Meter) Take(bytes int) {
	if m == nil {
		return
	}
	m.held += bytes
	if err := m.reserve(bytes); err != nil {
		panic(refusal{err})
	}
}

// Held returns the bytes that have been taken and not given back.
func (m *Meter) Held() int {
	if m == nil {
		return 0
	}
	return m.held
}

// Catch must be deferred. It stores the error of a refused [Meter.Take] in err.
func Catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case refusal:
		*err = p.error
	default:
		panic(p)
	}
}
