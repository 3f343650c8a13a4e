package push

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
)

// Save writes a bundle below dir with a benchtail.json of its labels, and returns
// its folder. The folder is named by a hash of the content, so that the bundles of
// many jobs can be unpacked into one drop folder.
func (b *Bundle) Save(dir string) (string, error) {
	sidecar, err := json.MarshalIndent(b.Labels, "", "  ")
	if err != nil {
		return "", err
	}
	content := sha256.New()
	content.Write(sidecar)
	if err := b.each(func(_ string, data []byte) error {
		_, err := content.Write(data)
		return err
	}); err != nil {
		return "", err
	}
	// If the labels name no suite, the daemon takes it from the first folder.
	suite := ingest.Visible(strings.NewReplacer("/", "_", `\`, "_").Replace(b.Suite))
	folder := filepath.Join(dir, suite, fmt.Sprintf("%.8x", content.Sum(nil)))

	write := func(name string, data []byte) error {
		name = filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return os.WriteFile(name, data, 0o644)
	}
	// Write the labels first: if dir is a drop folder, the results may be read at once.
	if err := write(labeling.SidecarName, append(sidecar, '\n')); err != nil {
		return "", err
	}
	return folder, b.each(write)
}
