package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/intake/spool"
	"github.com/benchtail/benchtail/parsers/result"
)

// uploads returns the handler that takes a file as the body of a request. It
// ignores Content-Type, which curl sets to that of a form. It replies once the
// file is in the ledger.
func (s *Server) uploads() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		params, err := parseUploadParams(r.URL.RawQuery)
		if err != nil {
			writeError(w, http.StatusBadRequest, err.Error())
			return
		}
		input, done, status, err := s.receive(w, r, params.name)
		if err != nil {
			writeError(w, status, err.Error())
			return
		}
		defer done()
		input.Given = params.labels
		reports, err := s.Ingester.Upload(r.Context(), input, params.id, time.Now())
		if err != nil && r.Context().Err() != nil {
			writeError(w, http.StatusServiceUnavailable, "the daemon is stopping")
			return
		} else if err != nil {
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
		case strings.HasPrefix(key, api.DetailPrefix):
			if err := labeling.AddDetail(&p.labels, strings.TrimPrefix(key, api.DetailPrefix), value); err != nil {
				return p, err
			}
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

// receive takes in the body of an upload, which is kept until done is called.
func (s *Server) receive(w http.ResponseWriter, r *http.Request, name string) (input ingest.Input, done func(), status int, err error) {
	maxMiB := s.Ingester.Reader().FileMiB()
	if r.ContentLength <= maxMiB<<20 {
		input, done, err = s.Ingester.Receive(name, http.MaxBytesReader(w, r.Body, maxMiB<<20))
	}
	switch {
	case r.ContentLength > maxMiB<<20 || errors.As(err, new(*http.MaxBytesError)):
		return input, nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the upload is larger than %d MiB (limits.file_mib)", maxMiB)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return input, nil, http.StatusRequestTimeout, errors.New("the upload took too long to arrive (limits.request_timeout)")
	case errors.Is(err, spool.ErrWrite):
		return input, nil, http.StatusInsufficientStorage, fmt.Errorf("the upload could not be stored: %w", err)
	}
	return input, done, http.StatusBadRequest, err
}
