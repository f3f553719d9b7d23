package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
	"spawner/projections/stage"
)

func TestWhyShowsTheSumBehindAFloatingPool(t *testing.T) {
	duel := &domain.Group{GroupSpec: stage.Duel("duel", 1)}
	duel.Capacity.MaximumWarm = 6
	duel.Forecast = domain.Forecast{Boot: 31_240 * domain.Millisecond, Players: 14, Margin: 6, MatchSize: 2}
	var status currentStatus
	status.ofOutlook(duel)
	assert.Equal(t, []string{
		"A server takes 31.2s to start, and in that time it allows for 0 queued + 14 expected + 6 as a margin = 20 players, " +
			"who need 10 warm servers at 2 a match.",
		"Its maximum_warm_instances holds that to 6.",
	}, status.sentences)
}
