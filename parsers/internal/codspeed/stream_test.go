package codspeed

import (
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestSizeLimit(t *testing.T) {
	const size = 2 << 20
	enc, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	packed := enc.EncodeAll(make([]byte, size), nil)
	if err := checkSize(packed, size); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := checkSize(packed, size/2); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("past the limit: %v", err)
	}
}
