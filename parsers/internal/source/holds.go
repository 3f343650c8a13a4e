package source

import (
	"bytes"
)

// OneRow estimates what a format holds that splits one line at a time.
func OneRow(f *File) (most int) {
	for line := range bytes.Lines(f.Text) {
		if len(line) > 4<<10 {
			most = max(most, 4*len(line)+200*count(line, ",;\t| "))
		}
	}
	return most
}

// AllRows estimates what a format holds that keeps all lines, or elements, until it has read the last.
func AllRows(f *File) int {
	return 2*len(f.Text) + 300*count(f.Text, "\n") + 48*count(f.Text, ",;\t|<=") + OneRow(f)
}

func count(text []byte, chars string) (n int) {
	for i := range len(chars) {
		n += bytes.Count(text, []byte{chars[i]})
	}
	return n
}
