package page

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
)

// routeAssets adds the assets to mux, and returns the URL of each by name. A URL
// includes a hash of the content, so browsers may cache it forever.
func routeAssets(mux *http.ServeMux) map[string]string {
	addresses := map[string]string{}
	entries, _ := fs.ReadDir(files, "assets") // Embedded files cannot fail.
	for _, entry := range entries {
		path := "assets/" + entry.Name()
		data, _ := files.ReadFile(path)
		addresses[entry.Name()] = fmt.Sprintf("%s?v=%.6x", path, sha256.Sum256(data))
		mux.HandleFunc("GET /"+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
			http.ServeFileFS(w, r, files, path)
		})
	}
	return addresses
}
