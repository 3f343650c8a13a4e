package tail

import (
	"path"
	"slices"
	"strings"
)

var (
	temporaryEndings = []string{
		".tmp", ".temp", ".swp", ".swo", ".swx", ".bak", ".orig", ".lock", // editors
		".part", ".partial", ".filepart", ".download", ".crdownload", ".opdownload", ".aria2", // downloads
	}
	systemNames = []string{"thumbs.db", "desktop.ini", "__macosx", "lost+found"}
)

// Ignored reports whether a file or folder of the given base name is hidden or
// temporary, and so is passed over.
func Ignored(base string) bool {
	base = strings.ToLower(base)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$") || strings.HasSuffix(base, "~") ||
		strings.HasPrefix(base, "#") && strings.HasSuffix(base, "#") ||
		slices.Contains(temporaryEndings, path.Ext(base)) || slices.Contains(systemNames, base)
}
