package audit

import (
	"fmt"
	"maps"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// namesInPlan is how many servers a sentence names before it only counts them.
const namesInPlan = 4

// planner words a foresight.
type planner struct {
	domain.Foresight
	wire.Plan
}

// PlanOf words what an order would do.
func PlanOf(foresight domain.Foresight) wire.Plan {
	p := planner{foresight, wire.Plan{Steps: []string{}, Warnings: []string{}}}
	p.ofGate()
	p.ofResults()
	p.ofJobs()
	p.ofRollouts()
	p.ofServers()
	p.ofPlayers()
	p.ofObstacles()
	if len(p.Steps)+len(p.Warnings) == 0 {
		p.say("no server, match or queue is affected")
	}
	return p.Plan
}

// say capitalises only the format, since a name keeps its case.
func (p *planner) say(format string, args ...any) {
	p.Steps = append(p.Steps, fmt.Sprintf(asSentence(format), args...))
}

func (p *planner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(asSentence(format), args...))
}

func few(names []string) string {
	if more := len(names) - namesInPlan; more > 1 {
		names = append(names[:namesInPlan:namesInPlan], count(more, "other"))
	}
	return list(names)
}

func (p *planner) ofGate() {
	switch closure := p.Maintenance; {
	case closure == nil:
	case !closure.On:
		p.say("everybody can join again")
	case closure.Group == "":
		p.say("nobody can log in, except %s on the list of those who are let in", count(p.Exempt, "player"))
		p.say("those who are online stay: %s", count(p.Inside, "player"))
	default:
		p.say("nobody can join %s, except %s on the list of those who are let in", closure.Group, count(p.Exempt, "player"))
		p.say("those who are on it stay: %s", count(p.Inside, "player"))
	}
}

func (p *planner) ofResults() {
	switch {
	case p.Voided == nil:
		return
	case p.Voided.Session != "":
		p.say("the match no longer counts for its %s", count(len(p.Voided.Affected), "player"))
	default:
		p.say("no match that the player has finished counts any more, for anybody, in any game or season")
	}
	p.say("ratings and statistics are worked out again, those of later opponents too")
	p.warn("this cannot be taken back")
}

func (p *planner) ofJobs() {
	for _, job := range p.JobsCalledOff {
		p.say("this calls off %s, and the world stays as and where it was", job.Title())
	}
	for _, job := range p.Jobs {
		var activities []string
		for _, step := range job.Kind.Steps() {
			if !job.Idle || step != domain.StepWarn && step != domain.StepStop {
				activities = append(activities, job.Activity(step))
			}
		}
		if job.Kind == domain.BackupJob {
			p.say("the world of %s is saved on host %s, and nobody has to leave", job.Group, job.From)
			continue
		}
		p.say("for %s, %s takes these steps: %s", job.Group, job.Title(), list(activities))
		if job.Players > 0 {
			p.warn("its server stops meanwhile, with %s on it now", count(job.Players, "player"))
		}
		if job.Kind != domain.MoveJob {
			p.warn("whatever the world has now in that place is set aside on its host, and is no longer played")
		}
	}
}

func (p *planner) ofRollouts() {
	for _, r := range p.Rollouts {
		switch {
		case r.Withheld():
			p.say("the group does without variant %s", r.Variant)
		case r.State == domain.RolloutCanary:
			p.say("one fresh server tries revision %d of %s for %s", r.Target.Revision, r.Variant, r.Soak.Brief())
		default:
			p.say("new servers of %s get revision %d", r.Variant, r.Serving.Revision)
		}
		if r.Servers > 0 {
			p.say("fresh servers then replace %s, each once its game is over", count(r.Servers, "server"))
		}
	}
}

func (p *planner) ofServers() {
	var started, stopped, drained []string
	var within domain.Duration
	for _, server := range p.Start {
		started = append(started, server.Name+when(server.Host != "", " on "+string(server.Host)))
	}
	for _, d := range p.Leave {
		switch {
		case d.Unhurried:
			p.warn("%s stops only once it is empty, and has %s", d.Name, count(d.Players, "player"))
		case d.Proxy && d.Players > 0:
			p.warn("proxy %s stops, and disconnects %s", d.Name, count(d.Players, "player"))
		case d.Within == 0:
			stopped = append(stopped, d.Name)
		default:
			drained, within = append(drained, d.Name), max(within, d.Within)
		}
	}
	for _, part := range []struct {
		format string
		names  []string
	}{
		{"this stops %s at once", stopped},
		{"this stops %s once empty, or in " + within.Brief() + " at the latest", drained},
		{"this starts %s", started},
		{"until a replacement is ready, the host keeps %s", p.Staying},
		{"games play to their end on %s", p.Playing},
	} {
		if len(part.names) > 0 {
			p.say(part.format, few(part.names))
		}
	}
}

func (p *planner) ofPlayers() {
	var moves []string
	for _, server := range slices.Sorted(maps.Keys(p.Sent)) {
		moves = append(moves, count(p.Sent[server], "player")+" to "+server)
	}
	if len(moves) > 0 {
		p.say("this sends %s", few(moves))
	}
	if len(p.Left) > 0 {
		p.say("the player is taken off %s", few(p.Left))
	}
	if p.PlayersQueued > 0 {
		p.say("this queues %s", count(p.PlayersQueued, "player"))
	}
	if p.TicketsReturned > 0 {
		p.say("the queue takes back %s", count(p.TicketsReturned, "ticket"))
	}
	if p.MatchesEnded > 0 {
		p.warn("this ends %s early", plural(p.MatchesEnded, "match", "matches"))
	} else if len(p.Dropouts) > 0 {
		p.warn("a match that goes on loses %s", count(len(p.Dropouts), "player"))
	}
	if p.Unqueued > 0 {
		p.warn("this takes %s out of the queue", count(p.Unqueued, "ticket"))
	}
}

func plural(number int, one, many string) string {
	if number == 1 {
		return "1 " + one
	}
	return fmt.Sprint(number, " ", many)
}

func (p *planner) ofObstacles() {
	switch {
	case p.Homeless > 0 && p.HubStarting:
		p.warn("no hub has room for %s, who will be disconnected unless a new hub is ready in time", count(p.Homeless, "player"))
	case p.Homeless > 0:
		p.warn("no hub has room for %s, who will be disconnected", count(p.Homeless, "player"))
	}
	if p.NoHub {
		p.warn("this is the last hub: nobody can log in until another is ready")
	}
	if p.NoHost {
		p.warn("this is the last host that takes work: no server can start anywhere")
	}
	for _, group := range slices.Sorted(maps.Keys(p.Blockers)) {
		p.warn("no server of %s can start for now: %s", group, p.Blockers[group].Message)
	}
}
