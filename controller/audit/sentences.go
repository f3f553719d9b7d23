package audit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"spawner/domain"
)

// sentence words an event as a clause, or only names its type if nobody has given that a sentence.
func (n *narrator) sentence(e decodedEvent) string {
	tellers := [...]func(decodedEvent) string{
		n.ofStaff, n.ofSchedules, n.ofParties, n.ofForecasts, n.ofKeptRoom, n.ofRatings,
		n.ofPlayers, n.ofMatches, n.ofServers, n.ofHosts, n.ofGroups, n.ofCatalog, n.ofReleases, n.ofWorlds, n.ofJobs, n.ofIncidents,
		n.ofCrashes,
	}
	for _, tell := range tellers {
		if clause := tell(e); clause != "" {
			return clause
		}
	}
	return unworded + string(e.Type)
}

const unworded = "an event of the type "

func (n *narrator) ofPlayers(e decodedEvent) string {
	target := func() string { return n.server(domain.InstanceID(e.first(domain.KindInstance))) }
	switch f := e.fact.(type) {
	case *domain.TicketQueued:
		return fmt.Sprintf("%s queued for %s with %s", n.party(f.Players), f.Group, n.ticket(f.Ticket)) + ticketTerms(f)
	case *domain.TicketBackfilled:
		return fmt.Sprintf("%s filled a free place in %s", n.ticket(f.Ticket), n.match(f.Session))
	case *domain.TicketReturned:
		return n.ticket(f.Ticket) + " went back to its old place in the queue" + when(f.Counted, ", which used up one of its retries")
	case *domain.TicketClosed:
		return fmt.Sprintf("%s for %s was closed unplayed: %s", n.ticket(f.Ticket), e.first(domain.KindGroup), phrase(closeReasons, f.Reason))
	case *domain.TicketPlayerMissed:
		return fmt.Sprintf("%s was on no server's roster, so %s could stay open only while a proxy listed them",
			n.player(f.Player), n.ticket(f.Ticket))
	case *domain.PlayerJoined:
		return fmt.Sprintf("%s joined %s", n.crowd(e, f.Player), n.server(f.Instance))
	case *domain.PlayerLeft:
		clause := n.crowd(e, f.Player) + " left " + n.server(f.Instance)
		if f.Reason == domain.LeftStale {
			clause = n.crowd(e, f.Player) + " had not been seen on " + n.server(f.Instance) + " for too long, and counted as gone"
		}
		if f.Session != "" {
			clause += ", and so dropped out of " + n.match(f.Session)
		}
		return clause
	case *domain.TransferOrdered:
		clause := n.party(f.Players) + " " + wasOrWere(len(f.Players)) + " sent "
		if f.Source != "" {
			clause += "from " + n.server(f.Source) + " "
		}
		return clause + "to " + n.server(f.Target) + when(f.Evacuation, ", since the match was called off")
	case *domain.TransferDeferred:
		return fmt.Sprintf("%s had to wait on %s, because no hub had room", n.party(f.Players), n.server(f.Source))
	case *domain.TransferPlayerDropped:
		return fmt.Sprintf("the move of %s to %s ended: %s", n.player(f.Player), target(), phrase(moveEnds, f.State))
	case *domain.TransferEnded:
		if f.State == domain.TransferExpired {
			return fmt.Sprintf("%s did not reach %s in time", n.players(e.ids(domain.KindPlayer)), target())
		}
		return fmt.Sprintf("the move of %s to %s was called off", n.players(e.ids(domain.KindPlayer)), target())
	case *domain.RequestAnswered:
		if f.Refusal != nil {
			return "a retried request was refused" + detail(f.Refusal.Message)
		}
		return "a retried request found nothing to change"
	}
	return ""
}

func (n *narrator) ofMatches(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.SessionFormed:
		return fmt.Sprintf("%s was formed in %s, for %s", n.match(f.Session), f.Group, n.players(e.ids(domain.KindPlayer))) +
			pairingTerms(f.Pairing)
	case *domain.SessionAdvanced:
		return n.ofAdvance(e, f)
	case *domain.SessionEnded:
		return n.match(f.Session) + " " + phrase(endReasons, f.Reason) +
			when(f.Reason != domain.EndInstanceLost, detail(cmp.Or(f.Detail, n.reasonFor(f.Session, e.Actor))))
	case *domain.SessionBackfillClosed:
		return n.match(f.Session) + " stopped taking new players, who could no longer arrive in time"
	case *domain.SessionMemberLeft:
		return fmt.Sprintf("%s was out of %s: %s", n.player(f.Player), n.match(f.Session), phrase(leaveReasons, f.Reason))
	case *domain.SessionAcknowledged:
		return fmt.Sprintf("the server of %s confirmed revision %d of its line-up", n.match(f.Session), f.Revision)
	}
	return ""
}

func (n *narrator) ofAdvance(e decodedEvent, f *domain.SessionAdvanced) string {
	switch match := n.match(f.Session); f.State {
	case domain.SessionStateForming:
		return match + " had lost too many players, and looked for more"
	case domain.SessionStateWaitingForInstance:
		return fmt.Sprintf("%s had no ready server, and could wait %s for one", match, span(e.Time, f.Acquisition))
	case domain.SessionStateTransferring:
		return fmt.Sprintf("%s called its players, and had %s to start", match, span(e.Time, f.Lobby))
	case domain.SessionStateWaiting:
		return "everybody in " + match + " had arrived"
	case domain.SessionStateStarting:
		late := e.ids(domain.KindPlayer)
		return "the game closed " + match + " to new players" + when(late != nil, ", leaving behind "+n.players(late)+", who had not arrived")
	default:
		return match + " began"
	}
}

func (n *narrator) ofServers(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.InstanceCreated:
		if f.Checksum == "" {
			return fmt.Sprintf("server %s was queued %s", n.serverInFull(f.Instance), phrase(startReasons, f.Reason))
		}
		return fmt.Sprintf("server %s was ordered %s%s, from revision %d of %s", n.serverInFull(f.Instance),
			when(f.Replaces != "", "to replace "+n.server(f.Replaces)+" "), phrase(startReasons, f.Reason), f.Revision, f.Variant)
	case *domain.InstancePlaced:
		return fmt.Sprintf("server %s was placed on host %s", n.server(f.Instance), f.Host) +
			when(f.Content.Checksum != "", fmt.Sprintf(", to run revision %d of %s", f.Content.Revision, f.Content.Variant))
	case *domain.InstanceCommandTaken:
		return fmt.Sprintf("the host of %s was still %s it", n.server(f.Instance), cmp.Or(when(f.Deadline != 0, "stopping"), "preparing"))
	case *domain.InstanceStarted:
		return fmt.Sprintf("server %s was launched, and had %s to become ready", n.server(f.Instance), span(e.Time, f.Deadline))
	case *domain.InstanceConfirmed:
		return fmt.Sprintf("server %s got the address %s", n.server(f.Instance), f.Endpoint) +
			when(f.Left != nil, "; in its world, "+strings.Join(f.Left.Clauses(), "; "))
	case *domain.InstanceReady:
		return "server " + n.server(f.Instance) + " was ready for players"
	case *domain.InstanceSilenceChanged:
		if f.Restored {
			return "the database had been restored or out of use, so server " + n.server(f.Instance) + " got no match until it reported its players"
		} else if f.Silent {
			return "server " + n.server(f.Instance) + " stopped reporting, so it got no more players"
		}
		return "server " + n.server(f.Instance) + " reported again"
	case *domain.InstanceHung:
		return "the game thread of server " + n.server(f.Instance) + " hung, so it got no more players"
	case *domain.InstancePortChanged:
		if f.Port == domain.PortPassed {
			return "proxy " + n.server(f.Instance) + " gave its port to a new proxy, and kept its players"
		}
		return "proxy " + n.server(f.Instance) + " said that it can hand its port to a new proxy"
	case *domain.InstanceCounted:
		return fmt.Sprintf("server %s counted %s", n.server(f.Instance), count(f.Players, "player"))
	case *domain.InstanceReserved:
		return fmt.Sprintf("server %s was reserved for %s", n.serverInFull(f.Instance), n.match(f.Session))
	case *domain.InstanceReleased:
		return fmt.Sprintf("%s let go of %s before anybody was sent there", n.match(f.Session), n.server(f.Instance))
	case *domain.InstanceDraining:
		return fmt.Sprintf("server %s was taken out of service %s", n.server(f.Instance), phrase(drainReasons, f.Reason))
	case *domain.InstanceFailed:
		return fmt.Sprintf("server %s %s", n.serverInFull(f.Instance), describeFailure(f.Failure))
	case *domain.InstanceStopping:
		if f.Reason == domain.StopExited {
			return "server " + n.server(f.Instance) + " had exited by itself, and was to be removed"
		}
		return fmt.Sprintf("server %s was told to stop %s", n.server(f.Instance), phrase(stopReasons, f.Reason))
	case *domain.InstanceStopped:
		return "server " + n.server(f.Instance) + when(f.Killed, " ignored its stop, and was killed and") + when(!f.Killed, " was") + " removed" +
			when(!f.Killed && f.Cutoff != "", "; it "+f.Cutoff.Phrase()+", so its world may lack its last changes")
	case *domain.InstanceEnded:
		return "server " + n.server(f.Instance) + " had stopped, and its files were being removed"
	case *domain.InstanceConsoleUsed:
		return "a line was sent to the console of " + n.serverInFull(f.Instance) + summary(n.texts[string(f.Line)])
	case *domain.InstanceOrphaned:
		return fmt.Sprintf("host %s still ran server %s, which nothing wanted any more", f.Host, f.Instance)
	case *domain.InstanceHalting:
		return "server " + n.server(f.Instance) + " was told to halt, with its files kept for diagnosis"
	case *domain.InstanceHalted:
		return "server " + n.server(f.Instance) + " halted"
	}
	return ""
}

func describeFailure(failure domain.Failure) string {
	return phrase(failureReasons, failure.Reason) + detail(failure.Detail)
}

func (*narrator) ofHosts(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.HostOffered:
		return fmt.Sprintf("host %s offered %s CPU, %s of memory and %s, on the %s runtime",
			f.Host, f.Offer.Allocatable.CPU, size(f.Offer.Allocatable.Memory), count(f.Offer.Ports, "port"), f.Offer.Runtime)
	case *domain.HostConfigured:
		return fmt.Sprintf("host %s was set to %s", f.Host, hostSettings(f.Settings))
	case *domain.HostUpdateChanged:
		return fmt.Sprintf("host %s %s", f.Host, hostUpdate(f.Update))
	case *domain.HostHealthChanged:
		return fmt.Sprintf("host %s %s%s", f.Host, phrase(hostHealths, f.Health), detail(f.Detail))
	case *domain.HostAdminChanged:
		return fmt.Sprintf("host %s %s", f.Host, phrase(hostAdmins, f.Admin))
	case *domain.HostPauseChanged:
		if f.Until == 0 {
			return fmt.Sprintf("the pause of host %s ended", f.Host)
		}
		return fmt.Sprintf("host %s was given no new servers for %s, after failing one by its own fault", f.Host, span(e.Time, f.Until))
	case *domain.HostDiskChanged:
		if f.Low == (domain.Disk{}) {
			return fmt.Sprintf("the disk of host %s had room again", f.Host)
		}
		return fmt.Sprintf("the disk of host %s fell to %s free, below its headroom of %s", f.Host, size(f.Low.Free), size(f.Low.Headroom))
	case *domain.HostForeignChanged:
		return foreignServers(f)
	case *domain.HostRemoved:
		return fmt.Sprintf("host %s was removed", f.Host)
	}
	return ""
}

// size formats an amount of bytes, rounded because measured amounts are seldom round.
func size(amount domain.Bytes) string {
	if amount < domain.GiB || amount%domain.GiB == 0 {
		return (amount / domain.MiB * domain.MiB).String()
	}
	return fmt.Sprintf("%.1fG", float64(amount)/float64(domain.GiB))
}

func (*narrator) ofGroups(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.VariantDefined:
		v := f.Variant
		return fmt.Sprintf("revision %d of variant %s was defined, needing %s CPU and %s of memory%s",
			v.Revision, v.ID, v.Resources.CPU, v.Resources.Memory, when(v.Origin.Apply != 0, "; it came with "+v.Origin.String()))
	case *domain.GroupConfigured:
		return describeGroup(f.Group)
	case *domain.ClockSetBack:
		return fmt.Sprintf("the controller's clock was %s behind the log, so the deadlines were moved back with it", span(e.Time, f.From))
	case *domain.ClockSetForward:
		return fmt.Sprintf("the controller's clock jumped forward by %s, so the deadlines were moved with it", span(f.From, e.Time))
	case *domain.SecretChanged:
		return fmt.Sprintf("secret %s %s", f.Name, cmp.Or(when(f.Deleted, "was deleted"), "got a new value"))
	case *domain.GroupStartupPolicyChanged:
		variant, failures := fmt.Sprintf("revision %d of %s", f.Policy.Revision, f.Variant), count(f.Policy.Failures, "failed start")
		switch f.Policy.State {
		case domain.StartupBackingOff:
			wait := (domain.Duration(f.Policy.RetryAt-e.Time) * domain.Millisecond).Brief()
			return fmt.Sprintf("after %s, %s had to wait %s for its next", failures, variant, wait)
		case domain.StartupProbing:
			return variant + " got another try"
		case domain.StartupBlocked:
			if f.Policy.RetryAt != 0 && f.Policy.RetryAt <= e.Time {
				return variant + " was due for another try"
			}
			return fmt.Sprintf("%s was blocked in %s after %s", variant, f.Group, failures) +
				when(f.Policy.RetryAt != 0, ", but only for "+span(e.Time, f.Policy.RetryAt)+", since it had been ready before")
		}
		return fmt.Sprintf("variant %s got a clean slate in %s", f.Variant, f.Group)
	}
	return ""
}

// rangeStart returns the "2 to " of "2 to 5", or nothing if both ends are the same.
func rangeStart(least, most int) string { return when(least != most, strconv.Itoa(least)+" to ") }

func (*narrator) ofIncidents(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.IncidentOpened:
		return fmt.Sprintf("trouble %s was noticed%s", f.Fingerprint, summary(f.Summary))
	case *domain.IncidentActivated:
		return fmt.Sprintf("trouble %s became incident %s", f.Fingerprint, f.Incident)
	case *domain.IncidentUpdated:
		return fmt.Sprintf("trouble %s went on%s", f.Fingerprint, summary(f.Summary))
	case *domain.IncidentResolved:
		return fmt.Sprintf("trouble %s was over", f.Fingerprint)
	}
	return ""
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
