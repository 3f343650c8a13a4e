//go:build !linux

package ingest

import "io/fs"

func inodeOf(fs.FileInfo) (changed, number int64) { return 0, 0 }
