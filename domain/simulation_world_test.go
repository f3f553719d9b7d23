package domain

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"spawner/domain/timeline"
)

// world is one simulated network: the real [Decider] and its log, and stand-ins for all that talks to them.
type world struct {
	random  *rand.Rand
	reached landmarks
	now     Time
	future  timeline.Timeline[Time]
	// meticulous has the costly checks run after every step, not only after some.
	meticulous bool
	steps      int

	settings Settings
	weather  weather
	healed   bool
	plan     blueprint

	owner       *Decider // nil while none is up
	log         []storedEvent
	tail        []storedEvent // decided, but not yet committed
	afterCommit []func()
	stalledTill Time
	snapshot    []byte

	replica *State
	history history

	hosts    []*simHost
	players  []*simPlayer
	proxy    simProxy
	site     simSite
	truth    simWorlds
	requests int
}

// weather is how badly messages travel, in percent.
type weather struct{ lost, repeated, late int }

func newWorld(seed uint64, reached landmarks) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0x5eed)), reached: reached, now: epoch, meticulous: seed%32 == 0,
		replica: NewState(), history: newHistory(), settings: DefaultSettings(),
	}
	w.settings.StartRetryLimit = w.between(0, 3)
	w.weather = weather{pick(w, 0, 0, 2, 10, 25), pick(w, 0, 5, 20), pick(w, 0, 2, 15)}
	w.snapshot = toJSON(w.replica.Snapshot())
	return w
}

func (w *world) begin() {
	w.takeOver()
	w.plan = w.drawBlueprint()
	w.configure()
	for n := range w.between(2, 3) {
		w.hosts = append(w.hosts, w.newHost(HostID("host-"+strconv.Itoa(n))))
	}
	w.openProxy()
	w.openParties()
	w.openCatalog()
	w.unleashFaults()
	w.repeatedly(2*Second, w.fetchDownloads)
	w.repeatedly(40*Second, func() { decide(w, Request{Actor: Spawner}, CollectVariants{}, nil) })
	w.repeatedly(20*Second, func() {
		if !w.healed && w.chance(30) {
			w.snapshot = toJSON(w.replica.Snapshot())
		}
	})
}

func (w *world) chance(percent int) bool     { return w.random.IntN(100) < percent }
func (w *world) between(least, most int) int { return least + w.random.IntN(most-least+1) }

func (w *world) seconds(least, most int) Duration {
	return Duration(w.between(1000*least, 1000*most)) * Millisecond
}

func pick[T any](w *world, choices ...T) (none T) {
	if len(choices) == 0 {
		return none
	}
	return choices[w.random.IntN(len(choices))]
}

func (w *world) elapsed() time.Duration { return w.now.UTC().Sub(epoch.UTC()) }

func (w *world) trace(format string, args ...any) {
	if *narrate && *seedCount == 1 {
		fmt.Printf("%9.3f "+format+"\n", append([]any{w.elapsed().Seconds()}, args...)...)
	}
}

// violation is the panic by which a broken invariant ends a run.
type violation string

func (w *world) expect(holds bool, format string, args ...any) {
	if !holds {
		violate(format, args...)
	}
}

func violate(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

func (w *world) after(delay Duration, do func()) { w.future.Plan(w.now.Add(delay), do) }

func (w *world) repeatedly(interval Duration, do func()) {
	var again func()
	again = func() {
		do()
		w.after(interval, again)
	}
	w.after(Duration(w.between(1, int(interval/Millisecond)))*Millisecond, again)
}

func (w *world) runFor(span Duration) {
	for end := w.now.Add(span); w.now < end; {
		var alarm Time
		if w.owner != nil {
			alarm = w.owner.NextWake()
		}
		w.future.Advance(&w.now, alarm, func() { decide(w, Request{Actor: Spawner}, Tick{}, nil) })
	}
}

// transmit delivers a message once, twice or never, and perhaps long after later ones.
func (w *world) transmit(deliver func()) {
	for copies := 1; copies > 0; copies-- {
		delay := Duration(w.between(1, 30)) * Millisecond
		if w.chance(w.weather.late) {
			delay = w.seconds(0, pick(w, 1, 5, 20))
		}
		if !w.chance(w.weather.lost) {
			w.after(delay, deliver)
		}
		if w.chance(w.weather.repeated) {
			copies++
		}
	}
}

// tell sends a command over the network, and waits for no answer.
func tell[R any](w *world, actor Actor, command Command[R]) {
	w.transmit(func() { decide(w, Request{Actor: actor}, command, nil) })
}

// ask sends a command under one request ID until it is answered, three times at most.
func ask[R any](w *world, actor Actor, command Command[R], answered func(R, error)) {
	w.requests++
	request, done := Request{Actor: actor, ID: RequestID(strconv.Itoa(w.requests))}, false
	var attempt func(left int)
	attempt = func(left int) {
		if done || left == 0 {
			return
		}
		request := request
		request.Retry = left < 3
		w.transmit(func() {
			decide(w, request, command, func(result R, err error) {
				if !done && !w.chance(w.weather.lost) {
					if done = true; answered != nil {
						answered(result, err)
					}
				}
			})
		})
		w.after(2*Second, func() { attempt(left - 1) })
	}
	attempt(3)
}

// decide is the owner's loop: decide at once, and let nothing out before the commit.
func decide[R any](w *world, request Request, command Command[R], reply func(R, error)) {
	if w.owner == nil {
		return
	}
	result, effects, err := Decide(w.owner, w.now, request, command)
	if *narrate {
		w.traceStep(request, command, effects, err)
	}
	if err != nil {
		_, refused := errors.AsType[*Refusal](err)
		w.expect(refused && len(effects.Orders) == 0 && !slices.ContainsFunc(effects.Events, changesSomething),
			"%T failed with %v, and had the effects %v", command, err, effects)
	}
	if len(effects.Events) == 0 && w.history.effective[request] {
		w.reached.note("owner", "met a repeated request")
	}
	for _, event := range effects.Events {
		w.tail = append(w.tail, store(event))
	}
	for _, order := range effects.Orders {
		w.checkFiles(order)
	}
	w.checkStep(len(effects.Events) > 0)
	if len(effects.Events)+len(effects.Orders) == 0 && reply == nil {
		return
	}
	if owner := w.owner; len(w.afterCommit) == 0 {
		w.after(Duration(max(w.stalledTill-w.now, 0)+Time(w.between(1, 20)))*Millisecond, func() {
			if w.owner == owner {
				w.commit()
			}
		})
	}
	w.afterCommit = append(w.afterCommit, func() {
		for _, order := range effects.Orders {
			w.deliver(order)
		}
		if reply != nil {
			reply(result, err)
		}
	})
}

func (w *world) traceStep(request Request, command any, effects Effects, err error) {
	w.trace("%s %T%+v %v", request.Actor, command, command, err)
	for _, event := range effects.Events {
		w.trace("    %d %s %s", event.Position, event.Fact.Type(), toJSON(event.Fact))
	}
	for _, order := range effects.Orders {
		w.trace("    -> %s %s %s", order.Host, order.Operation, order.Instance)
	}
}

func (w *world) commit() {
	tail, released := w.tail, w.afterCommit
	w.log, w.tail, w.afterCommit = append(w.log, tail...), nil, nil
	for _, event := range tail {
		fact, changes, err := event.applyTo(w.replica)
		if err != nil {
			violate("the replica refuses an event: %v", err)
		}
		w.checkEvent(event, fact, changes)
		w.proxy.follow(changes)
	}
	if len(tail) > 0 && (w.meticulous || w.steps%256 == 0) {
		w.checkReplica()
	}
	for _, release := range released {
		release()
	}
}

func (w *world) crashOwner() {
	if len(w.tail) > 0 {
		w.reached.note("owner", "lost a tail")
	}
	w.trace("the owner crashes, and loses %d events", len(w.tail))
	w.owner, w.tail, w.afterCommit, w.stalledTill = nil, nil, nil, 0
}

// takeOver loads the latest snapshot and the events after it.
func (w *world) takeOver() {
	if w.owner != nil {
		return
	}
	state := restoreJSON(w.snapshot)
	for _, event := range w.log[state.Position():] {
		if _, _, err := event.applyTo(state); err != nil {
			violate("a restored state refuses an event: %v", err)
		}
	}
	if w.chance(50) { // as a replica does that has followed the log
		state = Restore(w.replica.Snapshot().Copy())
	}
	w.owner = NewDecider(state, w.settings, rand.NewPCG(w.random.Uint64(), 0), w.now)
	w.checkReplica()
	decide(w, Request{Actor: Spawner}, Resume{}, nil)
}

func changesSomething(event Event) bool {
	_, receipt := event.Fact.(*RequestAnswered)
	return !receipt
}
