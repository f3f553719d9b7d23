package domain

import (
	"maps"
	"slices"
)

// Event is one recorded decision.
type Event struct {
	Position Position
	Time     Time
	Actor    Actor
	// Request is the ID that the caller gave its request, if any.
	Request RequestID
	// Fingerprint is set on the first event of a request that has an ID.
	Fingerprint Fingerprint
	// Cause is the event that this one follows from, or zero if a command or a deadline caused it.
	Cause Position
	// Concerns lists the entities that the event changed, and their groups.
	Concerns []Ref
	// EndsStep marks a step's last event. Only whole steps make a consistent state.
	EndsStep bool
	Fact     Fact
}

// Fact is the body of an event. Applying one is mechanical: whatever needed
// judgement was decided beforehand and is written in its fields.
type Fact interface {
	Type() EventType
	apply(*State)
}

// EventType names a kind of [Fact] in the log.
type EventType string

var factMakers = collectFacts(
	makeFact[VariantDefined], makeFact[GroupConfigured], makeFact[GroupStartupPolicyChanged], makeFact[RequestAnswered],
	makeFact[ClockSetBack], makeFact[ClockSetForward], makeFact[SecretChanged], makeFact[WorldHandled],
	makeFact[WorldChanged], makeFact[WorldJobBegan], makeFact[WorldJobAdvanced], makeFact[WorldJobEnded],

	makeFact[GroupDeleted], makeFact[GroupForgotten], makeFact[GroupStartRefused], makeFact[GroupRefusedStartsCleared],
	makeFact[TemplatesListed], makeFact[GroupScheduleAdvanced], makeFact[ConfigurationApplied],
	makeFact[GroupCrashesChanged], makeFact[GroupContentProven], makeFact[GroupCommandsRecovered],
	makeFact[GroupForecastChanged], makeFact[GroupRoomKept], makeFact[InstanceEnded], makeFact[InstanceConsoleUsed],
	makeFact[BlueprintDefined], makeFact[BlueprintDeleted], makeFact[PluginDefined], makeFact[PluginDeleted],

	makeFact[GroupRolloutChanged], makeFact[InstanceAdmitted], makeFact[VariantForgotten], makeFact[DownloadChanged],

	makeFact[HostOffered], makeFact[HostHealthChanged], makeFact[HostAdminChanged], makeFact[HostPauseChanged],
	makeFact[HostDiskChanged], makeFact[HostRemoved], makeFact[HostConfigured], makeFact[HostUpdateChanged],
	makeFact[HostForeignChanged],

	makeFact[InstanceCreated], makeFact[InstancePlaced], makeFact[InstanceCommandTaken], makeFact[InstanceStarted],
	makeFact[InstanceConfirmed], makeFact[InstanceReady], makeFact[InstanceSilenceChanged], makeFact[InstanceHung],
	makeFact[InstancePortChanged],
	makeFact[InstanceCounted], makeFact[InstanceReserved], makeFact[InstanceReleased], makeFact[InstanceDraining],
	makeFact[InstanceFailed], makeFact[InstanceStopping], makeFact[InstanceStopped], makeFact[InstanceOrphaned],
	makeFact[InstanceHalting], makeFact[InstanceHalted], makeFact[InstanceAdjusted],

	makeFact[TicketQueued], makeFact[TicketBackfilled], makeFact[TicketReturned], makeFact[TicketClosed], makeFact[TicketPlayerMissed],

	makeFact[SessionFormed], makeFact[SessionAdvanced], makeFact[SessionEnded], makeFact[SessionBackfillClosed],
	makeFact[SessionMemberLeft], makeFact[SessionAcknowledged],

	makeFact[SessionTeamsDrawn], makeFact[SessionDepartureJudged], makeFact[SessionScored], makeFact[ResultsVoided],
	makeFact[SessionMemberAway], makeFact[SessionSpectatorSeated], makeFact[SessionSpectatorLeft],
	makeFact[PlayerInvited], makeFact[PartyJoined], makeFact[PartyLeft], makeFact[PartyWarped],

	makeFact[PlayerJoined], makeFact[PlayerLeft], makeFact[StaffActed],
	makeFact[MaintenanceChanged], makeFact[ExemptionChanged], makeFact[ListingChanged],

	makeFact[TransferOrdered], makeFact[TransferPlayerDropped], makeFact[TransferEnded], makeFact[TransferDeferred],

	makeFact[IncidentOpened], makeFact[IncidentActivated], makeFact[IncidentUpdated], makeFact[IncidentResolved],
)

func makeFact[F any, P interface {
	*F
	Fact
}]() Fact {
	return P(new(F))
}

func collectFacts(makers ...func() Fact) map[EventType]func() Fact {
	byType := make(map[EventType]func() Fact, len(makers))
	for _, maker := range makers {
		byType[maker().Type()] = maker
	}
	return byType
}

// NewFact returns an empty fact to decode into, or false for an unknown type.
func NewFact(eventType EventType) (Fact, bool) {
	maker, ok := factMakers[eventType]
	if !ok {
		return nil, false
	}
	return maker(), true
}

// EventTypes lists every type of event, sorted.
func EventTypes() []EventType { return slices.Sorted(maps.Keys(factMakers)) }
