package notify

import "strings"

// Teams takes 28 KB, and JSON can make six bytes of one.
const teamsTitleLimit, teamsTextLimit = 1000, 2800

// These types are a message with one Adaptive Card, which a workflow's webhook takes.
type (
	teamsMessage struct {
		Type        string            `json:"type"`
		Attachments []teamsAttachment `json:"attachments"`
	}
	teamsAttachment struct {
		ContentType string `json:"contentType"`
		// ContentURL must be there, and be null.
		ContentURL *string   `json:"contentUrl"`
		Content    teamsCard `json:"content"`
	}
	teamsCard struct {
		Schema  string        `json:"$schema"`
		Type    string        `json:"type"`
		Version string        `json:"version"`
		Body    []teamsBlock  `json:"body"`
		Actions []teamsAction `json:"actions,omitempty"`
	}
	teamsBlock struct {
		Type    string     `json:"type"`
		Inlines []teamsRun `json:"inlines"`
	}
	teamsRun struct {
		Type   string `json:"type"`
		Text   string `json:"text"`
		Weight string `json:"weight,omitempty"`
	}
	teamsAction struct {
		Type  string `json:"type"`
		Title string `json:"title"`
		URL   string `json:"url"`
	}
)

// teamsText parts braces with a space of no width, since a card reads {{DATE(…)}} as a function.
var teamsText = strings.NewReplacer("{", "{\u200b")

// forTeams uses a RichTextBlock, which unlike a TextBlock reads no Markdown.
func forTeams(c chat) teamsMessage {
	card := teamsCard{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	for _, run := range []teamsRun{
		{"TextRun", fit(c.title, teamsText, teamsTitleLimit), "bolder"},
		{"TextRun", fit(c.text, teamsText, teamsTextLimit), ""},
	} {
		if run.Text != "" {
			card.Body = append(card.Body, teamsBlock{"RichTextBlock", []teamsRun{run}})
		}
	}
	for _, l := range c.links {
		card.Actions = append(card.Actions, teamsAction{"Action.OpenUrl", l.name, l.url})
	}
	return teamsMessage{"message", []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}}}
}
