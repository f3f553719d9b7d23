package audit

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/projections/stage"
)

func TestOutputThatAnOlderReleaseSealedIsKeptFromViewers(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	const password = "/login hunter2"
	hub, g := r.Named("lobby-1"), r.Group("lobby")
	failure := domain.Failure{Reason: domain.ServerExited, Detail: "the server exited with status 1\n" + password}
	rollout := r.RolloutOf(g, g.Variants[0])
	rollout.Failure = failure
	policy := domain.StartupPolicy{State: domain.StartupBlocked, Checksum: hub.Checksum, LastFailure: failure, Retained: hub.ID}
	for _, fact := range []domain.Fact{
		&domain.InstanceFailed{Instance: hub.ID, Failure: failure},
		&domain.GroupStartupPolicyChanged{Group: g.ID, Variant: hub.Variant, Policy: policy},
		&domain.GroupRolloutChanged{Group: g.ID, Variant: hub.Variant, Change: domain.ReleaseRolledBack, Rollout: &rollout},
		&domain.InstanceHalted{Instance: hub.ID, Output: password},
	} {
		r.Inject(fact, domain.Ref{Kind: domain.KindInstance, ID: string(hub.ID)}, domain.Ref{Kind: domain.KindGroup, ID: "lobby"})
	}
	history := r.history()
	read := func(value any, err error) string {
		require.NoError(t, err)
		text, err := json.Marshal(value)
		require.NoError(t, err)
		return string(text)
	}

	assert.Contains(t, read(history.Events(ctx, wire.EventFilter{}, 1000, false)), password)
	assert.Contains(t, read(history.Why(ctx, string(hub.ID), 30)), password)

	history.Trusted = false
	for _, shown := range []string{
		read(history.Events(ctx, wire.EventFilter{}, 1000, false)),
		read(history.Why(ctx, string(hub.ID), 30)),
		read(history.Why(ctx, "lobby", 30)),
		read(history.ReplayTo(ctx, r.Position())),
		read(history.Follower.ReadModels.Instances.Find(ctx, string(hub.ID))),
		read(history.Follower.Variants("lobby")),
		read(history.Follower.Groups(), nil),
		read(history.Follower.Rollouts(), nil),
	} {
		assert.Contains(t, shown, "exited with status 1")
		assert.NotContains(t, shown, password)
	}
}

func TestOnlyTheReasonOfWhoeverCalledAMatchOffIsToldAndKept(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	match, texts := r.Begin("duel", stage.Player(1), stage.Player(2)).ID, r.history().Texts
	subject := string(match)
	require.NoError(t, texts.Propose(ctx, subject, "key:first", freetext.CancelReason, "wrong map"))
	require.NoError(t, texts.Propose(ctx, subject, "key:late", freetext.CancelReason, "Alex cheats"))
	stage.Do(r.Stage, "key:first", domain.CancelSession{Session: match})
	const want = "The match was called off: wrong map (by key first)."
	assert.Contains(t, told(r.why(subject)), want)

	require.NoError(t, texts.Settle(ctx, subject, "key:late", freetext.CancelReason, false))
	require.NoError(t, texts.Settle(ctx, subject, "key:first", freetext.CancelReason, true))
	assert.Contains(t, told(r.why(subject)), want)
	kept, err := texts.Named(ctx, freetext.CancelReason,
		subject, freetext.Proposal(subject, "key:first"), freetext.Proposal(subject, "key:late"))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{subject: "wrong map"}, kept)
}
