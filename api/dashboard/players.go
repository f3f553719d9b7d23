package dashboard

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// Players lists some of those who are online.
type Players struct {
	Place
	wire.Players
	Groups []wire.Group
	// Refusal says that the filter names no group or server.
	Refusal string
}

func (Players) heading() heading {
	return heading{template: "players", title: "Players", section: "players"}
}

// Player shows where somebody is, and what has happened to them.
type Player struct {
	wire.Player
	// On is the server that they are on.
	On        wire.Instance
	Matches   []Played
	Outcomes  []wire.Outcome
	Standings []wire.Standing
	Exempt    bool
	Groups    []wire.Group
	Timeline  wire.Explanation
}

func (p Player) heading() heading {
	return heading{template: "player", title: p.Title(), section: "players"}
}

// Title is the player's name, or else the start of the UUID.
func (p Player) Title() string { return cmp.Or(plaintext.Clean(p.Name), short(p.ID)) }

// Departure says why the player left a match, unless that was only its end.
func (p Player) Departure(match Played) domain.LeaveReason {
	n := slices.IndexFunc(match.Members, func(m domain.Member) bool { return m.Player == p.ID })
	if n < 0 || match.Members[n].Left == domain.LeftBehind && match.StartedAt == 0 {
		return ""
	}
	return match.Members[n].Left
}

// Played is a match with its server.
type Played struct {
	wire.Session
	Server wire.Instance
}

// Ending says how the match ended.
func (p Played) Ending() string {
	if !p.State.Terminal() {
		return "It is under way."
	}
	return "It " + audit.EndWords(p.EndReason) + "."
}

// Mishap completes "its server …", if that is what spoilt the match.
func (p Played) Mishap() string {
	switch {
	case p.State == domain.SessionStateFinished, p.EndReason == domain.EndGameCancelled:
		return ""
	case p.Server.Failure.Reason != "":
		return audit.FailureWords(p.Server.Failure.Reason)
	case p.Server.HostOffline:
		return "is on a host that has gone offline"
	case p.Server.Hung, p.Server.Silent:
		return "does not answer"
	}
	return ""
}

// playerLinkStart begins each link to a player. No text can imitate it, since text is escaped.
const playerLinkStart = `<a class="id player" href="why?q=`

// playerLink shows the start of the UUID, until [Content.Named] puts a name there.
func playerLink(player domain.PlayerID) template.HTML {
	id := player.String()
	return template.HTML(playerLinkStart + id + `" title="` + id + `">` + short(id) + `</a>`)
}

// Named gives the players whom the content mentions their names, which it looks up all at once.
func (c Content) Named(lookUp func([]domain.PlayerID) (map[domain.PlayerID]string, error)) (Content, error) {
	parts := strings.Split(string(c.HTML), playerLinkStart)
	if len(parts) == 1 {
		return c, nil
	}
	players := make([]domain.PlayerID, len(parts)-1)
	for n, link := range parts[1:] {
		id, _, _ := strings.Cut(link, `"`)
		players[n], _ = domain.ParsePlayerID(id) // playerLink wrote it
	}
	names, err := lookUp(players)
	var html strings.Builder
	html.WriteString(parts[0])
	for n, link := range parts[1:] {
		name, known := names[players[n]]
		if !known {
			html.WriteString(playerLinkStart + link)
			continue
		}
		attributes, _, _ := strings.Cut(link, ">")
		_, rest, _ := strings.Cut(link, "</a>")
		html.WriteString(`<a class="player" href="why?q=` + attributes + ">" + template.HTMLEscapeString(plaintext.Clean(name)) + "</a>" + rest)
	}
	c.HTML = template.HTML(html.String())
	return c, err
}
