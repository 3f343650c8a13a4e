package profiles

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 1 << 20

// lineProtocol is the end of a line of line protocol, which also ends in a number.
var lineProtocol = regexp.MustCompile(` [^\s;=]+=[^\s;]+$`)

func lines(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	return scanner
}

// cutCount splits a line such as "main;parse;scan 12".
func cutCount(line string) (frames string, count float64, ok bool) {
	i := strings.LastIndexByte(line, ' ')
	if i < 0 || strings.Trim(line[i+1:], "0123456789.") != "" {
		return "", 0, false
	}
	count, err := strconv.ParseFloat(line[i+1:], 64)
	return strings.TrimSpace(line[:i]), count, err == nil && count < 1e30
}

// startsAsFolded asks for calls in half of the first lines, so that a table or a log does not pass.
func startsAsFolded(r io.Reader) bool {
	const enough = 20
	seen, calls := 0, 0
	for scanner := lines(io.LimitReader(r, enough*maxLineBytes)); seen < enough && scanner.Scan(); {
		line := strings.TrimSpace(scanner.Text())
		if line == "" {
			continue
		}
		frames, _, ok := cutCount(line)
		if !ok || strings.ContainsAny(frames, "\t\x00") || lineProtocol.MatchString(frames) {
			return false
		}
		if seen++; strings.Contains(frames, ";") {
			calls++
		}
	}
	return calls > 0 && 2*calls >= seen
}

func (b *builder) readFolded(data []byte) error {
	b.types = []string{samplesType}
	scanner := lines(bytes.NewReader(data))
	for b.line = 1; scanner.Scan(); b.line++ {
		line := strings.TrimSpace(scanner.Text())
		if line == "" {
			continue
		}
		frames, count, ok := cutCount(line)
		if !ok && !scanner.Scan() && !bytes.HasSuffix(bytes.TrimRight(data, "\x00"), []byte("\n")) {
			return io.ErrUnexpectedEOF
		} else if !ok {
			return fmt.Errorf(`expected a stack and a count, as in "main;parse 12", and found %.60q`, line)
		}
		s, err := b.addStack(1 + strings.Count(frames, ";"))
		if err != nil {
			return err
		}
		if s.values[0] = count; count != math.Trunc(count) {
			b.types[0] = weightType
		}
		for name := range strings.SplitSeq(frames, ";") {
			id, err := b.id(name)
			if err != nil {
				return err
			}
			s.frames = append(s.frames, id)
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return errors.New("the line is longer than 1 MiB")
	}
	return scanner.Err()
}
