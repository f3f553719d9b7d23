package domain

// TPS is a server's ticks per second, averaged over three spans.
type TPS struct {
	OneMinute      float64 `json:"oneMinute"`
	FiveMinutes    float64 `json:"fiveMinutes"`
	FifteenMinutes float64 `json:"fifteenMinutes"`
}

// Vitals is what a server last reported. Only the owner's memory holds it, and only until the server stops.
type Vitals struct {
	HeardAt Time `json:"heardAt,omitzero"`
	TPS     TPS  `json:"tps,omitzero"`
	// Path is the server's directory on its host.
	Path string `json:"runtimePath,omitempty"`
}

// ReadVitals asks the owner for a server's vitals. They are zero if it has heard nothing.
type ReadVitals struct {
	Instance InstanceID
}

func (ReadVitals) isObservation() {}

func (c ReadVitals) decide(s *step) (Vitals, error) {
	if w := s.observations.instances[c.Instance]; w != nil {
		return w.Vitals, nil
	}
	return Vitals{}, nil
}

// TPSSource is the servers whose TPS is charted as one line.
type TPSSource struct {
	Group   GroupID
	Variant VariantID
}

// TPSTotal adds up the TPS of some heartbeats.
type TPSTotal struct {
	Sum        TPS
	Heartbeats int64
}

func (d *Decider) hearTPS(i *Instance, tps TPS) {
	if d.watch(i).TPS = tps; tps == (TPS{}) {
		return
	}
	from := TPSSource{Group: i.Group, Variant: i.Variant}
	total := d.observations.tps[from]
	total.Sum.OneMinute += tps.OneMinute
	total.Sum.FiveMinutes += tps.FiveMinutes
	total.Sum.FifteenMinutes += tps.FifteenMinutes
	total.Heartbeats++
	d.observations.tps[from] = total
}

// TakeTPS returns the totals of the heartbeats since the last call.
func (d *Decider) TakeTPS() map[TPSSource]TPSTotal {
	totals := d.observations.tps
	d.observations.tps = map[TPSSource]TPSTotal{}
	return totals
}

// HostVitals is what a host's agent last reported. It is not logged, so a replay does not restore it.
type HostVitals struct {
	HeardAt   Time `json:"heardAt"`
	StartedAt Time `json:"startedAt"`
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
