package domain

import "slices"

const (
	invitationLifetime = Minute
	// invitationLimit bounds what one player sends within that time, answered or not.
	invitationLimit = 20
)

// Invitation asks a player to join a party, or with a group to a duel there.
type Invitation struct {
	From      PlayerID `json:"fromId"`
	To        PlayerID `json:"toId"`
	Duel      GroupID  `json:"groupId,omitempty"`
	ExpiresAt Time     `json:"expiresAt"`
	Used      bool     `json:"used,omitempty"`
}

// invitations all live equally long, so they expire in order, and need neither timers nor events for it.
type invitations struct {
	queue []*Invitation              // oldest first
	of    map[PlayerID][]*Invitation // sent or received
}

func (v *invitations) add(invitation *Invitation) {
	v.queue = append(v.queue, invitation)
	v.index(invitation, enter)
}

func (v *invitations) index(invitation *Invitation, sign sign) {
	setListed(v.of, sign, invitation.From, invitation)
	setListed(v.of, sign, invitation.To, invitation)
}

func (v *invitations) prune(now Time) {
	for len(v.queue) > 0 && v.queue[0].ExpiresAt <= now {
		v.index(v.queue[0], takeOut)
		v.queue[0], v.queue = nil, v.queue[1:]
	}
}

// InvitationsTo lists those that a player can still accept, newest first.
func (s *State) InvitationsTo(player PlayerID, now Time) (open []*Invitation) {
	for _, invitation := range slices.Backward(s.invitations.of[player]) {
		if invitation.To == player && !invitation.Used && now < invitation.ExpiresAt {
			open = append(open, invitation)
		}
	}
	return open
}

// findInvitation returns the newest open invitation to the player that is wanted, or nil.
func (s *step) findInvitation(to PlayerID, wanted func(*Invitation) bool) *Invitation {
	open := s.InvitationsTo(to, s.now)
	if at := slices.IndexFunc(open, wanted); at >= 0 {
		return open[at]
	}
	return nil
}

func (s *step) hasInvited(from, to PlayerID, duel GroupID) bool {
	return s.findInvitation(to, func(v *Invitation) bool { return v.From == from && v.Duel == duel }) != nil
}

func (s *State) useInvitation(from, to PlayerID, duel GroupID) {
	for _, invitation := range s.invitations.of[from] {
		if invitation.From == from && invitation.To == to && invitation.Duel == duel {
			invitation.Used = true
		}
	}
}

// PlayerInvited records an invitation to a party, or a challenge to a duel.
type PlayerInvited struct {
	Invitation
}

// Type implements [Fact].
func (*PlayerInvited) Type() EventType { return "player.invited" }

func (e *PlayerInvited) apply(s *State) {
	s.invitations.add(new(e.Invitation))
	s.notePlayers(e.From, e.To)
}

func (s *step) invite(from, to PlayerID, duel GroupID) error {
	sent := 0
	for _, invitation := range s.invitations.of[from] {
		if invitation.From == from && s.now < invitation.ExpiresAt {
			sent++
		}
	}
	switch {
	case from == to:
		return deny(DeniedSelf, "a player cannot invite themselves")
	case !s.online(to):
		return deny(DeniedOffline, "player %s is not online", to)
	case s.hasInvited(from, to, duel):
		return deny(DeniedAlreadyInvited, "player %s has yet to answer the last invitation", to)
	case sent >= invitationLimit:
		return deny(DeniedTooManyInvitations, "player %s has sent %d invitations within a minute, which is the limit", from, sent)
	}
	s.emit(&PlayerInvited{Invitation{From: from, To: to, Duel: duel, ExpiresAt: s.now.Add(invitationLifetime)}})
	return nil
}
