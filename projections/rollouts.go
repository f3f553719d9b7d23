package projections

import (
	"spawner/api/wire"
	"spawner/domain"
)

// Rollouts describes every variant of every group, by group.
func (f *Follower) Rollouts() []wire.RolloutStatus {
	rollouts, _ := Read(f, func(state *domain.State) ([]wire.RolloutStatus, error) {
		rollouts := []wire.RolloutStatus{}
		for g := range state.Groups() {
			for _, choice := range g.Variants {
				status := wire.RolloutStatus{
					Group: g.ID, Variant: choice.ID, Rollout: state.RolloutOf(g, choice),
					Applied: state.Variant(choice.Checksum).Revision, Outdated: g.Outdated(choice.ID),
					Disabled: !g.Enabled || !choice.Enabled, Persistent: g.Type == domain.Persistent, Divergence: state.Divergence(g),
				}
				status.Failure = status.Failure.WithoutOutput()
				if i := g.Canary(choice.ID); i != nil {
					status.Canary = wire.Canary{ID: i.ID, Name: i.Name(), ReadyAt: i.ReadyAt}
				} else if status.State == domain.RolloutCanary || status.Outdated > 0 {
					status.Blocker = state.RolloutBlocker(g, now())
					status.DownloadGivenUp = status.Pending() && state.DownloadGivenUp(status.Target)
				}
				rollouts = append(rollouts, status)
			}
		}
		return rollouts, nil
	})
	return rollouts
}
