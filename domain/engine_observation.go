package domain

// observations is what this owner has heard. A host or server that it has not heard yet counts as heard when the
// owner took over, so that none times out because no owner was listening.
type observations struct {
	hosts     map[HostID]*hostWatch
	instances map[InstanceID]*watch
	tps       map[TPSSource]TPSTotal

	proxies   map[ProxyID]*proxyWatch
	onProxyAt map[PlayerID]Time // when a proxy last listed a player who has a ticket
	parties   map[PartyID]*partyWatch

	failingHosts map[groupCommand][]HostID
	largeRosters map[GroupID]largeRoster
	withdrawals  withdrawals
	demand       map[GroupID]*demandWatch
	doubts       map[SessionID]map[PlayerID]doubt

	troubles map[IncidentFingerprint]*troubleWatch
	tasks    map[string]taskWatch // those that failed their last run
}

type taskWatch struct {
	failures int // in a row
	failedAt Time
}

type hostWatch struct {
	heardAt, startedAt, inspectedAt, inventoryAt Time
	wentOffline                                  Position // the event that this owner recorded for that, if it did
	foreign                                      []InstanceID
	listError                                    string // why the last keep-alive had no inventory
	worlds                                       WorldInventory
}

// watch is what the owner has observed of one instance.
type watch struct {
	Vitals
	seen     map[PlayerID]Time
	rosterAt Time
	// quit holds the players who left since the last roster. The next may have been taken before they did.
	quit PlayerSet
	// emptyUnconfirmed says that players went stale, and no roster since has confirmed that they are gone.
	emptyUnconfirmed bool
	emptySince       Time // the start of an unbroken run of empty rosters in a started game
	begun            bool // a game without a bridge has shown its start

	memberlessSince Time // the start of an unbroken run of rosters in a started game that has no members

	// leftAt is when members left a rated match, for those of whose leaving a proxy was the first to tell.
	leftAt map[PlayerID]Time
	stall  stall // the latest in its game

	// fellSilent is the event that this owner recorded for that, if it did.
	fellSilent Position

	pingFailed bool
	pingEmpty  bool // the last ping showed no players, or went unanswered
	seenEmpty  bool // the last ping was answered, and showed no players

	countdown countdown
	// restartHeldAt is when something last kept a scheduled restart from counting down.
	restartHeldAt Time

	orderedAt, pingedAt, evacuatedAt, soughtHubsAt Time
}

func newObservations() observations {
	return observations{
		hosts:        map[HostID]*hostWatch{},
		instances:    map[InstanceID]*watch{},
		tps:          map[TPSSource]TPSTotal{},
		proxies:      map[ProxyID]*proxyWatch{},
		onProxyAt:    map[PlayerID]Time{},
		parties:      map[PartyID]*partyWatch{},
		failingHosts: map[groupCommand][]HostID{},
		largeRosters: map[GroupID]largeRoster{},
		doubts:       map[SessionID]map[PlayerID]doubt{},
		demand:       map[GroupID]*demandWatch{},
		troubles:     map[IncidentFingerprint]*troubleWatch{},
		tasks:        map[string]taskWatch{},
	}
}

func (d *Decider) watchHost(id HostID) *hostWatch {
	w := d.observations.hosts[id]
	if w == nil {
		w = new(hostWatch)
		d.observations.hosts[id] = w
	}
	return w
}

func (d *Decider) watch(i *Instance) *watch {
	w := d.observations.instances[i.ID]
	if w == nil {
		w = &watch{seen: map[PlayerID]Time{}}
		d.observations.instances[i.ID] = w
	}
	return w
}

func (d *Decider) sinceListening(heard Time) Time { return max(heard, d.listeningSince) }
