// Package standin plays the parts of a Minecraft network that Spawner does not
// provide: game servers, a proxy and players. All of them use only the public API.
package standin

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"spawner/agent/mcping"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

const (
	heartbeatInterval = time.Second
	// capacity is what a ping shows. The group's own limits are the ones that count.
	capacity = 1000
)

// Server stands in for a Minecraft server and its plugins. It plays a game if
// it is given an assignment, and is a hub if it never is.
type Server struct {
	API        *client.Client
	Instance   domain.InstanceID
	GameLength time.Duration
	// Heartbeat is the time between two heartbeats. The default is a second.
	Heartbeat time.Duration
	// Answered, if set, hears of each report that a controller has answered.
	Answered func(event wire.GameEventType, took time.Duration, refusal error)
	// SaveTime is how long it takes to save its world, as it does before it stops.
	SaveTime time.Duration
	Log      *log.Logger

	// lastSave is held during the save before a stop, which a signal does not cut short.
	lastSave sync.Mutex

	prepared sync.Once
	stream   *client.BridgeStream
	// assignments holds the latest, until the game looks at it.
	assignments chan domain.Assignment

	// mu is held while a report of the roster is handed to the stream, so that none overtakes another.
	mu     sync.Mutex
	roster map[domain.PlayerID]*presence
}

// presence is one player's time on the server.
type presence struct{ kick func() }

var errStopped = errors.New("stopped from the console")

// Run serves pings and players until ctx ends or the console says stop. It gives
// up when the controller stays away for longer than the client's patience.
func (s *Server) Run(ctx context.Context, listener net.Listener, console io.Reader) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go s.readConsole(running, console, stop) // a read of standard input cannot be called off

	s.Log.Printf("Listening on %s", listener.Addr())
	var pings sync.WaitGroup
	pings.Go(func() {
		if err := mcping.Serve(running, divertLogins(listener, func(conn net.Conn) { s.servePlayer(running, conn) }), s.status); err != nil {
			stop(err)
		}
	})
	stop(s.Play(running))
	pings.Wait()
	if err := context.Cause(running); ctx.Err() == nil && !errors.Is(err, errStopped) {
		return err
	}
	s.lastSave.Lock()
	defer s.lastSave.Unlock()
	s.Log.Print("Stopped")
	return nil
}

// Play is [Server.Run] without sockets or a console, for players who come through [Server.Admit].
func (s *Server) Play(ctx context.Context) error {
	s.prepare()
	playing, fail := context.WithCancelCause(ctx)
	var parts sync.WaitGroup
	for _, part := range []func(context.Context) error{s.keepConnected, s.playAssignment} {
		parts.Go(func() {
			if err := part(playing); err != nil {
				fail(err)
			}
		})
	}
	s.keepBeating(playing)
	fail(nil)
	if parts.Wait(); ctx.Err() == nil {
		return context.Cause(playing)
	}
	return nil
}

func (s *Server) prepare() {
	s.prepared.Do(func() {
		s.roster, s.assignments = map[domain.PlayerID]*presence{}, make(chan domain.Assignment, 1)
		s.stream = s.API.BridgeStream(s.Instance)
		s.send(wire.GameEvent{Type: wire.ServerReady})
	})
}

func (s *Server) readConsole(ctx context.Context, console io.Reader, stop context.CancelCauseFunc) {
	world := worldBuffer{log: s.Log, saveTime: s.SaveTime}
	for lines := bufio.NewScanner(console); lines.Scan(); {
		switch verb, text, _ := strings.Cut(strings.TrimSpace(lines.Text()), " "); verb {
		case "list":
			players := s.players()
			s.Log.Printf("%d online: %v", len(players), players)
		case "say":
			s.Log.Printf("[Server] %s", text)
			world.note(text)
		case "save-off", "save-on":
			world.setSaving(verb == "save-on")
		case "save-all":
			world.save()
		case "ping":
			if status, err := mcping.Ping(ctx, text); err == nil {
				s.Log.Printf("%s answers as %s", text, status.Version.Name)
			} else {
				s.Log.Printf("%s does not answer: %v", text, err)
			}
		case "stop":
			s.lastSave.Lock()
			world.save()
			s.lastSave.Unlock()
			stop(errStopped)
		case "crash":
			stop(errors.New("crashed, as the console asked"))
		default:
			s.Log.Print("The commands are list, say, ping, save-off, save-all, save-on, stop and crash")
		}
	}
}

func (s *Server) status() mcping.Status {
	return mcping.Status{Version: mcping.Version{Name: "Spawner stand-in"}, Players: mcping.Players{Online: len(s.players()), Max: capacity}}
}

func (s *Server) players() []domain.PlayerID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.roster))
}

// servePlayer keeps a player on the roster for as long as the connection lasts.
func (s *Server) servePlayer(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	player, err := acceptLogin(conn)
	if err != nil {
		return
	}
	leave := s.Admit(player, func() { _ = conn.Close() })
	if awaitHangUp(conn); ctx.Err() == nil {
		leave()
	}
}

// Admit keeps a player on the roster until leave is called. It calls kick if the same player joins again.
func (s *Server) Admit(player domain.PlayerID, kick func()) (leave func()) {
	s.prepare()
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier := s.roster[player]; earlier != nil {
		earlier.kick()
	}
	this := &presence{kick}
	s.roster[player] = this
	s.note(wire.PlayerJoined, player, "joined")
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.roster[player] == this {
			delete(s.roster, player)
			s.note(wire.PlayerLeft, player, "left")
		}
	}
}

func (s *Server) note(event wire.GameEventType, player domain.PlayerID, verb string) {
	s.Log.Printf("%s %s the game", player, verb)
	s.send(wire.GameEvent{Type: event, Player: player})
}

func (s *Server) keepConnected(ctx context.Context) error {
	return s.tolerate("The stream", s.stream.Run(ctx, func(latest domain.Assignment) {
		select {
		case <-s.assignments:
		default:
		}
		s.assignments <- latest
	}))
}

// keepBeating waits for each answer, so that an outage piles no heartbeats up.
func (s *Server) keepBeating(ctx context.Context) {
	interval, tps := cmp.Or(s.Heartbeat, heartbeatInterval), &domain.TPS{OneMinute: 20, FiveMinutes: 20, FifteenMinutes: 20}
	// Real servers take different times to boot, and so are not in step.
	for wait := rand.N(interval); pause(ctx, wait); wait = interval {
		s.mu.Lock()
		answer := s.send(wire.GameEvent{Type: wire.Heartbeat, Players: slices.Collect(maps.Keys(s.roster)), TPS: tps})
		s.mu.Unlock()
		<-answer
	}
}

// send logs a refusal. Its caller need not wait for the answer.
func (s *Server) send(event wire.GameEvent) <-chan error {
	answer, kind, began := make(chan error, 1), event.Type, time.Now()
	s.stream.Send(event, func(err error) {
		if s.tolerate(string(kind), err) == nil && s.Answered != nil {
			s.Answered(kind, time.Since(began), err)
		}
		answer <- err
	})
	return answer
}

// tolerate only logs a refusal: a server that has been given up is told to stop soon enough.
func (s *Server) tolerate(what string, err error) error {
	if client.Temporary(err) {
		return fmt.Errorf("%s: the controller is out of reach: %w", what, err)
	}
	if err != nil {
		s.Log.Printf("%s was refused: %v", what, err)
	}
	return nil
}

// raise wakes the reader of a channel with room for one, now or at its next look.
func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
