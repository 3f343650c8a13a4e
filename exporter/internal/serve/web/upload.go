package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

// uploads returns the handler that takes a file as the body of a request. It
// ignores Content-Type, which curl sets to that of a form. It replies once the
// file is in the ledger.
func (s *Server) uploads() http.HandlerFunc {
	slots := make(chan struct{}, runtime.GOMAXPROCS(0)) // Unpacking takes memory, so only a few uploads do it at once.
	return func(w http.ResponseWriter, r *http.Request) {
		params, err := parseUploadParams(r.URL.RawQuery)
		if err != nil {
			writeError(w, http.StatusBadRequest, err.Error())
			return
		}
		body, status, err := readBody(w, r, s.Ingester.Reader().FileMiB())
		if err != nil {
			writeError(w, status, err.Error())
			return
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-r.Context().Done():
			writeError(w, http.StatusServiceUnavailable, "the daemon is stopping")
			return
		}

		input := ingest.InMemory(params.name, body)
		input.Given = params.labels
		reports, err := s.Ingester.Upload(r.Context(), input, params.id, time.Now())
		if err != nil {
			s.Log.Error("Cannot store an upload", "err", err)
			writeError(w, statusOf(err), "the upload could not be stored: "+err.Error())
			return
		}
		status, reply := http.StatusOK, api.Upload{}
		for _, report := range reports {
			file := api.UploadedFile{Name: report.Name, Outcome: string(report.Outcome), Results: report.Results, Warnings: report.Warnings}
			if report.Err != nil {
				file.Cause = report.Err.Error()
				status, reply.Error = http.StatusUnprocessableEntity, cmp.Or(reply.Error, file.Cause)
			}
			reply.Files = append(reply.Files, file)
		}
		writeJSON(w, status, reply)
	}
}

type uploadParams struct {
	name, id string
	labels   result.Labels
}

func parseUploadParams(query string) (uploadParams, error) {
	p := uploadParams{name: "upload", id: rand.Text()}
	values, err := url.ParseQuery(query)
	if err != nil {
		return p, err
	}
	for key := range values {
		switch value := values.Get(key); {
		case value == "":
		case key == api.NameParam:
			p.name = ingest.Visible(path.Base("/name/" + strings.ToValidUTF8(value, "?")))
		case key == api.UploadParam:
			p.id = value
		default:
			if strings.HasSuffix(key, "time") {
				value = strings.ReplaceAll(value, " ", "+") // An unescaped "+" in a time zone offset arrives as a space.
			}
			if err := labeling.Set(&p.labels, key, value); err != nil {
				return p, err
			}
		}
	}
	return p, nil
}

func readBody(w http.ResponseWriter, r *http.Request, maxMiB int64) (body []byte, status int, err error) {
	if r.ContentLength <= maxMiB<<20 {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxMiB<<20))
	}
	if r.ContentLength > maxMiB<<20 || errors.As(err, new(*http.MaxBytesError)) {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the upload is larger than %d MiB (limits.file_mib)", maxMiB)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, http.StatusRequestTimeout, errors.New("the upload took too long to arrive (limits.request_timeout)")
	}
	return body, http.StatusBadRequest, err
}
