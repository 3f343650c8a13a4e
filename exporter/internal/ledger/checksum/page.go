// Package checksum gives each page of an SQLite file a checksum, and verifies it
// whenever SQLite reads the page.
//
// A checksum of each row would not do: a flipped bit in an index or in a page's
// header hides rows, and no row shows that. SQLite's own cksumvfs extension works
// in the same way as this package, but the driver does not include it.
package checksum

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

const (
	// PageSize is the only page size that this package supports.
	PageSize = 8192
	// Size is the number of bytes that SQLite must reserve at the end of each page.
	Size = 8

	covered = PageSize - Size
	// reserveOffset is where the file's header has the number of reserved bytes.
	reserveOffset = 20
	// SQLite never uses the page at 1 GiB, where it takes its locks.
	lockPage = 1<<30/PageSize + 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// sum is two CRCs that processors compute in hardware. One locates a flipped bit,
// and the other confirms it. Both start from the page's number, so that a page in
// the wrong place fails too.
func sum(page []byte, number uint32) uint64 {
	return uint64(crc32.Update(number, crc32.IEEETable, page[:covered]))<<32 | uint64(crc32.Update(number, castagnoli, page[:covered]))
}

func stored(page []byte) uint64 { return binary.LittleEndian.Uint64(page[covered:]) }

// Set writes the checksum of a page into its last bytes. Pages count from 1.
func Set(page []byte, number uint32) {
	binary.LittleEndian.PutUint64(page[covered:], sum(page, number))
}

// intact reports whether a page matches its checksum.
func intact(page []byte, number uint32) bool {
	return stored(page) == sum(page, number) || number == lockPage
}

// correct puts right a page in which one bit has flipped. It reports false, and
// leaves the page as it is, if the damage is any other.
func correct(page []byte, number uint32) bool {
	want := stored(page)
	if bits.OnesCount64(want^sum(page, number)) == 1 {
		Set(page, number)
		return true
	}
	return flipBack(page, number, want)
}

// flipBack looks for the bit whose flip gives a page the sum want. A CRC is linear,
// so the change that a flip makes to it depends only on the bit's distance from the end.
func flipBack(page []byte, number uint32, want uint64) bool {
	difference, change := uint32(want^sum(page, number)), uint32(1)
	for bit := covered*8 - 1; bit >= 0; bit-- {
		if change = change>>1 ^ crc32.Castagnoli*(change&1); change != difference {
			continue
		}
		if page[bit/8] ^= 1 << (bit % 8); sum(page, number) == want {
			return true
		}
		page[bit/8] ^= 1 << (bit % 8)
	}
	return false
}
