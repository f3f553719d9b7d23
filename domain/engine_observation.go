package domain

// TPS is a server's ticks per second, averaged over three spans.
type TPS struct {
	OneMinute      float64 `json:"oneMinute"`
	FiveMinutes    float64 `json:"fiveMinutes"`
	FifteenMinutes float64 `json:"fifteenMinutes"`
}

// Vitals is the latest word from a server. It is no event and no part of replay.
type Vitals struct {
	HeardAt Time `json:"heardAt"`
	TPS     TPS  `json:"tps,omitzero"`
}

// HostVitals is the latest word from a host's agent. It is no event and no part of replay.
type HostVitals struct {
	HeardAt   Time `json:"heardAt"`
	StartedAt Time `json:"startedAt"`
}

// observations is what this owner has heard. What it has not heard counts as
// heard when it began to listen, so that nobody is blamed for its absence.
type observations struct {
	hosts     map[HostID]*hostWatch
	instances map[InstanceID]*watch
	unsaved   map[InstanceID]*watch

	troubles map[IncidentFingerprint]*suspicion
	tasks    map[string]taskWatch // those that failed their last run
}

type taskWatch struct {
	failures int // in a row
	failedAt Time
}

type hostWatch struct {
	heardAt, startedAt, inspectedAt, sightedAt Time
	foreign                                    []InstanceID
	blind                                      string // why the last keep-alive had no inventory
}

// watch is what the owner has observed of one instance.
type watch struct {
	Vitals
	seen     map[PlayerID]Time
	rosterAt Time
	// quit holds the players who left since the last roster. The next may have been taken before they did.
	quit PlayerSet
	// doubt says that players went stale with no roster since to confirm that they are gone.
	doubt      bool
	emptySince Time // the start of an unbroken run of empty rosters in a started game

	pingFailed bool
	pingEmpty  bool // the last ping showed nobody who could be playing
	seenEmpty  bool // it was answered too

	orderedAt, pingedAt, evacuatedAt Time
}

func newObservations() observations {
	return observations{
		hosts:     map[HostID]*hostWatch{},
		instances: map[InstanceID]*watch{},
		unsaved:   map[InstanceID]*watch{},
		troubles:  map[IncidentFingerprint]*suspicion{},
		tasks:     map[string]taskWatch{},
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
		vitals[id] = HostVitals{w.heardAt, w.startedAt}
	}
	return vitals
}
