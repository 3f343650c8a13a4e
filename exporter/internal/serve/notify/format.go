package notify

import (
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// bodyOf returns what to send for a message.
func bodyOf(format string, m ledger.Message, now time.Time) any {
	switch format {
	case config.FormatSlack:
		return forSlack(chatOf(m.Alert))
	case config.FormatTeams:
		return forTeams(chatOf(m.Alert))
	case config.FormatDiscord:
		return forDiscord(m.Alert.Name, chatOf(m.Alert))
	case config.FormatAlertmanager:
		return []postableAlert{forAlertmanager(m.Alert, now.Add(toleratedOutage))}
	}
	return newPayload(m)
}

// A chat is what a person is shown of an alert. Its title and its text hold what users
// wrote, such as a commit's subject, so no format may read them as markup.
type chat struct {
	title, text string
	links       []link
}

type link struct{ name, url string }

// maxLink is the length of the longest link that is shown. Three fit in any format.
const maxLink = 900

// endsLink matches what would end a link early in Slack's or Discord's markup.
var endsLink = regexp.MustCompile("[\\x00-\\x20<>|()\\[\\]\\\\`]")

func chatOf(a ledger.Alert) chat {
	if !a.EndedAt.IsZero() {
		return chat{title: "Resolved: " + display.Printable(a.Summary), text: display.Printable(a.Resolution)}
	}
	c := chat{title: display.Printable(a.Summary), text: display.Printable(a.Description)}
	for _, l := range []link{{"Triage", a.TriageURL}, {"Dashboard", a.DashboardURL}, {"Commits", a.CompareURL}} {
		l.url = endsLink.ReplaceAllStringFunc(l.url, url.PathEscape)
		if (strings.HasPrefix(l.url, "http://") || strings.HasPrefix(l.url, "https://")) && len(slackText.Replace(l.url)) <= maxLink {
			c.links = append(c.links, l)
		}
	}
	return c
}

// fit escapes text, and cuts it to at most limit bytes without splitting an escape. Services
// count characters in several ways, and none comes to more than the bytes.
func fit(text string, escape *strings.Replacer, limit int) string {
	const more = "…"
	if whole := escape.Replace(text); len(whole) <= limit {
		return whole
	}
	var out strings.Builder
	for _, r := range text {
		next := escape.Replace(string(r))
		if out.Len()+len(next)+len(more) > limit {
			break
		}
		out.WriteString(next)
	}
	return out.String() + more
}
