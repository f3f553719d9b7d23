package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// goneSentences describes, for each kind, an entity that is no longer in the state.
var goneSentences = map[domain.Kind]string{
	domain.KindPlayer:   "the player is on no server and in no queue",
	domain.KindTicket:   "the ticket is closed",
	domain.KindSession:  "the match is over",
	domain.KindInstance: "the server is gone",
	domain.KindGroup:    "the group no longer exists",
	domain.KindHost:     "the host has been removed",
	domain.KindIncident: "the incident is resolved",
}

// remedies may name the {group} and the {host} in question.
var remedies = map[domain.BlockerCause]string{
	domain.GroupDisabled: "set `enabled: true` for {group}, and apply it",
	domain.GroupMaximumReached: "raise the maximum of {group} (capacity.maximum_instances or scaling.max_servers), " +
		"or wait for one of its servers to stop",
	domain.VariantsFailing:       "mend the template and apply it, or, once it is BLOCKED, run `spawner retry {group}`",
	domain.CrashBackoff:          "`spawner crashes` shows why they end; a new release ends the wait",
	domain.DownloadMissing:       "if it fails, mend its source, or try it again with `spawner downloads retry {group}`",
	domain.NoOnlineHost:          "start an agent, or put a host back to work; `spawner host list` shows how each stands",
	domain.InsufficientCPU:       "add a host, give an agent more with --cpu, or lower the variant's docker.cpu",
	domain.InsufficientMemory:    "add a host, give an agent more with --memory, or lower the variant's docker.memory",
	domain.InsufficientResources: "add a host, or stop servers that are not needed",
	domain.PublicPortTaken:       "add a host, or give {group} another public port",
	domain.NothingToRun:          "give it one, as with `spawner groups update {group} --blueprint NAME`",
	domain.PredecessorAlive:      "wait for it to stop; if its host is gone for good, run `spawner host remove`",
	domain.WorldNotThere: "adopt a copy that `spawner world list` shows, run `spawner world restore {group}`, " +
		"or begin afresh with `spawner world reset {group}`",
	domain.WorldTooNew:        "",
	domain.WorldOutOfReach:    "bring {host} back, or if it is gone for good, run `spawner world restore {group} --host HOST`",
	domain.AwaitingJob:        "wait, and watch it with `spawner world jobs --wait`",
	domain.AwaitingBackup:     "if this lasts, `spawner world jobs {group}` says why the backup fails",
	domain.AwaitingTarget:     "mend that host, or name another; until then the server stays where it is",
	domain.AwaitingPlayers:    "more players have to queue, or matchmaking.minimum_players of {group} has to be lower",
	domain.AwaitingParties:    "parties of other sizes have to queue, or the team balance of {group} has to be looser",
	domain.AwaitingRating:     "wait, or raise matchmaking.rating.window or widen_per_second of {group}",
	domain.AwaitingVariant:    "more players have to accept the same variant, or the party has to queue for any",
	domain.AwaitingTurn:       "",
	domain.AwaitingBoot:       "wait, and watch it start with `spawner logs`",
	domain.AwaitingArrivals:   "if this lasts, check that a proxy is connected and can reach that server",
	domain.AwaitingGame:       "that is up to the game's plugin, which has to report GAME_STARTING",
	domain.AwaitingHost:       "check the agent of {host} and its network, or run `spawner host remove {host}` if it is gone for good",
	domain.AwaitingLaunch:     "it may be pulling an image or fetching templates; the agent's log on {host} says which",
	domain.BridgeMissing:      "put that jar into one of its layers and apply them, or set `ready: ping`",
	domain.AwaitingHeartbeat:  "look at it with `spawner logs`; it is replaced if it fails a ping too",
	domain.AwaitingDepartures: "wait, or end it now with `spawner servers stop --force`",
	domain.AwaitingHub:        "raise a hub group's capacity.maximum_instances or its limit of players",
	domain.AwaitingRemoval:    "if this lasts, the agent's log on {host} says why",
	domain.AwaitingDiagnosis:  "a new revision or `spawner retry {group}` lets it go",
	domain.AwaitingMatchEnd:   "wait, or call the match off with `spawner sessions cancel`",
	domain.HostOutOfService:   "run `spawner host activate {host}`",
	domain.HostDeactivated:    "run `spawner host activate {host}`",
	domain.HostPaused:         "",
	domain.HostDiskFull:       "free some space on {host}",
}

// currentStatus describes in sentences how an entity stands now. Its
// blockers come from the domain code that decides about it.
type currentStatus struct {
	state   *domain.State
	now     domain.Time
	trusted bool

	sentences []string
	obstacles []wire.Obstacle
	failing   []failingGroup
}

// failingGroup is a group whose failing servers are one of the obstacles.
type failingGroup struct {
	obstacle int
	group    domain.GroupID
}

func (o *currentStatus) say(format string, args ...any) {
	o.sentences = append(o.sentences, asSentence(fmt.Sprintf(format, args...)))
}

func (o *currentStatus) block(blocker domain.Blocker, group domain.GroupID, host domain.HostID) {
	if blocker.Cause == "" || slices.ContainsFunc(o.obstacles, func(known wire.Obstacle) bool { return known.Cause == blocker.Cause }) {
		return
	}
	obstacle := wire.Obstacle{Blocker: domain.Blocker{Cause: blocker.Cause, Message: plaintext.Clean(blocker.Message)}}
	if remedy := remedies[blocker.Cause]; remedy != "" {
		groupName := string(group)
		if group == "" {
			groupName = "that group"
		}
		obstacle.Remedy = asSentence(strings.NewReplacer("{group}", groupName, "{host}", string(host)).Replace(remedy))
	}
	if blocker.Cause == domain.VariantsFailing || blocker.Cause == domain.CrashBackoff {
		o.failing = append(o.failing, failingGroup{obstacle: len(o.obstacles), group: group})
	}
	o.obstacles = append(o.obstacles, obstacle)
}

// describe reports whether the state holds the subject.
func (o *currentStatus) describe(subject domain.Ref) bool {
	switch subject.Kind {
	case domain.KindPlayer:
		player, _ := domain.ParsePlayerID(subject.ID) // it has been normalised
		o.ofPlayer(player)
	case domain.KindTicket:
		ifHeld(o.state.Ticket(domain.TicketID(subject.ID)), o.ofTicket)
	case domain.KindSession:
		ifHeld(o.state.Session(domain.SessionID(subject.ID)), o.ofMatch)
	case domain.KindInstance:
		ifHeld(o.state.Instance(domain.InstanceID(subject.ID)), o.ofServer)
	case domain.KindGroup:
		ifHeld(o.state.Group(domain.GroupID(subject.ID)), o.ofGroup)
	case domain.KindHost:
		ifHeld(o.state.Host(domain.HostID(subject.ID)), o.ofHost)
	default:
		o.ofIncidents(func(incident *domain.Incident) bool { return string(incident.ID) == subject.ID })
	}
	return len(o.sentences) > 0
}

func ifHeld[E any](entity *E, describe func(*E)) {
	if entity != nil {
		describe(entity)
	}
}

func (o *currentStatus) ofPlayer(player domain.PlayerID) {
	for _, i := range o.state.Whereabouts(player) {
		o.say("the player is on %s", i.Name())
		if blocker := o.state.InstanceBlocker(i, o.now); blocker.Cause == domain.AwaitingHeartbeat || blocker.Cause == domain.AwaitingHost {
			blocker.Message = i.Name() + " is in trouble: " + blocker.Message
			o.block(blocker, i.Group, i.Host)
		}
		if i.Leaving.Has(player) {
			message := "the player is to leave " + i.Name() + ", and no hub has room"
			o.block(domain.Blocker{Cause: domain.AwaitingHub, Message: message}, i.Group, i.Host)
		}
	}
	if t := o.state.TransferOf(player); t != nil {
		target := o.state.Instance(t.Target).Name()
		o.say("the player is being sent to %s, and has %s left to arrive", target, span(o.now, t.ExpiresAt))
		o.block(domain.Blocker{Cause: domain.AwaitingArrivals, Message: "a proxy has yet to move the player to " + target}, "", "")
	}
	ifHeld(o.state.TicketOf(player), o.ofTicket)
	o.ofCompany(player)
	if len(o.sentences) == 0 && o.state.InMaintenance("") && !o.state.Exempt(player) {
		o.say("the player is on no server, and cannot log in while the network is in maintenance; `spawner maintenance allow` lets them")
	}
}

func (o *currentStatus) ofTicket(t *domain.Ticket) {
	switch status := o.state.TicketStatus(t, o.now); t.State {
	case domain.TicketStateQueued:
		o.say("ticket %s is number %d of %d in the queue for %s, has waited %s, and expires in %s",
			t.ID, status.Place, o.state.Group(t.Group).Census().QueuedTickets, t.Group, span(t.QueuedAt, o.now), span(o.now, t.ExpiresAt))
		for _, a := range t.Absences {
			o.say("player %s has been on no server's roster for %s, and the ticket closes unless a server or a proxy lists them",
				a.Player, span(a.Since, o.now))
		}
		o.block(status.WaitingFor, t.Group, "")
	case domain.TicketStateSelected:
		o.ofMatch(o.state.Session(t.Session))
	case domain.TicketStateLeft:
		o.say("the ticket is closed: %s", phrase(closeReasons, t.CloseReason))
	}
}

func (o *currentStatus) ofMatch(session *domain.Session) {
	present, expected := 0, 0
	for _, m := range session.Members {
		if m.State == domain.MemberConnected {
			present++
		}
		if m.State != domain.MemberLeft {
			expected++
		}
	}
	switch i := o.state.Instance(session.Instance); {
	case session.State.Terminal():
		o.say("the match is over: it %s", phrase(endReasons, session.EndReason))
	case session.Lobby != 0:
		o.say("match %s has %d of its %s on %s, and is cancelled unless it starts within %s",
			session.ID, present, count(expected, "player"), i.Name(), span(o.now, session.Lobby))
	case session.State.Open():
		o.say("match %s has %s, and is cancelled unless a server is ready within %s",
			session.ID, count(expected, "player"), span(o.now, session.Acquisition))
	default:
		o.say("match %s has been under way on %s for %s, with %s still in it",
			session.ID, i.Name(), span(session.LockedAt, o.now), count(present, "player"))
	}
	o.ofSeats(session)
	o.block(o.state.SessionBlocker(session, o.now), session.Group, "")
}

func (o *currentStatus) ofServer(i *domain.Instance) {
	if i.State == domain.InstanceStateStopped {
		return
	}
	if i.Phase() == domain.PhaseQueued {
		o.say("server %s is queued, and has no host yet", i.Name())
	} else {
		o.say("server %s is %s on host %s, with %s%s",
			i.Name(), i.State, i.Host, count(i.PlayerCount(), "player"), when(i.Held, ", and is held for a game"))
	}
	o.block(o.state.InstanceBlocker(i, o.now), i.Group, i.Host)
	if session := o.state.Session(i.Session); session != nil && !session.State.Terminal() {
		o.ofMatch(session)
	} else if i.State == domain.InstanceStateRunning && i.Soaking {
		o.say("it is the canary of revision %d, and gets no players until it has soaked", i.Revision)
	} else if i.State == domain.InstanceStateRunning && i.RenewalDeadline > o.now {
		o.say("it is due to be replaced in %s", span(o.now, i.RenewalDeadline))
	}
}

func (o *currentStatus) ofGroup(g *domain.Group) {
	census := g.Census()
	o.say("group %s%s has %d of at most %s: %d warm, %d starting and %d draining", g.ID,
		when(g.Deleted, " is deleted, and")+when(!g.Enabled && !g.Deleted, " is disabled, and"),
		census.Active, count(g.Bounds().MaximumInstances, "server"), census.WarmReady, census.WarmPending, census.Draining)
	if plan := g.Plan(); plan.Start > 0 {
		o.say("it wants %d more %s", plan.Start, phrase(startReasons, plan.Reason))
	} else if plan.Drain > 0 && g.Enabled && g.Scaling.Mode != "" {
		o.say("it could do without %d, and stops one that has been both empty and needless for %s", plan.Drain, g.Scaling.IdleTime.Brief())
	}
	o.ofOutlook(g)
	if census.QueuedServers > 0 {
		o.say("it has %s queued", count(census.QueuedServers, "more server"))
	}
	o.ofWorld(g)
	if census.QueuedPlayers > 0 {
		o.say("its queue holds %s on %s", count(census.QueuedPlayers, "player"), count(census.QueuedTickets, "ticket"))
	}
	for _, variant := range slices.Sorted(maps.Keys(g.Startup)) {
		policy := g.Startup[variant]
		o.say("revision %d of %s is %s; its last server %s", policy.Revision, variant, policy.State, describeFailure(policy.LastFailure))
		if policy.State == domain.StartupBlocked && policy.RetryAt > o.now {
			o.say("it has been ready before, so it is tried again in %s", span(o.now, policy.RetryAt))
		}
	}
	o.ofAccess(g)
	o.ofSchedule(g)
	o.ofRollouts(g)
	o.ofDownloads(g)
	toldHere := []domain.IncidentKind{domain.CapacityBlocked, domain.InstanceFailureLoop, domain.DownloadFailed, domain.WorldMissing}
	o.ofIncidents(func(incident *domain.Incident) bool {
		return incident.Group == g.ID && !slices.Contains(toldHere, incident.Kind)
	})
	o.block(o.state.GroupBlocker(g, o.now), g.ID, "")
	o.block(o.state.AheadBlocker(g, o.now), g.ID, "")
	o.block(o.state.BridgeBlocker(g), g.ID, "")
	o.block(o.state.QueueBlocker(g, o.now), g.ID, "")
}

func (o *currentStatus) ofHost(h *domain.Host) {
	total := h.Allocatable()
	o.say("host %s is %s and %s, with %s on %s of its %s CPU and %s of its %s of memory", h.ID, h.Health, h.Admin,
		count(h.InstanceCount(), "server"), h.Reserved().CPU, total.CPU, size(h.Reserved().Memory), size(total.Memory))
	o.ofIncidents(func(incident *domain.Incident) bool {
		return incident.Scope == domain.ScopeHost && incident.ScopeID == string(h.ID)
	})
	o.block(o.state.HostBlocker(h, o.now), "", h.ID)
}

func (o *currentStatus) ofIncidents(wanted func(*domain.Incident) bool) {
	for incident := range o.state.Incidents() {
		if wanted(incident) {
			o.say("incident %s is %s, %s after it was noticed: %s", incident.ID, incident.State, span(incident.OpenedAt, o.now), incident.Summary)
		}
	}
}
