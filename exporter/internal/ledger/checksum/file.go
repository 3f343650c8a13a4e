package checksum

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// The functions of this file are for a file that SQLite does not have open: closing
// it here would release SQLite's locks.

// Present reports whether the file at path exists and is meant to have checksums.
func Present(path string) (bool, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	page := make([]byte, PageSize)
	if _, err := f.ReadAt(page, 0); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	// One flipped bit can clear the count of reserved bytes, and must not turn the checks off.
	reserved := page[reserveOffset]
	page[reserveOffset] = Size
	return reserved != 0 || intact(page, 1), nil
}

// SetAll gives every page of a file its checksum.
func SetAll(path string) error {
	return editPages(path, func(page []byte, number uint32) bool {
		Set(page, number)
		return true
	})
}

// CorrectAll calls correct for each damaged page of a file, and returns how many it put right.
func CorrectAll(path string) (corrected int, err error) {
	err = editPages(path, func(page []byte, number uint32) bool {
		if intact(page, number) || !correct(page, number) {
			return false
		}
		corrected++
		return true
	})
	return corrected, err
}

// editPages passes each page to edit, and writes back those for which it reports true.
func editPages(path string, edit func(page []byte, number uint32) bool) (err error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	page := make([]byte, PageSize)
	for offset := int64(0); ; offset += PageSize {
		if _, err := f.ReadAt(page, offset); errors.Is(err, io.EOF) {
			return f.Sync()
		} else if err != nil {
			return err
		}
		if edit(page, pageAt(offset)) {
			if _, err := f.WriteAt(page, offset); err != nil {
				return err
			}
		}
	}
}

func pageAt(offset int64) uint32 { return uint32(offset/PageSize + 1) }
