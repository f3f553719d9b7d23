package audit

import "spawner/domain"

// FailureWords completes "the server …".
func FailureWords(reason domain.FailureReason) string { return phrase(failureReasons, reason) }

// EndWords completes "the match …".
func EndWords(reason domain.EndReason) string { return phrase(endReasons, reason) }

// LeaveWords says why a player was out of a match.
func LeaveWords(reason domain.LeaveReason) string { return phrase(leaveReasons, reason) }

// StartWords completes "the server was ordered …".
func StartWords(reason domain.StartReason) string { return phrase(startReasons, reason) }

// DrainWords completes "the server was taken out of service …".
func DrainWords(reason domain.DrainReason) string { return phrase(drainReasons, reason) }

// UnratedWords says why a ranked match counts for nothing.
func UnratedWords(reason domain.UnratedReason) string { return phrase(unratedReasons, reason) }
