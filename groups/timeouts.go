package groups

import (
	"errors"

	"spawner/domain"
	"spawner/internal/units"
	"spawner/internal/yamlfile"
)

func readTimeouts(section *yamlfile.Value, groupType domain.GroupType) domain.Timeouts {
	fields := section.FieldsExcept(formerTimeouts, "startup", "drain", "cancelled_drain", "shutdown", "transfer", "player_stale", "health",
		"instance_lifetime", "instance_acquisition", "lobby_stale", "queue", "rejoin")
	read := func(key string, usual domain.Duration) domain.Duration {
		return yamlfile.Parse(fields[key], usual, parseTimeout)
	}
	usual := domain.UsualTimeouts(groupType)
	timeouts := domain.Timeouts{
		Startup:             read("startup", usual.Startup),
		Drain:               read("drain", usual.Drain),
		CancelledDrain:      read("cancelled_drain", usual.CancelledDrain),
		Shutdown:            read("shutdown", usual.Shutdown),
		Transfer:            read("transfer", usual.Transfer),
		PlayerStale:         read("player_stale", usual.PlayerStale),
		InstanceLifetime:    read("instance_lifetime", usual.InstanceLifetime),
		InstanceAcquisition: read("instance_acquisition", usual.InstanceAcquisition),
		LobbyStale:          read("lobby_stale", usual.LobbyStale),
		Queue:               read("queue", usual.Queue),
		Rejoin:              read("rejoin", usual.Rejoin),
	}
	timeouts.Health = read("health", timeouts.PlayerStale)
	if groupType != domain.Minigame {
		timeouts.InstanceAcquisition, timeouts.LobbyStale, timeouts.Queue, timeouts.Rejoin = 0, 0, 0, 0
	}
	return timeouts
}

func parseDuration(text string) (domain.Duration, error) {
	duration, err := units.ParseDuration(text)
	return domain.Duration(duration), err
}

// parseTimeout refuses zero, which in a specification means that none is set.
func parseTimeout(text string) (domain.Duration, error) {
	timeout, err := parseDuration(text)
	if err == nil && timeout == 0 {
		err = errors.New("must be at least 1ms")
	}
	return timeout, err
}
