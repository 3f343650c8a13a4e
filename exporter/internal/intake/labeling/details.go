package labeling

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// maxDetailBytes bounds a run's details, which are held in memory.
const maxDetailBytes = 2048

// AddDetail gives l a detail, unless it has one with that key.
func AddDetail(l *result.Labels, key, value string) error {
	if key, value = tidyText(key), tidyText(value); key == "" || strings.Contains(key, "=") {
		return fmt.Errorf("%q cannot be the key of a detail", key)
	}
	details := l.DetailMap()
	if _, has := details[key]; has || value == "" {
		return nil
	}
	details[key] = value
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(details)) {
		lines = append(lines, key+"="+details[key])
	}
	if l.Details = strings.Join(lines, "\n"); len(l.Details) > maxDetailBytes {
		return fmt.Errorf("the details are longer than %d bytes", maxDetailBytes)
	}
	return nil
}

// addDetails takes lines of KEY=VALUE.
func addDetails(l *result.Labels, text string) error {
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(line, "=")
		if !ok {
			return fmt.Errorf("the detail %q is not like driver=550.54", strings.TrimSpace(line))
		}
		if err := AddDetail(l, key, value); err != nil {
			return err
		}
	}
	return nil
}
