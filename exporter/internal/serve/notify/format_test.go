package notify

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// The chat services cannot run in a test, so these bodies follow their documentation.
func TestTextStaysTextInEachFormat(t *testing.T) {
	a := ledger.Alert{
		Name: "A", Summary: "<!here> @everyone", Description: "```\n[a](b) {{DATE(x)}}",
		TriageURL: "http://own/?a&b", DashboardURL: "file:///a", CompareURL: "https://git/a) <b|c>",
	}
	const commits = "https://git/a%29%20%3Cb%7Cc%3E"
	for format, want := range map[string]string{
		config.FormatSlack: `{"text": "&lt;!here&gt; @everyone", "mrkdwn": false, "unfurl_links": false, "blocks": [
			{"type": "section", "text": {"type": "plain_text", "text": "&lt;!here&gt; @everyone", "emoji": false}},
			{"type": "section", "text": {"type": "plain_text", "text": "\u0060\u0060\u0060 [a](b) {{DATE(x)}}", "emoji": false}},
			{"type": "section", "text": {"type": "mrkdwn", "text": "<http://own/?a&amp;b|Triage> · <` + commits + `|Commits>"}}]}`,
		config.FormatTeams: `{"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": {
			"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": [
				{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": "<!here> @everyone", "weight": "bolder"}]},
				{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": "\u0060\u0060\u0060 [a](b) {\u200b{\u200bDATE(x)}}"}]}],
			"actions": [{"type": "Action.OpenUrl", "title": "Triage", "url": "http://own/?a&b"}, {"type": "Action.OpenUrl", "title": "Commits", "url": "` + commits + `"}]}}]}`,
		config.FormatDiscord: `{"allowed_mentions": {"parse": []}, "embeds": [{"title": "A", "description":
			"\u0060\u0060\u0060\n<!here> @everyone\n\n''' [a](b) {{DATE(x)}}\n\u0060\u0060\u0060[Triage](http://own/?a&b) · [Commits](` + commits + `)"}]}`,
	} {
		var got, wanted any
		if err := json.Unmarshal([]byte(want), &wanted); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(marshal(t, bodyOf(format, ledger.Message{Alert: a}, time.Time{})), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(wanted, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func marshal(t *testing.T, body any) []byte {
	t.Helper()
	text, err := json.Marshal(body)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTheLongestMessageIsWithinEachLimit(t *testing.T) {
	for _, unit := range []string{"<", "é", "{", "😀"} {
		text, address := strings.Repeat(unit, 10000), "http://a/"+strings.Repeat("&", (maxLink-9)/5)
		c := chatOf(ledger.Alert{Summary: text, Description: text, TriageURL: address, DashboardURL: address, CompareURL: address})
		blocks := forSlack(c).Blocks
		for _, b := range blocks {
			if got := b.Text.Text; len(blocks) != 3 || len(got) > 3000 || !utf8.ValidString(got) || strings.Count(got, "&") != strings.Count(got, ";") {
				t.Errorf("%s: Slack gets %d blocks, one of them %q", unit, len(blocks), got)
			}
		}
		if got := forDiscord("A", c).Embeds[0].Description; len(got) > 4096 || !strings.Contains(got, "…\n```[Triage]") {
			t.Errorf("%s: Discord gets %q", unit, got)
		}
		if got := marshal(t, forTeams(c)); len(got) > 28000 {
			t.Errorf("%s: Teams gets %d bytes", unit, len(got))
		}
	}
}

func TestAResolutionWithNoReasonHasNoEmptyBlock(t *testing.T) {
	c := chatOf(ledger.Alert{Summary: "S", Description: "D", EndedAt: time.Now()})
	for _, body := range []any{forSlack(c), forTeams(c)} {
		if got := marshal(t, body); bytes.Contains(got, []byte(`""`)) || !bytes.Contains(got, []byte("Resolved: S")) {
			t.Errorf("got %s", got)
		}
	}
}

func TestURLsAreCompleted(t *testing.T) {
	for _, tc := range [][3]string{
		{config.FormatAlertmanager, "http://a/prefix/", "http://a/prefix/api/v2/alerts"},
		{config.FormatAlertmanager, "http://a/api/v2/alerts", "http://a/api/v2/alerts"},
		{config.FormatDiscord, "http://a/1/b?thread_id=2", "http://a/1/b?thread_id=2&wait=true"},
		{config.FormatTeams, "http://a/?z=%2F&a=1", "http://a/?z=%2F&a=1"},
	} {
		u, err := url.Parse(tc[1])
		if err != nil {
			t.Fatal(err)
		}
		if got := endpoint(tc[0], *u); got != tc[2] {
			t.Errorf("got %s, want %s", got, tc[2])
		}
	}
}
