package audit

import (
	"fmt"

	"spawner/domain"
)

var partyExits = map[domain.PartyExit]string{
	domain.PartyExitLeft:    "left the party",
	domain.PartyExitKicked:  "was kicked from the party by its leader",
	domain.PartyExitOffline: "had been offline for " + domain.PartyGrace.Brief() + ", and so was out of the party",
}

// ofParties also words private matches, kept places and spectators. It comes before the tellers of the usual cases.
func (n *narrator) ofParties(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.PlayerInvited:
		if f.Duel != "" {
			return fmt.Sprintf("%s challenged %s to a duel in %s", n.player(f.From), n.player(f.To), f.Duel)
		}
		return fmt.Sprintf("%s invited %s to a party", n.player(f.From), n.player(f.To))
	case *domain.PartyJoined:
		return fmt.Sprintf("%s joined the party of %s", n.player(f.Player), n.player(f.Leader))
	case *domain.PartyLeft:
		return n.player(f.Player) + " " + phrase(partyExits, f.Reason) + when(f.Ends, ", which ended it") +
			when(f.Successor != domain.PlayerID{}, ", which "+n.player(f.Successor)+" then led")
	case *domain.PartyWarped:
		return fmt.Sprintf("%s warped their party to %s", n.player(f.Leader), n.server(f.Instance))
	case *domain.TicketQueued:
		if f.PrivateMatch != "" {
			return fmt.Sprintf("%s %s named as a team for a private match of %s", n.party(f.Players), wasOrWere(len(f.Players)), f.Group)
		}
	case *domain.SessionFormed:
		if f.Private {
			return fmt.Sprintf("%s was formed in %s as a private one, for the %s that were asked for",
				n.match(f.Session), f.Group, count(len(e.ids(domain.KindPlayer)), "player"))
		}
	case *domain.SessionMemberAway:
		return fmt.Sprintf("%s kept the place of %s for %s: %s",
			n.match(f.Session), n.player(f.Player), span(e.Time, f.Until), phrase(leaveReasons, f.Reason))
	case *domain.TransferOrdered:
		if f.Rejoin {
			return fmt.Sprintf("%s was back in time, and was sent to %s to rejoin %s", n.party(f.Players), n.server(f.Target), n.match(f.Session))
		}
	case *domain.SessionSpectatorSeated:
		return fmt.Sprintf("%s got a spectator's seat in %s", n.player(f.Player), n.match(f.Session))
	case *domain.SessionSpectatorLeft:
		return fmt.Sprintf("%s no longer watched %s", n.player(f.Player), n.match(f.Session))
	}
	return ""
}

// ofCompany says whom a player is with, or is asked to be with.
func (o *currentStatus) ofCompany(player domain.PlayerID) {
	if session := o.state.WatchedBy(player); session != nil {
		o.say("the player watches match %s, and is no member of it", session.ID)
	}
	if p := o.state.PartyOf(player); p != nil && p.Leader() == player {
		o.say("the player leads a party of %d, and queues for all of it", len(p.Members))
	} else if p != nil {
		o.say("the player is in a party of %d, for which only its leader, player %s, can queue", len(p.Members), p.Leader())
	}
	for _, v := range o.state.InvitationsTo(player, o.now) {
		what := "party"
		if v.Duel != "" {
			what = "duel in " + string(v.Duel)
		}
		o.say("the player has %s left to accept the %s of player %s", span(o.now, v.ExpiresAt), what, v.From)
	}
}

// ofSeats says who else has a place in a match, or cannot get one.
func (o *currentStatus) ofSeats(session *domain.Session) {
	if session.State.Terminal() {
		return
	}
	if session.Private {
		o.say("it is private, so nobody fills a free place")
	}
	for _, m := range session.Members {
		if m.State == domain.MemberAway {
			o.say("it keeps the place of player %s for %s more, and a login on any proxy leads back there", m.Player, span(o.now, m.RejoinDeadline))
		}
	}
	if len(session.Spectators) > 0 {
		o.say("it has %s", count(len(session.Spectators), "spectator"))
	}
}
