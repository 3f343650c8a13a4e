package source

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/benchtail/benchtail/parsers/result"
)

// lastWords match the line with which go test, cargo, Google Benchmark or JMH ends.
var lastWords = regexp.MustCompile(`^(?:PASS$|\{.*"Action":"(?:pass|skip)","Package":"[^"]*"(?:,"Elapsed"|\})|ok\s+\S+\s|\?\s.*\[no test files\]|test result: ok|Failed to match any benchmarks|No matching benchmarks)`)

// NoResults returns the error for a log that has no result. Its cause is
// [result.ErrIncomplete] even if the log looks finished, since another package or
// target may follow.
func NoResults(f *File) error {
	log := bytes.TrimSpace(f.Text)
	if lastWords.Match(log[bytes.LastIndexByte(log, '\n')+1:]) {
		return ranNothingError{}
	}
	return fmt.Errorf("%w: it holds no result so far", result.ErrIncomplete)
}

type ranNothingError struct{}

func (ranNothingError) Error() string {
	return "the log is complete, but no benchmark ran: check the command and its filter, such as go test's -bench"
}

func (ranNothingError) Unwrap() error { return result.ErrIncomplete }
