package projections

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"spawner/domain"
)

// ErrNoAssignment means that no session holds the instance.
var ErrNoAssignment = errors.New("no session holds this instance")

// Assignments serves each game server its session. An assignment is derived when
// it is first read, not on each change, since most versions are never asked for.
type Assignments struct {
	follower *Follower

	mu    sync.Mutex
	views map[domain.InstanceID]*assignmentView
	// watchers has one for each stream, and so usually one for each server.
	watchers map[domain.InstanceID][]AssignmentWatcher
}

// AssignmentWatcher is told under the follower's lock, so it must not block.
type AssignmentWatcher interface{ AssignmentChanged() }

// assignmentView is dropped when its instance or session changes.
type assignmentView struct {
	version  domain.Position // zero if there is no assignment
	encoded  json.RawMessage
	outdated chan struct{}
}

func newAssignments(f *Follower) *Assignments {
	return &Assignments{
		follower: f, views: map[domain.InstanceID]*assignmentView{}, watchers: map[domain.InstanceID][]AssignmentWatcher{},
	}
}

// Watch tells of each change to a server's assignment, until stop is called.
func (a *Assignments) Watch(id domain.InstanceID, watcher AssignmentWatcher) (stop func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watchers[id] = append(a.watchers[id], watcher)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.watchers[id] = slices.DeleteFunc(a.watchers[id], func(other AssignmentWatcher) bool { return other == watcher })
		if len(a.watchers[id]) == 0 {
			delete(a.watchers, id)
		}
	}
}

// AssignmentQuery asks for an instance's assignment.
type AssignmentQuery struct {
	Instance domain.InstanceID
	// Wait is how long to wait for an assignment whose version is not Seen.
	Wait time.Duration
	Seen domain.Position
}

func (q AssignmentQuery) awaits(view *assignmentView) bool {
	return view.version == q.Seen && view.outdated != nil
}

// Read returns a [domain.Assignment] as JSON, or [ErrNoAssignment].
func (a *Assignments) Read(ctx context.Context, query AssignmentQuery) (json.RawMessage, error) {
	view, err := a.view(query.Instance)
	if query.Wait > 0 {
		timeout := time.NewTimer(query.Wait)
		defer timeout.Stop()
		for patient := true; patient && err == nil && query.awaits(view); {
			select {
			case <-view.outdated:
				view, err = a.view(query.Instance)
			case <-timeout.C:
				patient = false
			case <-ctx.Done():
				patient = false
			}
		}
	}
	switch {
	case err != nil:
		return nil, err
	case view.version == 0:
		return nil, ErrNoAssignment
	}
	return view.encoded, nil
}

func (a *Assignments) view(id domain.InstanceID) (*assignmentView, error) {
	return Read(a.follower, func(state *domain.State) (view *assignmentView, err error) {
		if view := a.cache(id, nil); view != nil {
			return view, nil
		}
		i, view := state.Instance(id), new(assignmentView)
		if i == nil {
			return view, nil
		}
		if session := state.Session(i.Session); session != nil {
			assignment := session.Assignment()
			view.version = assignment.Version
			if view.encoded, err = json.Marshal(assignment); err != nil {
				return nil, err
			}
		}
		if i.State == domain.InstanceStateStopped { // no event would ever drop it
			return view, nil
		}
		view.outdated = make(chan struct{})
		return a.cache(id, view), nil
	})
}

// cache returns the instance's cached view. If there is none, it stores fresh and returns that.
func (a *Assignments) cache(id domain.InstanceID, fresh *assignmentView) *assignmentView {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.views[id] == nil && fresh != nil {
		a.views[id] = fresh
	}
	return a.views[id]
}

func (a *Assignments) drop(id domain.InstanceID) {
	if view := a.views[id]; view != nil {
		close(view.outdated)
		delete(a.views, id)
	}
}

func (a *Assignments) tell(id domain.InstanceID) {
	for _, watcher := range a.watchers[id] {
		watcher.AssignmentChanged()
	}
}

func (a *Assignments) reset(*domain.State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for id := range a.views {
		a.drop(id)
	}
	for id := range a.watchers {
		a.tell(id)
	}
}

func (a *Assignments) apply(_ *domain.Event, changes *domain.Changes) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, i := range changes.Instances {
		a.drop(i.ID)
	}
	for _, session := range changes.Sessions {
		a.drop(session.Instance)
		a.tell(session.Instance)
	}
}

func (*Assignments) endStep(*domain.State) {}
