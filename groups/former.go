package groups

// EnderCloud still obeys these keys, which it has since renamed. Each error names what to write.
var (
	formerSections = map[string]string{
		"lifecycle": "is now part of timeouts: write startup_timeout as timeouts.startup, draining_timeout as timeouts.drain, " +
			"and shutdown_timeout as timeouts.shutdown",
	}
	formerMatchmaking = map[string]string{
		"instance_wait_timeout":   "is now timeouts.instance_acquisition",
		"maximum_waiting_timeout": "is now timeouts.lobby_stale",
		"waiting_timeout":         "is now two keys: timeouts.instance_acquisition and timeouts.lobby_stale",
		"partial_start":           "is now matchmaking.team_balance",
	}
	formerTimeouts = map[string]string{
		"ineligible_lobby": "is now timeouts.lobby_stale",
		"partial_start":    "has no effect, since the game decides when it starts; remove it",
	}
)
