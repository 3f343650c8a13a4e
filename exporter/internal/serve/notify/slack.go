package notify

import "strings"

// slackLimit is the most characters that a text object may have. It must have at least one.
const slackLimit = 3000

// These types are a message for an incoming webhook, in Block Kit.
type (
	slackMessage struct {
		// Text is shown only in notifications, since there are blocks.
		Text        string       `json:"text"`
		Markup      bool         `json:"mrkdwn"`
		UnfurlLinks bool         `json:"unfurl_links"`
		Blocks      []slackBlock `json:"blocks"`
	}
	slackBlock struct {
		Type string          `json:"type"`
		Text slackTextObject `json:"text"`
	}
	slackTextObject struct {
		Type string `json:"type"`
		Text string `json:"text"`
		// Slack takes Emoji only for plain text.
		Emoji *bool `json:"emoji,omitempty"`
	}
)

// slackText escapes text for Slack, so that a commit's subject cannot mention a
// channel or forge a link.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func forSlack(c chat) slackMessage {
	m := slackMessage{Text: fit(c.title, slackText, slackLimit)}
	for _, text := range []slackTextObject{
		{"plain_text", m.Text, new(false)},
		{"plain_text", fit(c.text, slackText, slackLimit), new(false)},
		{"mrkdwn", slackLinks(c.links), nil},
	} {
		if text.Text != "" {
			m.Blocks = append(m.Blocks, slackBlock{"section", text})
		}
	}
	return m
}

func slackLinks(links []link) string {
	var texts []string
	for _, l := range links {
		texts = append(texts, "<"+slackText.Replace(l.url)+"|"+l.name+">")
	}
	return strings.Join(texts, " · ")
}
