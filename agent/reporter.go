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

// instancesPerReportLimit keeps a report within the bus's 1 MiB with every failure's
// detail, even if JSON spends six bytes on each byte of those.
const instancesPerReportLimit = 32

// reporter holds all that the agent tells the controller. Changes and stamps take the
// same lock, so whatever has a later stamp reflects all that had an earlier one.
type reporter struct {
	changed signal
	// keepAliveWanted is raised to send a keep-alive at once, as when the inventory becomes unknown or known again.
	keepAliveWanted signal

	mu        sync.Mutex
	stamp     domain.Stamp
	instances map[domain.InstanceID]domain.InstanceReport
	unsent    map[domain.InstanceID]domain.InstanceReport
	// unseen are adopted servers that the runtime has not yet answered for.
	unseen    map[domain.InstanceID]bool
	listError string
}

func newReporter(boot int64) *reporter {
	return &reporter{
		changed:         newSignal(),
		keepAliveWanted: newSignal(),
		stamp:           domain.Stamp{Boot: boot},
		instances:       map[domain.InstanceID]domain.InstanceReport{},
		unsent:          map[domain.InstanceID]domain.InstanceReport{},
		unseen:          map[domain.InstanceID]bool{},
	}
}

// note records an instance's state, to be reported at once.
func (r *reporter) note(account domain.InstanceReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := account.Instance
	r.unsent[id] = account
	r.changed.raise()
	if r.unseen[id] && len(r.unseen) == 1 {
		r.keepAliveWanted.raise()
	}
	delete(r.unseen, id)
	if account.State == domain.RuntimeRemoved {
		delete(r.instances, id)
		return
	}
	account.Ping = nil
	r.instances[id] = account
}

// repeat has an instance reported again.
func (r *reporter) repeat(id domain.InstanceID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	account, known := r.instances[id]
	if _, due := r.unsent[id]; known && !due {
		r.unsent[id] = account
		r.changed.raise()
	}
}

// expect withholds the inventory until the instance has been noted.
func (r *reporter) expect(id domain.InstanceID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unseen[id] = true
}

// needsCheck reports whether a phase from the runtime's list disagrees with what was last noted.
func (r *reporter) needsCheck(id domain.InstanceID, listed Phase) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unseen[id] || r.instances[id].State == domain.RuntimeRunning && listed != Running
}

// setListError records why the runtime cannot be listed, or "" if it can.
func (r *reporter) setListError(why string) (changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changed = (r.listError == "") != (why == "")
	r.listError = why
	if changed {
		r.keepAliveWanted.raise()
	}
	return changed
}

func (r *reporter) nextStamp() domain.Stamp {
	r.stamp.Sequence++
	return r.stamp
}

func (r *reporter) takeReports() []domain.Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	var reports []domain.Report
	for runtimes := range slices.Chunk(inOrder(r.unsent), instancesPerReportLimit) {
		reports = append(reports, domain.Report{Stamp: r.nextStamp(), Runtimes: runtimes})
	}
	clear(r.unsent)
	return reports
}

func (r *reporter) inventory() (report domain.Report, blind string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	report.Stamp = r.nextStamp()
	if r.listError != "" || len(r.unseen) > 0 {
		return report, cmp.Or(r.listError, "the runtime has not yet answered for every server")
	}
	report.Runtimes = inOrder(r.instances)
	return report, ""
}

func inOrder(runtimes map[domain.InstanceID]domain.InstanceReport) []domain.InstanceReport {
	return slices.SortedFunc(maps.Values(runtimes), func(a, b domain.InstanceReport) int {
		return cmp.Compare(a.Instance, b.Instance)
	})
}

// keepReporting does not resend a message that fails, since the next keep-alive says the same.
func (a *Agent) keepReporting(ctx context.Context) {
	ticker := time.NewTicker(time.Duration(domain.KeepAliveInterval))
	defer ticker.Stop()
	a.sendKeepAlive()
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.reporter.changed:
			a.sendReports()
		case <-ticker.C:
			a.sendKeepAlive()
		case <-a.reporter.keepAliveWanted:
			a.sendKeepAlive()
		case <-a.link.Reconnected():
			a.sendKeepAlive()
		}
	}
}

func (a *Agent) sendReports() {
	for _, report := range a.reporter.takeReports() {
		report.Host = a.host
		if err := a.link.Report(report); err != nil {
			a.log.Warn("cannot send a report", "error", err)
		}
	}
}

func (a *Agent) sendKeepAlive() {
	keepAlive := domain.KeepAlive{
		Offer: a.offer, Clock: domain.TimeOf(time.Now()), Disk: a.disk(), StartedAt: a.started, Update: a.updates.attempt(),
		Worlds: a.worlds.inventory(), ShutDown: a.shutDownNews(),
	}
	keepAlive.Report, keepAlive.Blind = a.reporter.inventory()
	keepAlive.Host = a.host
	if err := a.link.KeepAlive(keepAlive); err != nil {
		a.log.Warn("cannot send a keep-alive", "error", err)
	}
}
