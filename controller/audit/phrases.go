package audit

import (
	"cmp"

	"spawner/domain"
)

// phrase returns the words for a code, or the code itself in parentheses if it has none.
func phrase[Code ~string](phrases map[Code]string, code Code) string {
	return cmp.Or(phrases[code], "("+string(code)+")")
}

var closeReasons = map[domain.CloseReason]string{
	domain.ClosedPlayed:           "its match was played",
	domain.ClosedWithdrawn:        "the party left the queue",
	domain.ClosedDisconnected:     "a player left the network",
	domain.ClosedAbsent:           "a player had been on no server or proxy for too long",
	domain.ClosedRefused:          "the server of its match turned its players away",
	domain.ClosedExpired:          "it had waited for too long",
	domain.ClosedGroupDisabled:    "the group was disabled",
	domain.ClosedMaintenance:      "the group was put in maintenance",
	domain.ClosedPartyTooLarge:    "the group no longer takes parties of its size",
	domain.ClosedVariantsGone:     "the group no longer has a variant that it accepts",
	domain.ClosedTransferFailed:   "its players never reached their server",
	domain.ClosedLeftLobby:        "its players left before the game began",
	domain.ClosedMissedStart:      "the game began without its players",
	domain.ClosedGameCancelled:    "its match was called off",
	domain.ClosedPartyIncomplete:  "its match ended, and the party was no longer whole",
	domain.ClosedRetriesExhausted: "too many of its matches had gone wrong",
}

var leaveReasons = map[domain.LeaveReason]string{
	domain.LeftWithdrawn:       "their party withdrew",
	domain.LeftDisconnected:    "they left the network",
	domain.LeftTransferTimeout: "they did not reach its server in time",
	domain.LeftRefused:         "its server turned them away",
	domain.LeftQuit:            "they left its server",
	domain.LeftStale:           "its server no longer saw them",
	domain.LeftEliminated:      "they were eliminated",
	domain.LeftBehind:          "the game began without them",
}

var moveEnds = map[domain.MoveState]string{
	domain.MovePending:    "it is still open",
	domain.MoveArrived:    "they are taken to have arrived",
	domain.MoveLeft:       "they left the network",
	domain.MoveSuperseded: "they went elsewhere",
	domain.MoveRefused:    "the server turned them away",
	domain.MoveAbandoned:  "the proxy gave up",
}

var endReasons = map[domain.EndReason]string{
	domain.EndGameFinished:       "was played to its end",
	domain.EndGameCancelled:      "was called off",
	domain.EndTooFewPlayers:      "was cancelled, because too few players were left",
	domain.EndGroupDisabled:      "was cancelled, because its group was disabled",
	domain.EndAcquisitionTimeout: "was cancelled, because no server was ready in time",
	domain.EndLobbyTimeout:       "was cancelled, because the game did not start in time",
	domain.EndInstanceLost:       "failed, because its server was lost",
	domain.EndNoPlayersLeft:      "failed, because none of its players had been in it for too long",
	domain.EndStartTimeout:       "failed, because its game said that it was starting, and never that it had started",
	domain.EndAbandoned:          "failed, because its server had been empty for too long",
}

var startReasons = map[domain.StartReason]string{
	domain.StartForMinimum:     "to keep the group's minimum",
	domain.StartForWarmPool:    "to fill the warm pool",
	domain.StartForForecast:    "for the players who were expected",
	domain.StartForHubDemand:   "because the hubs were filling up",
	domain.StartForPlayers:     "because its group was filling up",
	domain.StartByOperator:     "on request",
	domain.StartForSession:     "for a match that had none",
	domain.StartForRenewal:     "at the end of its lifetime",
	domain.StartForCanary:      "as the canary of a release",
	domain.StartForRollout:     "in a rollout",
	domain.StartForMaintenance: "on a host that is being drained",
}

var drainReasons = map[domain.DrainReason]string{
	domain.DrainGameOver:         "because its game was over",
	domain.DrainSessionCancelled: "because its match had ended early",
	domain.DrainOtherVariant:     "to make room for a variant that a match waits for",
	domain.DrainSurplus:          "because the group had more warm servers than it may keep",
	domain.DrainUnneeded:         "because too few players had come, or were expected, to need it",
	domain.DrainForRoom:          "because it was empty, and another group needed its room",
	domain.DrainGroupDisabled:    "because its group was disabled",
	domain.DrainRenewal:          "because its successor was ready",
	domain.DrainMaintenance:      "because its host was being drained",
	domain.DrainRollout:          "to make way for another release",
	domain.DrainIdle:             "because it had been empty and needless for its idle time",
	domain.DrainScheduled:        "for its scheduled restart",
	domain.DrainForJob:           "so that its world can be moved or replaced",
	domain.DrainHandover:         "because a new proxy was ready to take its port",
	domain.DrainStrangers:        "because it had players that no match of this log had sent",
	domain.DrainMoved:            "because its group was given another host",
	domain.DrainOrdered:          "on request",
}

var stopReasons = map[domain.StopReason]string{
	domain.StopDrained:       "now that it was empty",
	domain.StopDrainDeadline: "because its players' time to leave was up",
	domain.StopUnwanted:      "because it was no longer wanted",
	domain.StopAfterFailure:  "after its failure",
	domain.StopExited:        "because it had exited by itself",
	domain.StopShutDown:      "by `spawner down`",
	domain.StopOrphan:        "as a leftover",
}

var failureReasons = map[domain.FailureReason]string{
	domain.CreateFailed:    "could not be launched",
	domain.HostFault:       "could not be launched, by its host's fault",
	domain.ServerExited:    "went down",
	domain.OutOfMemory:     "ran out of memory",
	domain.RuntimeMissing:  "vanished",
	domain.StartupTimeout:  "took too long to start",
	domain.HealthTimeout:   "hung",
	domain.HostLost:        "was lost with its host",
	domain.CreateCancelled: "was called off before its launch",
	domain.Forgotten:       "was struck off",
	domain.WorldAbsent:     "was refused, since its world's files are missing or outdated",
	domain.WorldForeign:    "was refused, since another event log last used its world",
	domain.StopFailed:      "could not be stopped",
}

var hostHealths = map[domain.HostHealth]string{
	domain.HostRecovering: "was in contact, but had yet to list its servers",
	domain.HostOnline:     "came online",
	domain.HostOffline:    "went offline",
}

var hostAdmins = map[domain.HostAdmin]string{
	domain.HostActive:      "was put back to work",
	domain.HostDraining:    "was told to drain",
	domain.HostMaintenance: "was empty, and entered maintenance",
}
