package result

import (
	"errors"
	"fmt"
)

// ErrIncomplete is the cause when a file ends before its content does, as it
// will while a runner is still writing it.
var ErrIncomplete = errors.New("the file ends too early")

// An Error says where a file could not be read, and why.
type Error struct {
	// File is the result file, or the sidecar that has the error.
	File string
	// Line and Column count from 1, and are 0 where they do not apply.
	Line, Column int
	// Onward reports that the lines below would be misread if this one were left out.
	Onward bool
	Err    error
}

func (e *Error) Error() string {
	switch {
	case e.Line == 0:
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	case e.Column == 0:
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	default:
		return fmt.Sprintf("%s:%d:%d: %v", e.File, e.Line, e.Column, e.Err)
	}
}

func (e *Error) Unwrap() error { return e.Err }
