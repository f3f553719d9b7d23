package domain

import (
	"math/rand/v2"

	"spawner/domain/teams"
)

// Settings are the installation's choices that rules depend on.
type Settings struct {
	// StartRetryLimit is the number of failed starts after which one more blocks a variant.
	StartRetryLimit     int
	StartRetryBaseDelay Duration
	HostOfflineAfter    Duration
	// BlockedAfter is how long a lack of capacity, a stalled drain or a wrong clock lasts before its incident is active.
	BlockedAfter Duration
	// HostRecoveryAfter is the same for a host that stays RECOVERING.
	HostRecoveryAfter Duration
	// Version is the controller's, to which older agents are asked to update.
	Version Version
}

// DefaultSettings returns the settings of an installation that changes none.
func DefaultSettings() Settings {
	return Settings{
		StartRetryLimit: 5, StartRetryBaseDelay: Second,
		HostOfflineAfter: 30 * Second, BlockedAfter: 30 * Second, HostRecoveryAfter: Minute,
	}
}

// ReportRound is the time in which every living bridge and agent reports once.
// A new owner lets it pass before it acts on deadlines that it found overdue.
const ReportRound = 10 * Second

// Decider is what a network's owner holds in memory: the state, and what it has
// observed and planned since it began to listen. It is not safe for concurrent use.
type Decider struct {
	*State
	settings       Settings
	random         *rand.Rand
	listeningSince Time

	observations observations
	timers       timers
	agenda       agenda
	surpluses    map[GroupID]surplus
	searches     map[GroupID]*search

	// Caches. Losing them costs time and changes no decision.
	matchers     map[teams.Rules]*teams.Matcher
	unmatchable  map[GroupID]Position // the queue's grewAt when it was last found to hold no match
	awaitingRoom map[GroupID]GroupID  // groups that wait for room on a host
	scratch      scratch
}

// NewDecider takes over a state. Its first command must be [Resume].
func NewDecider(state *State, settings Settings, random rand.Source, now Time) *Decider {
	state.beginDeciding()
	return &Decider{
		State:          state,
		settings:       settings,
		random:         rand.New(random),
		listeningSince: max(now, state.time),
		observations:   newObservations(),
		timers:         newTimers(),
		surpluses:      map[GroupID]surplus{},
		searches:       map[GroupID]*search{},
		matchers:       map[teams.Rules]*teams.Matcher{},
		unmatchable:    map[GroupID]Position{},
		awaitingRoom:   map[GroupID]GroupID{},
	}
}

// NextWake returns when [Tick] next has work, or zero if it has none.
func (d *Decider) NextWake() Time { return d.timers.first().at }

// Command asks for a decision whose result has the type R.
type Command[R any] interface {
	// decide makes all its checks before it emits anything.
	decide(*step) (R, error)
}

// Done is the result of a command that returns no value.
type Done struct{}

// repeatable is a command that rebuilds its result when it is repeated. Others then return a zero result.
type repeatable[R any] interface {
	repeat(*step, Receipt) R
}

// observation is a command that only tells how things are. It is safe to repeat
// and promises its caller nothing.
type observation interface{ isObservation() }

// Effects is the work that a step leaves to its caller: first make the events
// durable, and only then send the orders and the reply.
type Effects struct {
	Events []Event
	Orders []Order
	// Observed says that the command was an observation. If it made no events, the reply can be sent without checking
	// that this controller still owns the network.
	Observed bool
}

// OnlyObserved reports whether the step leaves nothing to do.
func (e Effects) OnlyObserved() bool { return e.Observed && len(e.Events) == 0 && len(e.Orders) == 0 }

// Decide runs a command and all its reactions as one step, and applies the
// step's events to the state. An error is always a [*Refusal].
func Decide[R any](d *Decider, now Time, request Request, command Command[R]) (result R, _ Effects, err error) {
	s := d.beginStep(now, request)
	if err := s.admit(request); err != nil {
		return result, Effects{}, err
	}
	_, s.Observed = command.(observation)
	if request.ID != "" && !s.Observed {
		s.fingerprint = fingerprint(&d.scratch.encoded, request, command)
		if receipt, ok := d.receipts.find(s.fingerprint); ok {
			result, err = answerAgain(s, command, receipt)
			return result, Effects{}, err
		}
	}
	if request.Deadline != 0 && request.Deadline < s.now {
		return result, Effects{}, refuse(Late, "the request's deadline was %s, and it is now %s", request.Deadline, s.now)
	}
	result, err = command.decide(s)
	if request.Retry && s.fingerprint != 0 {
		keepAnswer(s, result, err)
	}
	s.settle()
	return result, s.finish(), err
}

func (s *step) admit(request Request) error {
	if id, ok := request.Actor.Instance(); ok {
		if err := s.CheckToken(id); err != nil {
			return err
		}
	}
	return checkText("the request ID", string(request.ID), 0, requestIDLimit)
}

// Resume settles every entity, which books all deadlines after a takeover.
type Resume struct {
	// Restored says that the database has lost the end of the log, so that servers may have gone on without it.
	Restored bool
}

func (Resume) isObservation() {}

func (c Resume) decide(s *step) (Done, error) {
	if c.Restored {
		s.doubtWarmServers()
		s.apart()
	}
	for i := range s.Instances() {
		s.touch(refTo(KindInstance, i.ID))
		s.touch(refTo(kindRoster, i.ID))
	}
	for session := range s.Sessions() {
		s.touch(refTo(KindSession, session.ID))
	}
	for t := range s.Transfers() {
		s.touch(refTo(KindTransfer, t.ID))
	}
	for t := range s.Tickets() {
		s.touch(refTo(KindTicket, t.ID))
	}
	for p := range s.Parties() {
		s.touch(refTo(kindParty, p.ID))
	}
	for incident := range s.Incidents() {
		if incident.Kind == ControlLoopFailure {
			s.touch(refTo(kindTask, incident.ScopeID))
		}
	}
	return Reconcile{}.decide(s)
}

// Reconcile compares every group and host with what is asked of it. It is a
// safety net, and normally finds nothing.
type Reconcile struct{}

func (Reconcile) isObservation() {}

func (Reconcile) decide(s *step) (Done, error) {
	s.forgetSilentProxies()
	for h := range s.Hosts() {
		s.touch(refTo(KindHost, h.ID))
	}
	for g := range byID(s.groups) {
		s.touch(refTo(KindGroup, g.ID))
	}
	return Done{}, nil
}

// Tick acts on deadlines that have come. It leaves [Decider.NextWake] in the
// past when more are due than one step should take.
type Tick struct{}

const wakesPerStep = 64

func (Tick) isObservation() {}

func (Tick) decide(s *step) (Done, error) {
	for range wakesPerStep {
		due, ok := s.timers.popDue(s.now)
		if !ok {
			break
		}
		s.schedule(due)
	}
	return Done{}, nil
}
