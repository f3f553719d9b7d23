package domain

import (
	"slices"
	"strings"
)

// checkCause looks at the replica just after an event, and requires that its cause bears on it.
func (w *world) checkCause(event storedEvent, fact Fact) {
	effect := event.header
	if effect.Cause == 0 {
		return
	}
	w.expect(effect.Cause < effect.Position, "event %d is caused by %d", effect.Position, effect.Cause)
	if cause := w.log[effect.Cause-1]; !w.bearsOn(cause, event, fact) {
		violate("%s %v is said to follow from %s %v", event.eventType, effect.Concerns, cause.eventType, cause.header.Concerns)
	}
}

func (e storedEvent) of(family string) bool {
	return strings.HasPrefix(string(e.eventType), family+".")
}

func (e storedEvent) concerns(ref Ref) bool { return slices.Contains(e.header.Concerns, ref) }

func (e storedEvent) concernsAny(kind Kind) bool {
	return slices.ContainsFunc(e.header.Concerns, func(ref Ref) bool { return ref.Kind == kind })
}

func (w *world) bearsOn(cause, effect storedEvent, fact Fact) bool {
	shares := slices.ContainsFunc(effect.header.Concerns, cause.concerns)
	if cause.of("incident") {
		return false // an incident only tells of a trouble
	}
	switch e := fact.(type) {
	case *InstanceSilenceChanged, *InstanceHung:
		return false // only the server itself, or time, brings these about
	case *InstanceFailed:
		if e.Reason != CreateCancelled { // a start is called off for its group's sake
			i := w.replica.Instance(e.Instance)
			if e.Reason == HostLost && cause.of("world") { // its world was given to another host
				return cause.concerns(refTo(KindGroup, i.Group))
			}
			if e.Reason == StartupTimeout && cause.of("clock") { // it moved the deadline
				return cause.concerns(refTo(KindInstance, i.ID))
			}
			return cause.of("instance") && cause.concerns(refTo(KindInstance, i.ID)) || cause.of("host") && cause.concerns(refTo(KindHost, i.Host))
		}
	case *PlayerLeft:
		return cause.of("instance") && cause.concerns(refTo(KindInstance, e.Instance))
	case *PlayerJoined, *SessionMemberLeft, *TicketPlayerMissed:
		if cause.of("player") || cause.of("ticket") && cause.eventType == effect.eventType { // one player's move explains no other's
			return slices.ContainsFunc(effect.header.Concerns, func(ref Ref) bool { return ref.Kind == KindPlayer && cause.concerns(ref) }) ||
				effect.concernsAny(KindTransfer) && shares
		}
	case *InstanceStopping:
		if e.Reason == StopExited || e.Reason == StopShutDown || e.Reason == StopDrainDeadline {
			return cause.concerns(refTo(KindInstance, e.Instance)) || cause.of("host") || cause.of("group")
		}
	case *InstanceStarted, *InstanceConfirmed, *InstanceReady, *InstanceCounted, *InstanceEnded, *InstanceHalted, *InstanceCommandTaken:
		return cause.concerns(effect.header.Concerns[0])
	}
	// Beyond what they share, hosts are the room of every group, hubs take everybody, and releases follow their content.
	return shares || cause.concernsAny(KindHost) && (effect.concernsAny(KindGroup) || effect.concernsAny(KindTransfer)) ||
		w.linked(cause, effect) || len(cause.header.Concerns) == 0
}

// linked reports whether the cause concerns the host or the source of one of the effect's servers, or one of its players' servers.
func (w *world) linked(cause, effect storedEvent) bool {
	return slices.ContainsFunc(cause.header.Concerns, func(ref Ref) bool {
		i := w.replica.Instance(InstanceID(ref.ID))
		return ref.Kind == KindInstance && i != nil && (effect.concerns(refTo(KindHost, i.Host)) || effect.concernsAny(KindPlayer))
	})
}
