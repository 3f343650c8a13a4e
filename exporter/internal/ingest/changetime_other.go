//go:build !linux

package ingest

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }
