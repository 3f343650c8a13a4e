package table

import (
	"math"
	"regexp"
	"strconv"
)

var footerName = regexp.MustCompile(`(?i)^(?:grand )?(?:total|sum|average|mean)s?:?$`)

// Footers tells a row that someone added in a spreadsheet from a benchmark that
// is called "total": each of its numbers is its column's sum or mean, but for rounding.
type Footers struct {
	// Figures are the columns to check.
	Figures []int
	// pending are the rows that are not summed yet. Most tables never need that.
	pending []Row
	// all has the sums of the columns, and block those since the last footer.
	all, block []sum
}

// A sum is of numbers that rounding may have moved by slack in all.
type sum struct{ value, slack, terms float64 }

// SumsUp reports whether a row is named as a footer, and is one. It must be given each row in turn.
func (f *Footers) SumsUp(row Row, name string) bool {
	if footerName.MatchString(name) {
		f.addPending()
		if f.fits(row, f.block) || f.fits(row, f.all) {
			clear(f.block)
			return true
		}
	}
	f.pending = append(f.pending, row)
	return false
}

func (f *Footers) addPending() {
	if f.all == nil {
		f.all, f.block = make([]sum, len(f.Figures)), make([]sum, len(f.Figures))
	}
	for _, row := range f.pending {
		for k, i := range f.Figures {
			if v, slack, ok := row.rounded(i); ok { // A spreadsheet skips text too.
				f.all[k].add(v, slack)
				f.block[k].add(v, slack)
			}
		}
	}
	f.pending = f.pending[:0]
}

func (s *sum) add(v, slack float64) { *s = sum{s.value + v, s.slack + slack, s.terms + 1} }

// fits reports whether a row has numbers, and each is its column's sum or mean.
func (f *Footers) fits(row Row, sums []sum) (fits bool) {
	for k, i := range f.Figures {
		v, slack, ok := row.rounded(i)
		if !ok {
			continue
		}
		s := sums[k]
		isSumOver := func(n float64) bool { return math.Abs(v-s.value/n) <= slack+s.slack/n }
		if !isSumOver(1) && !isSumOver(max(1, s.terms)) {
			return false
		}
		fits = fits || s.terms > 0
	}
	return fits
}

// rounded returns a cell's finite number, and how far rounding to the digits
// that it shows may have moved it.
func (r Row) rounded(i int) (v, slack float64, ok bool) {
	v, _, err := r.Quantity(i)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, 0, false
	}
	digits := plain(quantity.FindStringSubmatch(r.Cell(i))[2], 0)
	lastPlace := math.Pow10(1 - len(digits))
	if whole, _ := strconv.ParseFloat(digits, 64); whole != 0 {
		lastPlace = math.Abs(v) / whole
	}
	// A spreadsheet keeps 15 digits at most, and errs in the last of them.
	return v, lastPlace/2 + 1e-12*math.Abs(v), true
}
