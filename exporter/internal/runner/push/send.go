package push

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
)

const archiveName = "upload.tar.gz"

// A Sender uploads bundles as parts of one upload.
type Sender struct {
	Client api.Client
	// RetryFor is how long each bundle is retried. A retry does no harm, since the
	// daemon recognises duplicates.
	RetryFor time.Duration
	OnRetry  func(err error, pause time.Duration)

	id string
}

// Send returns what became of each file, once the daemon has stored them.
func (s *Sender) Send(ctx context.Context, b *Bundle) ([]api.UploadedFile, error) {
	if s.id == "" {
		s.id = rand.Text()
	}
	body, err := b.archive()
	if err != nil {
		return nil, err
	}
	params := url.Values{api.NameParam: {archiveName}, api.UploadParam: {s.id}}
	for name, value := range labeling.All(b.Labels) {
		params.Set(name, value)
	}
	files, err := backoff.Retry(ctx, func() ([]api.UploadedFile, error) {
		files, err := s.Client.Upload(ctx, params, body)
		if status, ok := errors.AsType[*api.StatusError](err); ok && !status.Temporary() {
			err = backoff.Permanent(err)
		}
		return files, err
	}, backoff.WithMaxElapsedTime(max(s.RetryFor, time.Nanosecond)), backoff.WithNotify(s.OnRetry))
	for i := range files {
		files[i].Name = strings.TrimPrefix(files[i].Name, archiveName+"/")
		files[i].Cause = strings.TrimPrefix(files[i].Cause, archiveName+"/")
	}
	return files, err
}

func (b *Bundle) archive() ([]byte, error) {
	var body bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&body, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(compressor)
	if err := b.each(func(name string, data []byte) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o644}); err != nil {
			return err
		}
		_, err := archive.Write(data)
		return err
	}); err != nil {
		return nil, err
	}
	err = errors.Join(archive.Close(), compressor.Close())
	return body.Bytes(), err
}

// each visits the files under the names that they are sent with.
func (b *Bundle) each(visit func(name string, data []byte) error) error {
	one := func(fsys fs.FS, name, as string) error {
		data, err := fs.ReadFile(fsys, name)
		if err != nil {
			return err
		}
		return visit(ingest.Visible(strings.TrimPrefix(as, b.top+"/")), data)
	}
	// Profiles go first, so that an alert which the results raise can name a function.
	for _, p := range b.profiles {
		if err := one(p.FS, p.Name, p.as); err != nil {
			return err
		}
	}
	for _, name := range b.names {
		if err := one(b.fsys, name, name); err != nil {
			return err
		}
	}
	return nil
}
