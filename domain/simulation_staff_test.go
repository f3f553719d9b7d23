package domain

import "strconv"

// reportLogins has most seeds' proxy say who is where. The others have one that tells only of disconnects.
func (p *simProxy) reportLogins() {
	if p.reports = p.chance(70); !p.reports {
		return
	}
	p.repeatedly(heartbeatInterval, func() {
		roster := ProxyRoster{Servers: map[InstanceID][]PlayerID{}}
		for _, player := range p.players {
			if player.on != nil {
				roster.Servers[player.on.instance] = append(roster.Servers[player.on.instance], player.id)
			}
		}
		tell(p.world, Operator, roster)
	})
}

// duplicateLogin is turned away by a second proxy, right after the first has listed the player.
func (w *world) duplicateLogin() {
	p := pick(w, w.players...)
	if w.owner == nil || p.on == nil || !w.owner.beginStep(w.now, Request{}).onAProxy(p.id) {
		return
	}
	ticket, second := w.owner.TicketOf(p.id), Request{Actor: "key:second"}
	decide(w, second, ReportConnection{Player: p.id}, nil)
	decide(w, second, Disconnect{Player: p.id}, nil)
	w.expect(w.owner.TicketOf(p.id) == ticket, "a refused login cost player %s ticket %+v", p.id, ticket)
	if ticket != nil {
		w.reached.note("duplicate login", "spared a ticket")
	}
}

func (w *world) actAsStaff() {
	player, group := pick(w, w.players...).id, pick(w, w.plan.groups...).ID
	ask(w, Operator, SendPlayer{Player: player, To: pick(w, string(group), string(group)+"-"+strconv.Itoa(w.between(1, 3)))}, nil)
	ask(w, Operator, NoteStaffAct{Act: ActKick, Player: player}, nil)
	ask(w, Operator, SetListing{MaximumPlayers: new(w.between(0, 2))}, nil)
}

func (w *world) beginMaintenance(till Time) {
	closure := Closure{Group: pick(w, "", pick(w, w.plan.groups...).ID, w.plan.groups[1].ID)}
	decide(w, Request{Actor: Operator}, SetMaintenance{closure, true}, nil)
	for range 4 {
		tell(w, Operator, SetExemption{pick(w, w.players...).id, w.chance(70)})
	}
	w.after(w.now.Until(till), func() { decide(w, Request{Actor: Operator}, SetMaintenance{closure, false}, nil) })
}

func (w *world) endMaintenance() {
	for _, closure := range w.owner.Gate().Closures {
		decide(w, Request{Actor: Operator}, SetMaintenance{closure, false}, nil)
	}
}

func (w *world) checkGateAndCounts() {
	s := w.owner.State
	for _, t := range s.tickets {
		w.expect(t.State != TicketStateQueued || !s.shutsOut(t.Group, t.Players), "ticket %s waits for a group in maintenance", t.ID)
	}
	named, unnamed := PlayerSet{}, 0
	for _, i := range s.instances {
		for player := range i.Players {
			named.add(player)
		}
		if i.takesPlayers() {
			unnamed += max(0, i.Headcount-len(i.Players))
		}
	}
	w.expect(s.PlayersOnline() == len(named)+unnamed, "%d players are counted as %d", len(named)+unnamed, s.PlayersOnline())
}
