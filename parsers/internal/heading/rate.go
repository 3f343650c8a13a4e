package heading

import (
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// countedNouns are words that tell a prefix before them from a first letter that looks like one.
const countedNouns = `(?i:(?:op|item|elem|element|req|request|row|msg|message|key|tok|token|pixel|px|sample|event|line|packet|task|test|get|tx|txn|transaction)s?)`

const statistic = `(?:mean|median|avg|average|min|max|std|stdev|stddev|p\d+)`

var (
	counted  = regexp.MustCompile(`^(?:1|([kKMG]?) ?` + countedNouns + `?)$`)
	prefixes = map[string]float64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
	// mayBeScaled is any other amount that could hold a prefix, a factor or a size.
	mayBeScaled = regexp.MustCompile(`(?i)^(?:[kmgt]|peta|exa[^m]|billion|bn|hundred)|^p` + countedNouns + `$|[^\pL]|flop|^.i?b(?:its?|ytes?)?$`)

	// These end the name of a quantity that stands over its own unit, as physicists head a
	// column. The short words take a slash with spaces: "t/s" and "max/s" are rates.
	timeOver = regexp.MustCompile(`(?i)(?:time|latency|duration|elapsed)(?:[ _-]` + statistic + `)? ?$|^(?:t|wall|real|cpu|user|sys|` + statistic + `) $`)
	sizeOver = regexp.MustCompile(`(?i)(?:rss|mem|memory|heap|size|\bram|disk)(?:[ _-]` + statistic + `)? ?$|^(?:peak|allocated|` + statistic + `) $`)

	spacedSlash = regexp.MustCompile(` */ *`)
	camelPerSec = regexp.MustCompile(`(\pL)Per(?:S|Sec|Second)$`)
	bitRate     = regexp.MustCompile(`([KMGT]i?)b((?i:(?:/|[ _-]per[ _-])(?:s|sec|second))(?:$|[\W_]))`)
)

// normaliseRates writes rates so that they outlast [Key], which would make a time
// of "ops / s" and bytes of "Mb/s".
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

// countRate knows no rate whose scale it might lose. Such a one stays in the measure's name.
func countRate(amount string) (unit.Unit, bool) {
	if m := counted.FindStringSubmatch(amount); m != nil {
		return unit.ItemsPerSecond.Multiple(prefixes[m[1]]), true
	}
	if mayBeScaled.MatchString(amount) {
		return unit.Unknown, false
	}
	return unit.ItemsPerSecond, true
}
