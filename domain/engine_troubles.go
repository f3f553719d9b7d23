package domain

import "slices"

// ControllerTrouble is something that a controller finds wrong with itself.
type ControllerTrouble struct {
	Controller string `json:"controller"`
	// Network is set if the trouble concerns only that one.
	Network NetworkID    `json:"networkId,omitempty"`
	Cause   TroubleCause `json:"cause"`
	// Summary says what is wrong and what to do. It is recorded, so it must hold no secret.
	Summary string `json:"summary"`
	// Tentative keeps its incident pending.
	Tentative bool `json:"-"`
}

// TroubleCause classifies a [ControllerTrouble].
type TroubleCause string

// The causes of a controller's troubles.
const (
	DiskLow       TroubleCause = "DISK_LOW"
	DiskFull      TroubleCause = "DISK_FULL"
	WritesFailing TroubleCause = "WRITES_FAILING"
	NATSFailing   TroubleCause = "NATS_FAILING"
	ClockSkewed   TroubleCause = "CLOCK_SKEW"
	ClockJumped   TroubleCause = "CLOCK_JUMPED"
)

// Severity is critical for what keeps the network from working.
func (c TroubleCause) Severity() Severity {
	if c == DiskLow || c == ClockSkewed || c == ClockJumped {
		return Warning
	}
	return Critical
}

func (t ControllerTrouble) trouble() trouble {
	return trouble{topic: "controller", scope: ScopeCluster, id: t.Controller, detail: string(t.Cause)}
}

func (t ControllerTrouble) symptom() symptom {
	return symptom{kind: ControllerUnhealthy, severity: t.Cause.Severity(), tentative: t.Tentative, explain: func() (string, string) {
		return string(t.Cause), t.Summary
	}}
}

// Incident describes the trouble as the log would, for those who must hear of it while nothing can be logged.
func (t ControllerTrouble) Incident() (Subject, Finding) {
	return Subject{Fingerprint: t.trouble().fingerprint(), Scope: ScopeCluster, ScopeID: t.Controller}, t.symptom().finding()
}

// ReportControllers lists all that is wrong with the living controllers, so that the network's incidents show it too.
type ReportControllers struct {
	Troubles []ControllerTrouble
}

func (ReportControllers) isObservation() {}

func (c ReportControllers) decide(s *step) (Done, error) {
	var current []IncidentFingerprint
	for _, t := range c.Troubles {
		s.apart()
		s.raise(t.trouble(), t.symptom())
		current = append(current, t.trouble().fingerprint())
	}
	for _, incident := range slices.Collect(s.Incidents()) {
		if incident.Kind == ControllerUnhealthy && !slices.Contains(current, incident.Fingerprint) {
			s.apart()
			s.clear(ControllerTrouble{Controller: incident.ScopeID, Cause: TroubleCause(incident.Cause)}.trouble())
		}
	}
	return Done{}, nil
}
