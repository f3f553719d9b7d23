package agent

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"spawner/domain"
)

// runtimesPerReportLimit keeps a report within the bus's 1 MiB with every failure's
// detail, even if JSON spends six bytes on each byte of those.
const runtimesPerReportLimit = 32

// ledger is all that the agent tells the controller. Changes and stamps take the
// same lock, so whatever has a later stamp reflects all that had an earlier one.
type ledger struct {
	changed signal
	// sightChanged is raised when the inventory becomes unknown, or known again.
	sightChanged signal

	mu       sync.Mutex
	stamp    domain.Stamp
	runtimes map[domain.InstanceID]domain.InstanceReport
	unsent   map[domain.InstanceID]domain.InstanceReport
	// unseen are adopted servers that the runtime has not yet answered for.
	unseen map[domain.InstanceID]bool
	blind  string
}

func newLedger(boot int64) *ledger {
	return &ledger{
		changed:      newSignal(),
		sightChanged: newSignal(),
		stamp:        domain.Stamp{Boot: boot},
		runtimes:     map[domain.InstanceID]domain.InstanceReport{},
		unsent:       map[domain.InstanceID]domain.InstanceReport{},
		unseen:       map[domain.InstanceID]bool{},
	}
}

// note records how a runtime stands, to be reported at once.
func (l *ledger) note(account domain.InstanceReport) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := account.Instance
	l.unsent[id] = account
	l.changed.raise()
	if l.unseen[id] && len(l.unseen) == 1 {
		l.sightChanged.raise()
	}
	delete(l.unseen, id)
	if account.State == domain.RuntimeRemoved {
		delete(l.runtimes, id)
		return
	}
	account.Ping = nil
	l.runtimes[id] = account
}

// repeat has a runtime reported again.
func (l *ledger) repeat(id domain.InstanceID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	account, known := l.runtimes[id]
	if _, due := l.unsent[id]; known && !due {
		l.unsent[id] = account
		l.changed.raise()
	}
}

// expect withholds the inventory until the instance has been noted.
func (l *ledger) expect(id domain.InstanceID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unseen[id] = true
}

// doubts says whether a phase from the runtime's list calls for a closer look.
func (l *ledger) doubts(id domain.InstanceID, listed Phase) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unseen[id] || l.runtimes[id].State == domain.RuntimeRunning && listed != Running
}

// setBlind records why the runtime cannot be listed, or "" if it can.
func (l *ledger) setBlind(why string) (changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed = (l.blind == "") != (why == "")
	l.blind = why
	if changed {
		l.sightChanged.raise()
	}
	return changed
}

func (l *ledger) nextStamp() domain.Stamp {
	l.stamp.Sequence++
	return l.stamp
}

func (l *ledger) takeReports() []domain.Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	var reports []domain.Report
	for runtimes := range slices.Chunk(inOrder(l.unsent), runtimesPerReportLimit) {
		reports = append(reports, domain.Report{Stamp: l.nextStamp(), Runtimes: runtimes})
	}
	clear(l.unsent)
	return reports
}

func (l *ledger) inventory() (report domain.Report, blind string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	report.Stamp = l.nextStamp()
	if l.blind != "" || len(l.unseen) > 0 {
		return report, cmp.Or(l.blind, "the runtime has not yet answered for every server")
	}
	report.Runtimes = inOrder(l.runtimes)
	return report, ""
}

func inOrder(runtimes map[domain.InstanceID]domain.InstanceReport) []domain.InstanceReport {
	return slices.SortedFunc(maps.Values(runtimes), func(a, b domain.InstanceReport) int {
		return cmp.Compare(a.Instance, b.Instance)
	})
}

// keepReporting repeats no message that fails: the next keep-alive heals the loss.
func (a *Agent) keepReporting(ctx context.Context) {
	ticker := time.NewTicker(time.Duration(domain.KeepAliveInterval))
	defer ticker.Stop()
	a.sendKeepAlive()
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.ledger.changed:
			a.sendReports()
		case <-ticker.C:
			a.sendKeepAlive()
		case <-a.ledger.sightChanged:
			a.sendKeepAlive()
		case <-a.link.Reconnected():
			a.sendKeepAlive()
		}
	}
}

func (a *Agent) sendReports() {
	for _, report := range a.ledger.takeReports() {
		report.Host = a.host
		if err := a.link.Report(report); err != nil {
			a.log.Warn("cannot send a report", "error", err)
		}
	}
}

func (a *Agent) sendKeepAlive() {
	keepAlive := domain.KeepAlive{Offer: a.offer, Clock: domain.TimeOf(time.Now()), Disk: a.disk(), StartedAt: a.started, Update: a.updates.attempt()}
	keepAlive.Report, keepAlive.Blind = a.ledger.inventory()
	keepAlive.Host = a.host
	if err := a.link.KeepAlive(keepAlive); err != nil {
		a.log.Warn("cannot send a keep-alive", "error", err)
	}
}
