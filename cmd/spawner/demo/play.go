package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
)

// Play is a crowd at play, with a narrator.
type Play struct {
	Crowd standin.Crowd
	// Group, if set, is the only one whose servers are told of.
	Group domain.GroupID
	// Duration of zero is for ever.
	Duration time.Duration
	// Tell is given one remark at a time.
	Tell func(Remark)
}

// Tally counts the matches that simulated players were in, by how they ended.
type Tally struct {
	Finished int `json:"matchesFinished"`
	Broken   int `json:"matchesCancelledOrFailed"`
}

func (t Tally) String() string {
	if t.Broken > 0 {
		return fmt.Sprintf("%s finished and %d did not", count(t.Finished, "match", "matches"), t.Broken)
	}
	return count(t.Finished, "match", "matches") + " finished"
}

// Run ends with ctx or the duration. It fails if the duration passed and no match finished.
func (p Play) Run(ctx context.Context) (Tally, error) {
	playing, stop := context.WithCancel(ctx)
	defer stop()
	if p.Duration > 0 {
		defer time.AfterFunc(p.Duration, stop).Stop()
	}
	n := newNarrator(p)
	p.Crowd.Watch = n.noteTicket
	left := make(chan error, 1)
	go func() {
		defer stop()
		left <- p.Crowd.Run(playing)
	}()
	n.run(playing)
	if err := <-left; err != nil {
		return n.tally, err
	}
	if p.Duration > 0 && n.tally.Finished == 0 {
		return n.tally, fmt.Errorf("no match finished in %s", time.Since(n.began).Round(time.Second))
	}
	return n.tally, nil
}

// Simulation are simulated players on an operator's own network.
type Simulation struct {
	Group              domain.GroupID
	Players, PartySize int
}

// Crowd checks that the group can take the simulated players.
func (g Simulation) Crowd(ctx context.Context, api *client.Client) (crowd standin.Crowd, _ error) {
	groups, err := api.Groups(ctx)
	if err != nil {
		return crowd, err
	}
	var games []domain.GroupID
	for _, group := range groups {
		if group.Type == domain.Minigame && group.Enabled {
			games = append(games, group.ID)
		}
	}
	switch {
	case len(games) == 0:
		return crowd, errors.New("this network has no enabled minigame")
	case !slices.Contains(games, g.Group):
		return crowd, fmt.Errorf("--group must be one of the enabled minigames %v, not %.80q", games, g.Group)
	}
	rules := groups[slices.IndexFunc(groups, func(group wire.Group) bool { return group.ID == g.Group })].Matchmaking
	if g.PartySize < 1 || g.PartySize > rules.LargestParty() {
		return crowd, fmt.Errorf("--party-size must be from 1 to %d for %s, not %d", rules.LargestParty(), g.Group, g.PartySize)
	}
	return standin.Crowd{
		API: api, Connector: &standin.Reporter{API: api}, Rest: 2 * time.Second,
		Parties: standin.Parties(g.Group, cmp.Or(g.Players, rules.MaximumPlayers), g.PartySize),
	}, nil
}
