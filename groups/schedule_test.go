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
