package heading

import (
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// countedNouns are known words, in which a prefix such as the M of "Mops" cannot be
// mistaken for the first letter.
const countedNouns = `(?i:(?:op|item|elem|element|req|request|row|msg|message|key|tok|token|pixel|px|sample|event|line|packet|task|test|get|tx|txn|transaction)s?)`

const statistic = `(?:mean|median|avg|average|min|max|std|stdev|stddev|p\d+)`

var (
	counted  = regexp.MustCompile(`^(?:1|([kKMG]?) ?` + countedNouns + `?)$`)
	prefixes = map[string]float64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
	// mayBeScaled is any other amount that could hold a prefix, a factor or a size.
	mayBeScaled = regexp.MustCompile(`(?i)^(?:[kmgt]|peta|exa[^m]|billion|bn|hundred)|^p` + countedNouns + `$|[^\pL]|flop|^.i?b(?:its?|ytes?)?$`)

	// These match a quantity that is followed by a slash and its unit, as in "time /
	// ms". The short words need spaces around the slash, since "t/s" and "max/s" are
	// rates.
	timeOver = regexp.MustCompile(`(?i)(?:time|latency|duration|elapsed)(?:[ _-]` + statistic + `)? ?$|^(?:t|wall|real|cpu|user|sys|` + statistic + `) $`)
	sizeOver = regexp.MustCompile(`(?i)(?:rss|mem|memory|heap|size|\bram|disk)(?:[ _-]` + statistic + `)? ?$|^(?:peak|allocated|` + statistic + `) $`)

	spacedSlash = regexp.MustCompile(` */ *`)
	camelPerSec = regexp.MustCompile(`(\pL)Per(?:S|Sec|Second)$`)
	bitRate     = regexp.MustCompile(`([KMGT]i?)b((?i:(?:/|[ _-]per[ _-])(?:s|sec|second))(?:$|[\W_]))`)
)

// normaliseRates rewrites rates so that they survive [Key], which would turn "ops /
// s" into a time and "Mb/s" into bytes.
func normaliseRates(name string) string {
	if i := strings.LastIndexByte(name, '/'); i >= 0 {
		quantity, over := name[:i], name[i+1:]
		u, _ := Unit(strings.TrimSpace(over))
		if u.Base == result.Seconds && timeOver.MatchString(quantity) || u.Base == result.Bytes && sizeOver.MatchString(quantity) {
			name = quantity + " (" + over + ")"
		}
	}
	name = spacedSlash.ReplaceAllString(name, "/")
	name = camelPerSec.ReplaceAllString(name, "${1}_per_second")
	return bitRate.ReplaceAllString(name, "${1}bit$2")
}

// countRate returns the unit of a count per second. If the amount might hide a
// scale, it returns false, so that the amount stays in the measure's name.
func countRate(amount string) (unit.Unit, bool) {
	if m := counted.FindStringSubmatch(amount); m != nil {
		return unit.ItemsPerSecond.Multiple(prefixes[m[1]]), true
	}
	if mayBeScaled.MatchString(amount) {
		return unit.Unknown, false
	}
	return unit.ItemsPerSecond, true
}
