package ingest

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	temporaryEndings = []string{
		".tmp", ".temp", ".swp", ".swo", ".swx", ".bak", ".orig", ".lock", // editors
		".part", ".partial", ".filepart", ".download", ".crdownload", ".opdownload", ".aria2", // downloads
	}
	systemNames = []string{"thumbs.db", "desktop.ini", "__macosx", "lost+found"}
)

// Ignores reports whether the file or folder at a path below the drop folder is
// ignored, with all that is in it.
func (r *Reader) Ignores(dropPath string) bool {
	return slices.ContainsFunc(strings.Split(dropPath, "/"), hiddenOrTemporary) ||
		slices.ContainsFunc(r.ignore, func(pattern string) bool {
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			return doublestar.MatchUnvalidated(strings.Trim(pattern, "/")+"/**", dropPath)
		})
}

// Visible returns a path changed so that none of its parts is hidden or
// temporary, for a file that a user has asked for by name.
func Visible(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if hiddenOrTemporary(part) {
			parts[i] = "_" + part + "_"
		}
	}
	return strings.Join(parts, "/")
}

func hiddenOrTemporary(base string) bool {
	base = strings.ToLower(base)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$") || strings.HasSuffix(base, "~") ||
		strings.HasPrefix(base, "#") && strings.HasSuffix(base, "#") ||
		slices.Contains(temporaryEndings, path.Ext(base)) || slices.Contains(systemNames, base)
}
