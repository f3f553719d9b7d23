package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"spawner/cmd/spawner/netdir"
	"spawner/domain"
)

const (
	hubGroup  domain.GroupID = "hub"
	gameGroup domain.GroupID = "game"

	playersPerHub = 200
	// busyShare is how many of the game servers, or of the players if they are scarcer, are in a match.
	busyShare = 0.8
)

// Shape is the size of a network and the pace of its matches.
type Shape struct {
	Hosts int `json:"hosts"`
	// Servers counts the hubs too. Each that stops is replaced.
	Servers  int `json:"servers"`
	Players  int `json:"players"`
	Teams    int `json:"teams"`
	TeamSize int `json:"teamSize"`
	// Rate is how many matches start each second, and so how many end.
	Rate float64 `json:"matchesPerSecond"`
}

// Check names the flags that ask for what cannot be run.
func (s Shape) Check() error {
	err := errors.Join(within("hosts", s.Hosts, 1, 10_000), within("servers", s.Servers, 3, 100_000),
		within("players", s.Players, 1, 2_000_000),
		within("teams", s.Teams, 1, 100), within("team-size", s.TeamSize, 1, 100), within("rate", s.Rate, 0.1, 100_000))
	switch {
	case err != nil:
		return err
	case s.matchSize() > 1000:
		return fmt.Errorf("a match has at most 1000 players, and --teams times --team-size is %d", s.matchSize())
	case s.Players < 2*s.matchSize():
		return fmt.Errorf("--players must be at least %d, which is two matches, not %d", 2*s.matchSize(), s.Players)
	case s.gameServers() < 2:
		return fmt.Errorf("--servers must be at least %d, since %d players need %d of them as hubs", s.hubs()+2, s.Players, s.hubs())
	}
	return nil
}

func within[N int | float64](flag string, value, least, most N) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("--%s must be from %v to %v, not %v", flag, least, most, value)
}

func (s Shape) matchSize() int   { return s.Teams * s.TeamSize }
func (s Shape) hubs() int        { return (s.Players + playersPerHub - 1) / playersPerHub }
func (s Shape) gameServers() int { return s.Servers - s.hubs() }

// GameLength is what keeps the network busy at the rate.
func (s Shape) GameLength() time.Duration {
	games := busyShare * float64(min(s.gameServers(), s.Players/s.matchSize()))
	return time.Duration(games / s.Rate * float64(time.Second)).Round(time.Millisecond)
}

// offer leaves each host room for twice its share.
func (s Shape) offer() domain.HostOffer {
	room := 2 * (s.Servers/s.Hosts + 1)
	return domain.HostOffer{
		GameAddress: "127.0.0.1", Ports: room, Runtime: "simulated",
		Allocatable: domain.Resources{CPU: domain.Millicores(1000 * room), Memory: domain.Bytes(room) * domain.GiB},
	}
}

const (
	variantFile = "id: simulated\nrevision: 1\ndocker: {image: 'simulated:1', memory: 1G, cpu: 1}\n"
	groupFile   = `id: %s
type: %s
variants: [{id: simulated}]
capacity: {minimum_instances: %d, maximum_instances: %[3]d, minimum_warm_instances: 0, maximum_warm_instances: %[3]d}
`
	routing     = "routing: {target_players_per_instance: %d, maximum_players_per_instance: %[1]d}\n"
	matchmaking = "matchmaking: {minimum_players: %d, maximum_players: %[1]d, team_count: %d, team_size: %d}\n"
)

// load writes the network's files into dir, so that it gets the defaults of any other.
func (s Shape) load(dir string) (*netdir.Directory, error) {
	for name, text := range map[string]string{
		"templates/simulated/variant.yml": variantFile,
		"groups/hub.yml": fmt.Sprintf(groupFile, hubGroup, domain.Hub, s.hubs()) +
			fmt.Sprintf(routing, 2*playersPerHub+s.matchSize()),
		"groups/game.yml": fmt.Sprintf(groupFile, gameGroup, domain.Minigame, s.gameServers()) +
			fmt.Sprintf(matchmaking, s.matchSize(), s.Teams, s.TeamSize),
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return nil, err
		}
	}
	return netdir.Load(dir)
}
