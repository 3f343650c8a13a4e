package page

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestAxesHaveRoundLabels(t *testing.T) {
	for _, tc := range []struct {
		low, high float64
		unit      result.Unit
		want      string
	}{
		{0.305, 0.372, result.Seconds, "300 ms|320 ms|340 ms|360 ms|380 ms"},
		{0, 0.0018, result.Seconds, "0|500 µs|1 ms|1.5 ms|2 ms"},
		{0, 3 << 20, result.Bytes, "0|1 MiB|2 MiB|3 MiB"},
		{0, 2.9e9, result.Items, "0|1 G|2 G|3 G"},
		{-3, 4, result.UnknownUnit, "-4|-2|0|2|4"},
		{0, 0, result.Items, "0|1"},
	} {
		var labels []string
		for _, tick := range newAxis(tc.low, tc.high, tc.unit, 4).ticks(tc.unit) {
			labels = append(labels, tick.Text)
		}
		if got := strings.Join(labels, "|"); got != tc.want {
			t.Errorf("%v to %v %s: got %s, want %s", tc.low, tc.high, tc.unit, got, tc.want)
		}
	}
}

func TestAxesHoldTheirValuesAndRepeatNoLabel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]result.Unit{result.Seconds, result.Bytes, result.Items, result.Ratio}).Draw(t, "unit")
		low := rapid.Float64Range(1, 10).Draw(t, "digits") * math.Pow10(rapid.IntRange(-10, 14).Draw(t, "power"))
		high := low * rapid.Float64Range(1, 100).Draw(t, "ratio")
		a := newAxis(low, high, unit, 5)
		ticks := a.ticks(unit)
		distinct := slices.CompactFunc(slices.Clone(ticks), func(a, b tick) bool { return a.Text == b.Text })
		if a.y(low) > 100 || a.y(high) < 0 || len(ticks) < 2 || len(distinct) != len(ticks) {
			t.Fatalf("%v to %v: %+v, %v", low, high, a, ticks)
		}
	})
}

func TestPagesKeepTheQueryAndStayInRange(t *testing.T) {
	for query, want := range map[string]pager{
		"page=x":               {1, 2, 5, "", "", "./runs?page=2", "./runs?page=3"},
		"page=9&q=a&decided=b": {5, 5, 5, "./runs?page=1&q=a", "./runs?page=2&q=a", "", ""},
	} {
		items, got := paginate(httptest.NewRequest(http.MethodGet, "/runs?"+query, nil), []int{1, 2, 3, 4, 5}, 2)
		if got != want || items[0] != want.From || items[len(items)-1] != want.To {
			t.Errorf("%s: got %v of %+v, want %+v", query, items, got, want)
		}
	}
}

func TestNumbersInNamesSortByValue(t *testing.T) {
	want := []string{"Case", "Case9/64", "Case9/512", "Case10", "Casea"}
	got := slices.Clone(want)
	slices.Reverse(got)
	if slices.SortFunc(got, compareNames); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestExtremeValuesStayOnTheChart(t *testing.T) {
	extremes := []float64{-math.MaxFloat64, -1e308, -5e-324, 0, 5e-324, 1, 1e308, math.MaxFloat64}
	for i, low := range extremes {
		for _, high := range extremes[i:] {
			a := newAxis(low, high, result.Seconds, 5)
			drawn := fmt.Sprint(a.ticks(result.Seconds), sparkline(line{points: []history.Point{{Point: ledger.Point{Value: low}}, {Point: ledger.Point{Value: high}}}}).Line)
			if inside := a.y(low) <= 100 && a.y(high) >= 0; !inside || strings.Contains(drawn, "NaN") || strings.Contains(drawn, "Inf") {
				t.Errorf("%v to %v is at %v to %v: %s", low, high, a.y(low), a.y(high), drawn)
			}
		}
	}
}
