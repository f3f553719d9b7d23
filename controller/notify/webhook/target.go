package webhook

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"spawner/api/wire"
)

// Format is the shape of body that a target takes.
type Format string

// The formats.
const (
	JSON    Format = "json"
	Discord Format = "discord"
	Slack   Format = "slack"
)

// messageLimit is within the 2,000 characters that Discord takes, even once all are escaped.
const messageLimit = 900

// Target is a webhook. Whoever has its URL can post there, so that is never shown.
type Target struct {
	format Format
	url    *url.URL
}

// ParseTarget reads a URL. Discord's and Slack's own are known by their hosts;
// a prefix such as "slack+" chooses the format for any other.
func ParseTarget(text string) (Target, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Host == "" {
		return Target{}, errors.New("a webhook must be a URL such as https://discord.com/api/webhooks/…")
	}
	t := Target{format: JSON, url: parsed}
	host := strings.TrimPrefix(strings.TrimPrefix(parsed.Hostname(), "ptb."), "canary.")
	if format, scheme, chosen := strings.Cut(parsed.Scheme, "+"); chosen {
		t.format, parsed.Scheme = Format(format), scheme
	} else if host == "discord.com" || host == "discordapp.com" {
		t.format = Discord
	} else if host == "hooks.slack.com" {
		t.format = Slack
	}
	if t.format != JSON && t.format != Discord && t.format != Slack || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return Target{}, errors.New("a webhook must begin with https:// or http://, after one of discord+, slack+ and json+ at most")
	}
	return t, nil
}

// String names the target without giving it away.
func (t Target) String() string {
	return fmt.Sprintf("%.60s/%.4x", t.url.Hostname(), sha256.Sum256([]byte(t.url.String())))
}

var (
	discordMarkup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]#]")
	slackMarkup   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// body keeps a summary, which may quote a server's output, from pinging anybody or turning into markup.
func (t Target) body(notice wire.Notice, thread string) ([]byte, error) {
	const suppressEmbeds = 1 << 2
	type mentions struct {
		Parse []string `json:"parse"`
	}
	switch t.format {
	case Discord:
		return json.Marshal(struct {
			Content  string   `json:"content"`
			Mentions mentions `json:"allowed_mentions"`
			Flags    int      `json:"flags"`
			Thread   string   `json:"thread_name,omitempty"`
		}{discordMarkup.ReplaceAllString(sentence(notice), `\$0`), mentions{[]string{}}, suppressEmbeds, thread})
	case Slack:
		return json.Marshal(struct {
			Text     string `json:"text"`
			Markdown bool   `json:"mrkdwn"`
			Unfurl   bool   `json:"unfurl_links"`
		}{Text: slackMarkup.Replace(sentence(notice))})
	default:
		return json.Marshal(notice)
	}
}

func sentence(notice wire.Notice) string {
	return fmt.Sprintf("%.*s", messageLimit, heading(notice)+": "+notice.Incident.Summary)
}

// title is within the 100 characters that the name of a forum's post may have.
func title(notice wire.Notice) string { return fmt.Sprintf("%.100s", heading(notice)) }

func heading(notice wire.Notice) string {
	state := string(notice.Incident.Severity)
	if notice.Type == wire.IncidentResolved {
		state = "RESOLVED"
	}
	return fmt.Sprintf("%s in network %s, %s", state, notice.Network, notice.Incident.Kind)
}
