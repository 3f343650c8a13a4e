package web

import (
	"bufio"
	"math"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/benchtail/benchtail/exporter/internal/serve/query"
)

// writeAnswer streams the reply to a query, one series at a time. A reply can have
// millions of samples, which encoding/json would take seconds to encode.
func writeAnswer(w http.ResponseWriter, answer query.Answer, limit int) {
	w.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriterSize(w, 64<<10)
	defer out.Flush()
	// A write fails only if the client has gone.
	write := func(b []byte) []byte {
		_, _ = out.Write(b)
		return b[:0]
	}

	b := []byte(`{"status":"success","data":{"resultType":"` + string(answer.Value.Type()) + `","result":`)
	switch v := answer.Value.(type) {
	case promql.Scalar:
		b = appendSample(b, v.T, v.V)
	case promql.String:
		b = append(appendString(appendTime(b, v.T), v.V), ']')
	case promql.Vector:
		v, answer.Warnings = truncate(v, limit, answer.Warnings)
		b = appendList(b, v, func(b []byte, s promql.Sample) []byte {
			b = append(appendMetric(b, s.Metric), `,"value":`...)
			return write(append(appendSample(b, s.T, s.F), '}'))
		})
	case promql.Matrix:
		v, answer.Warnings = truncate(v, limit, answer.Warnings)
		b = appendList(b, v, func(b []byte, s promql.Series) []byte {
			b = append(appendMetric(b, s.Metric), `,"values":`...)
			b = appendList(b, s.Floats, func(b []byte, p promql.FPoint) []byte { return appendSample(b, p.T, p.F) })
			return write(append(b, '}'))
		})
	}
	b = append(b, '}')
	if len(answer.Warnings) > 0 {
		b = appendList(append(b, `,"warnings":`...), answer.Warnings, appendString)
	}
	if len(answer.Infos) > 0 {
		b = appendList(append(b, `,"infos":`...), answer.Infos, appendString)
	}
	write(append(b, "}\n"...))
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
	b = append(b, `{"metric":{`...)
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
