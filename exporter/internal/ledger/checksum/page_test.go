package checksum

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestOneFlippedBitIsCorrectedAndTwoAreNot(t *testing.T) {
	sound := make([]byte, PageSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sound)
	Set(sound, 7)
	if !intact(sound, 7) || intact(sound, 8) || intact(make([]byte, PageSize), 7) {
		t.Error("a page must be valid only in its own place, and never when it is all zeros")
	}
	bits := []int{covered*8 - 1, covered * 8, PageSize*8 - 1}
	for bit := 0; bit < PageSize*8; bit += 257 {
		bits = append(bits, bit)
	}
	for _, bit := range bits {
		page := bytes.Clone(sound)
		page[bit/8] ^= 1 << (bit % 8)
		twice := bytes.Clone(page)
		twice[0] ^= 2
		if intact(page, 7) || !correct(page, 7) || !bytes.Equal(page, sound) {
			t.Errorf("bit %d was not corrected", bit)
		}
		if intact(twice, 7) || correct(twice, 7) {
			t.Errorf("bit %d and another passed", bit)
		}
	}
}
