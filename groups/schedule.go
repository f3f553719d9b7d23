package groups

import (
	"spawner/domain"
	"spawner/internal/yamlfile"
)

func readSchedule(list *yamlfile.Value, groupType domain.GroupType) (schedule []domain.ScheduleEntry) {
	for _, item := range list.List() {
		fields := item.Fields("cron", "time_zone", "action", "command", "countdown", "capacity", "duration")
		entry := domain.ScheduleEntry{
			Cron:     fields["cron"].Required().Text(),
			TimeZone: yamlfile.Parse(fields["time_zone"], domain.DefaultTimeZone, func(text string) (string, error) { return text, nil }),
			Action:   yamlfile.OneOf(fields["action"].Required(), domain.ScheduleActions()...),
			Command:  fields["command"].Text(),
		}
		if entry.Action == domain.ScheduledCommand && !fields["command"].Given() {
			fields["command"].Fail("is required for the action command")
		}
		if entry.Action == domain.ScheduledRestart && groupType == domain.Persistent {
			entry.Countdown = domain.DefaultCountdown
		}
		entry.Countdown = yamlfile.Parse(fields["countdown"], entry.Countdown, parseDuration)
		if entry.Action == domain.ScheduledCapacity {
			for _, key := range []string{"capacity", "duration"} {
				if !fields[key].Given() {
					fields[key].Fail("is required for the action capacity")
				}
			}
		}
		entry.Capacity = readCapacity(fields["capacity"], func(bound *yamlfile.Value) int { return whole(bound, 0) })
		entry.Duration = yamlfile.Parse(fields["duration"], 0, parseDuration)
		schedule = append(schedule, entry)
	}
	return schedule
}
