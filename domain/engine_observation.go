package domain

// TPS is a server's ticks per second, averaged over three spans.
type TPS struct {
	OneMinute      float64 `json:"oneMinute"`
	FiveMinutes    float64 `json:"fiveMinutes"`
	FifteenMinutes float64 `json:"fifteenMinutes"`
}

// Vitals is what a server last reported. It is not logged, so a replay does not restore it.
type Vitals struct {
	HeardAt Time `json:"heardAt,omitzero"`
	TPS     TPS  `json:"tps,omitzero"`
	// Path is the server's directory on its host.
	Path string `json:"runtimePath,omitempty"`
}

// HostVitals is what a host's agent last reported. It is not logged, so a replay does not restore it.
type HostVitals struct {
	HeardAt   Time `json:"heardAt"`
	StartedAt Time `json:"startedAt"`
}

// observations is what this owner has heard. A host or server that it has not heard yet counts as heard when the
// owner took over, so that none times out because no owner was listening.
type observations struct {
	hosts     map[HostID]*hostWatch
	instances map[InstanceID]*watch
	unsaved   map[InstanceID]*watch

	proxies   map[ProxyID]*proxyWatch
	onProxyAt map[PlayerID]Time // when a proxy last listed a player who has a ticket

	failingHosts map[groupCommand][]HostID
	largeRosters map[GroupID]largeRoster
	withdrawals  withdrawals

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
		unsaved:      map[InstanceID]*watch{},
		proxies:      map[ProxyID]*proxyWatch{},
		onProxyAt:    map[PlayerID]Time{},
		failingHosts: map[groupCommand][]HostID{},
		largeRosters: map[GroupID]largeRoster{},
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

// TakeVitals returns the vitals that changed since the last call.
func (d *Decider) TakeVitals() map[InstanceID]Vitals {
	vitals := make(map[InstanceID]Vitals, len(d.observations.unsaved))
	for id, w := range d.observations.unsaved {
		vitals[id] = w.Vitals
	}
	clear(d.observations.unsaved)
	return vitals
}

// HostVitals lists every host, with the zero value for those that this owner has not heard.
func (d *Decider) HostVitals() map[HostID]HostVitals {
	vitals := make(map[HostID]HostVitals, len(d.hosts))
	for id := range d.hosts {
		w := d.watchHost(id)
		vitals[id] = HostVitals{HeardAt: w.heardAt, StartedAt: w.startedAt}
	}
	return vitals
}
