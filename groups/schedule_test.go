package groups_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

const keptWorld = "id: survival\ntype: persistent\nvariants: [{id: map}]\n"

func TestASchedulesDefaults(t *testing.T) {
	assert.Equal(t, []domain.ScheduleEntry{
		{Cron: "0 4 * * *", TimeZone: "UTC", Action: domain.ScheduledRestart, Countdown: domain.Minute},
		{Cron: "@hourly", TimeZone: "Europe/Oslo", Action: domain.ScheduledBackup},
	}, load(t, keptWorld+`schedule: [{cron: 0 4 * * *, action: restart}, {cron: "@hourly", time_zone: Europe/Oslo, action: BACKUP}]`).Schedule)
}

func TestAScheduleRaisesOnlyTheBoundsThatItNames(t *testing.T) {
	spec := load(t, `{id: shop, type: plain, variants: [{id: map}], scaling: {mode: SLOTS, min_servers: 1, max_servers: 4},
schedule: [{cron: 0 18 * * fri, action: capacity, duration: 3h, capacity: {minimum_instances: 3}}]}`)
	assert.Equal(t, []domain.ScheduleEntry{{
		Cron: "0 18 * * fri", TimeZone: "UTC", Action: domain.ScheduledCapacity,
		Duration: 3 * domain.Hour, Capacity: domain.Capacity{MinimumInstances: 3},
	}}, spec.Schedule)
}
