package e2e

import (
	"testing"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

// BenchmarkBotsReachTheirMatch plays the evening with its faults. While those bots stay online, it then times a duel's last
// /play until both of two more bots have spawned, and the same two bots' /server.
// Each goes to a ready server that has never had a player.
// Each match starts its server's replacement, which competes for the same machine.
func BenchmarkBotsReachTheirMatch(b *testing.B) {
	if velocityJar == "" {
		b.Skip("only Velocity has /server: set E2E_VELOCITY_JAR")
	}
	e := playEvening(b, duels("spare", 1, 1, forever), permitStaff(b))
	r := &race{minecraft: e.minecraft, bots: []*bot{e.join("StaffAlice"), e.join("StaffBob")}}
	r.round() // for these two bots to warm up
	r.play.took, r.server.took = nil, nil
	for b.Loop() {
		r.round()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.play.percentile(50), "play-ms")
	b.ReportMetric(r.server.percentile(50), "server-ms")
	b.ReportMetric(r.play.percentile(50)/r.server.percentile(50), "play/server")
}

type race struct {
	*minecraft
	bots         []*bot
	used         []wire.Instance
	play, server timings
}

func (r *race) round() {
	first, last := r.bots[0], r.bots[1]
	arena := r.fresh("duel")
	first.asks("/play duel", "You are number 1")
	last.say("/play duel")
	r.clock(&r.play, last)
	last.reads("Fight!")
	last.say("/forfeit")
	r.awaitHub()
	r.used = append(r.used, arena)

	spare := r.fresh("spare")
	for _, b := range r.bots {
		b.say("/server " + spare.Name)
	}
	r.clock(&r.server, first)
	for _, b := range r.bots {
		b.say("/hub")
	}
	r.awaitHub()
	r.used = append(r.used, spare) // which is replaced, since players have been on it
}

// fresh returns a group's unused server, once nothing is starting any more.
func (r *race) fresh(group domain.GroupID) wire.Instance {
	r.running("duel", 1, r.used...)
	r.running("spare", 1, r.used...)
	time.Sleep(time.Second)
	return r.running(group, 1, r.used...)[0]
}

// clock runs from a bot's command to the last spawn.
func (r *race) clock(times *timings, speaker *bot) {
	said := speaker.await(botSaid, "").At
	times.took = append(times.took, max(r.bots[0].spawns().At, r.bots[1].spawns().At)-said)
}

func (r *race) awaitHub() {
	for _, b := range r.bots {
		b.reads("You were moved to a hub")
	}
}
