package announce

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

// rig feeds an announcer as a follower would.
type rig struct {
	*Announcer
	owning bool
	deaf   bool
	now    domain.Time
}

func newRig() *rig {
	r := &rig{owning: true}
	r.Announcer = &Announcer{
		config:  Config{Network: "main", Owning: func() bool { return r.owning }, MayBeHeard: func(string) bool { return !r.deaf }},
		outbox:  make(chan *message, 2),
		servers: map[domain.InstanceID]serverStatus{}, persistent: map[domain.GroupID]bool{},
	}
	return r
}

// tell returns the subjects that an event leads to, without their network.
func (r *rig) tell(fact domain.Fact, changed ...*domain.Instance) string {
	r.now++
	r.hear(&domain.Event{Time: r.now, Fact: fact}, &domain.Changes{Instances: changed})
	if len(r.outbox) == 0 {
		return ""
	}
	next := <-r.outbox
	told := strings.ReplaceAll(strings.Join(next.subjects, " "), "main.", "")
	if body, ok := next.body.(*wire.ServerAnnouncement); ok {
		told = fmt.Sprintf("%s>%s crashed=%t: %s", body.PreviousState, body.State, body.Crashed, told)
	}
	return told
}

func TestGroupsPersistentServersAndBlueprintsAreAnnounced(t *testing.T) {
	r := newRig()
	for kind, groupType := range map[string]domain.GroupType{"group": domain.Hub, "persistent-server": domain.Persistent} {
		configured := &domain.GroupConfigured{Group: domain.GroupSpec{ID: "world", Type: groupType}}
		assert.Equal(t, "event."+kind+".created", r.tell(configured))
		assert.Equal(t, "event."+kind+".updated", r.tell(configured))
		assert.Equal(t, "event."+kind+".deleted", r.tell(&domain.GroupDeleted{Group: "world", GroupType: groupType}))
	}
	assert.Equal(t, "event.blueprint.created", r.tell(&domain.BlueprintDefined{New: true}))
	assert.Equal(t, "event.blueprint.updated", r.tell(&domain.BlueprintDefined{}))
	assert.Equal(t, "event.blueprint.deleted", r.tell(&domain.BlueprintDeleted{}))
}

func TestAServersLifeIsAnnouncedOnceByItsOwner(t *testing.T) {
	r, other := newRig(), new(domain.InstanceCounted)
	r.owning = false
	assert.Empty(t, r.tell(&domain.GroupConfigured{Group: domain.GroupSpec{ID: "world", Type: domain.Persistent}}))
	i := &domain.Instance{ID: "X", State: domain.InstanceStateStarting, Host: "alpha", Origin: domain.Origin{Group: "world", Number: 1}}
	assert.Empty(t, r.tell(other, i))

	r.owning = true
	i.State, i.Endpoint = domain.InstanceStateRunning, "10.0.0.1:20000"
	assert.Equal(t, "STARTING>AVAILABLE crashed=false: server.X.status "+
		"event.server.state-changed event.server.started event.persistent-server.started", r.tell(other, i))
	i.Headcount = 1
	assert.Equal(t, "AVAILABLE>INGAME crashed=false: server.X.status event.server.state-changed", r.tell(other, i))
	i.Headcount = 2
	assert.Empty(t, r.tell(other, i))
	assert.Equal(t, "INGAME>INGAME crashed=false: event.server.updated", r.tell(new(domain.InstanceAdjusted), i))
	i.State, i.Failure.Reason = domain.InstanceStateFailed, domain.ServerExited
	assert.Equal(t, "INGAME>CLEANUP crashed=true: server.X.status server.X.stopped "+
		"event.server.state-changed event.server.stopped event.persistent-server.stopped",
		r.tell(other, i))
	i.State = domain.InstanceStateStopped
	assert.Equal(t, "CLEANUP>STOPPED crashed=true: server.X.status event.server.state-changed event.server.deleted", r.tell(other, i))
	assert.Empty(t, r.tell(other, i))
	assert.Empty(t, r.servers)
}

func TestAnAnnouncementHoldsNoPassword(t *testing.T) {
	const properties domain.Properties = `{"database":"hunter2"}`
	r, configured := newRig(), &domain.GroupConfigured{Group: domain.GroupSpec{ID: "lobby", Type: domain.Hub}}
	configured.Group.Properties, configured.Group.Schedule = properties, []domain.ScheduleEntry{{Command: "login hunter2"}}
	i := &domain.Instance{ID: "X", State: domain.InstanceStateStarting, Host: "alpha", Origin: domain.Origin{Group: "lobby", Number: 1}}
	i.Properties = properties

	r.hear(&domain.Event{Time: 1, Fact: configured}, new(domain.Changes))
	r.hear(&domain.Event{Time: 2, Fact: new(domain.InstanceAdjusted)}, &domain.Changes{Instances: []*domain.Instance{i}})
	require.Len(t, r.outbox, 2)
	for range 2 {
		body, err := json.Marshal((<-r.outbox).body)
		require.NoError(t, err)
		assert.Contains(t, string(body), `"database":"[hidden]"`)
		assert.NotContains(t, string(body), "hunter2")
	}
	assert.Contains(t, i.Properties, "hunter2")
	assert.Equal(t, "login hunter2", configured.Group.Schedule[0].Command)
}

func TestASlowBusHoldsUpNoFollower(t *testing.T) {
	r := newRig()
	for range cap(r.outbox) + 3 {
		r.hear(&domain.Event{Fact: new(domain.BlueprintDeleted)}, new(domain.Changes))
	}
	assert.EqualValues(t, 3, r.dropped.Load())
}

// BenchmarkAJoin is what the follower pays for an event that changes a server but not its state.
func BenchmarkAJoin(b *testing.B) {
	r := newRig()
	i := &domain.Instance{ID: "0000000000000001", State: domain.InstanceStateRunning, Host: "alpha", Endpoint: "10.0.0.1:20000", Headcount: 1}
	event, changes := &domain.Event{Fact: new(domain.PlayerJoined)}, &domain.Changes{Instances: []*domain.Instance{i}}
	for b.Loop() {
		r.hear(event, changes)
	}
}

func TestWhatNobodyHearsIsNotSentButStillRemembered(t *testing.T) {
	r, configured := newRig(), &domain.GroupConfigured{Group: domain.GroupSpec{ID: "lobby", Type: domain.Hub}}
	r.deaf = true
	assert.Empty(t, r.tell(configured))
	r.deaf = false
	assert.Equal(t, "event.group.updated", r.tell(configured))
}
