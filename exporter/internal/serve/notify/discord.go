package notify

import "strings"

// discordLimit is the most characters that an embed's description may have.
const discordLimit = 4096

// These types are a message for Discord's webhooks.
type (
	discordMessage struct {
		Embeds          []discordEmbed  `json:"embeds"`
		AllowedMentions discordMentions `json:"allowed_mentions"`
	}
	discordEmbed struct {
		Title       string `json:"title"`
		Description string `json:"description"`
	}
	discordMentions struct {
		// Parse allows none if it is an empty list.
		Parse []string `json:"parse"`
	}
)

// discordText keeps text from ending its code block, in which Discord has no escapes.
var discordText = strings.NewReplacer("`", "'")

// forDiscord puts the text in a code block, the one place where Discord reads neither markup nor addresses.
func forDiscord(name string, c chat) discordMessage {
	var links []string
	for _, l := range c.links {
		links = append(links, "["+l.name+"]("+l.url+")")
	}
	before, after := "```\n", "\n```"+strings.Join(links, " · ")
	text := fit(strings.TrimSpace(c.title+"\n\n"+c.text), discordText, discordLimit-len(before)-len(after))
	return discordMessage{[]discordEmbed{{name, before + text + after}}, discordMentions{[]string{}}}
}
