package web

import (
	"io"
	"math"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/benchtail/benchtail/exporter/internal/serve/query"
)

// flushBytes is how much of a reply is held before it is sent.
const flushBytes = 64 << 10

// flushIfFull sends b once it is long enough, and returns what is left of it.
func flushIfFull(w io.Writer, b []byte) []byte {
	if len(b) < flushBytes {
		return b
	}
	_, _ = w.Write(b) // It fails only if the client has gone.
	return b[:0]
}

// writeAnswer streams the reply to a query. A reply can have millions of samples,
// which encoding/json would hold in memory and take seconds to encode.
func writeAnswer(w http.ResponseWriter, answer query.Answer, limit int) {
	b := append(beginReply(w), `{"resultType":"`+string(answer.Value.Type())+`","result":`...)
	switch v := answer.Value.(type) {
	case promql.Scalar:
		b = appendSample(b, v.T, v.V)
	case promql.String:
		b = append(appendString(appendTime(b, v.T), v.V), ']')
	case promql.Vector:
		v, answer.Warnings = truncate(v, limit, answer.Warnings)
		b = appendList(b, v, func(b []byte, s promql.Sample) []byte {
			b = append(appendMetric(b, s.Metric), `,"value":`...)
			return flushIfFull(w, append(appendSample(b, s.T, s.F), '}'))
		})
	case promql.Matrix:
		v, answer.Warnings = truncate(v, limit, answer.Warnings)
		b = appendList(b, v, func(b []byte, s promql.Series) []byte {
			b = append(appendMetric(b, s.Metric), `,"values":`...)
			b = appendList(b, s.Floats, func(b []byte, p promql.FPoint) []byte { return flushIfFull(w, appendSample(b, p.T, p.F)) })
			return append(b, '}')
		})
	}
	endReply(w, append(b, '}'), answer.Warnings, answer.Infos)
}

// writeList streams the reply to a lookup of series or labels.
func writeList[T any](w http.ResponseWriter, list []T, limit int, appendItem func([]byte, T) []byte) {
	list, warnings := truncate(list, limit, nil)
	b := appendList(beginReply(w), list, func(b []byte, item T) []byte { return flushIfFull(w, appendItem(b, item)) })
	endReply(w, b, warnings, nil)
}

// beginReply returns the start of a successful reply, up to its data.
func beginReply(w http.ResponseWriter) []byte {
	w.Header().Set("Content-Type", "application/json")
	return []byte(`{"status":"success","data":`)
}

func endReply(w io.Writer, b []byte, warnings, infos []string) {
	if len(warnings) > 0 {
		b = appendList(append(b, `,"warnings":`...), warnings, appendString)
	}
	if len(infos) > 0 {
		b = appendList(append(b, `,"infos":`...), infos, appendString)
	}
	_, _ = w.Write(append(b, "}\n"...)) // It fails only if the client has gone.
}

func appendList[T any](b []byte, list []T, appendItem func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, item := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, item)
	}
	return append(b, ']')
}

// appendMetric appends the start of a series' JSON object, with its labels. The
// caller closes it.
func appendMetric(b []byte, l labels.Labels) []byte {
	return appendLabels(append(b, `{"metric":`...), l)
}

func appendLabels(b []byte, l labels.Labels) []byte {
	b = append(b, '{')
	separator := ""
	l.Range(func(label labels.Label) {
		b = append(appendString(append(b, separator...), label.Name), ':')
		b, separator = appendString(b, label.Value), ","
	})
	return append(b, '}')
}

// appendTime appends the start of a [time, value] pair. The caller closes it.
func appendTime(b []byte, ms int64) []byte {
	return append(strconv.AppendFloat(append(b, '['), float64(ms)/1000, 'f', -1, 64), ',')
}

// appendSample appends a [time, value] pair, with the value formatted as Prometheus does.
func appendSample(b []byte, ms int64, value float64) []byte {
	format := byte('f')
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return append(strconv.AppendFloat(append(appendTime(b, ms), '"'), value, format, -1, 64), '"', ']')
}

func appendString(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // The error only reports invalid UTF-8, which has been replaced.
	return b
}
