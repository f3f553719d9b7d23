package backups

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"spawner/domain"
	"spawner/internal/restic"
)

// keepAllFor is the age up to which no backup is thinned out.
const keepAllFor = 48 * time.Hour

// Keep says for how many days, weeks and months the last backup of each stays. Only those that have a backup
// count, so a world that is no longer backed up keeps what it has.
type Keep struct{ Days, Weeks, Months int }

// DefaultKeep reaches back a year.
var DefaultKeep = Keep{Days: 14, Weeks: 8, Months: 12}

// keepOf spares a controller's own disk old copies of the installation, since each holds the whole log.
func (o Options) keepOf(world domain.GroupID) Keep {
	if world == theInstallation && o.To == (Target{}) {
		return Keep{}
	}
	return o.Keep
}

func (k Keep) String() string {
	return fmt.Sprintf("daily=%d,weekly=%d,monthly=%d", k.Days, k.Weeks, k.Months)
}

// ParseKeep reads what [Keep.String] writes. What is left out has its default.
func ParseKeep(text string) (Keep, error) {
	k := DefaultKeep
	counts := map[string]*int{"daily": &k.Days, "weekly": &k.Weeks, "monthly": &k.Months}
	for part := range strings.SplitSeq(text, ",") {
		name, number, _ := strings.Cut(part, "=")
		count, err := strconv.Atoi(strings.TrimSpace(number))
		field := counts[strings.TrimSpace(name)]
		if field == nil || err != nil || count < 0 {
			return k, errors.New("must give counts such as " + DefaultKeep.String())
		}
		*field = count
	}
	return k, nil
}

// surplus returns those of the snapshots, given oldest first, that may go. The last backup stays, and so does the last
// of each Minecraft version, which is the only way back to it. A draft stays until there is a backup after it.
func (k Keep) surplus(snapshots []restic.Snapshot, now time.Time) (surplus []restic.Snapshot) {
	rules := []struct {
		left   int
		period func(time.Time) string
		last   string
	}{
		{left: k.Days, period: func(t time.Time) string { return t.Format(time.DateOnly) }},
		{left: k.Weeks, period: func(t time.Time) string { return fmt.Sprint(t.ISOWeek()) }},
		{left: k.Months, period: func(t time.Time) string { return t.Format("2006-01") }},
	}
	versions := map[string]bool{}
	for _, s := range slices.Backward(snapshots) {
		stays := now.Sub(s.Time) < keepAllFor
		if s.IsDraft() {
			stays = len(versions) == 0
		} else {
			stays = stays || !versions[s.Minecraft()]
			versions[s.Minecraft()] = true
			for n := range rules {
				if rule, period := &rules[n], rules[n].period(s.Time.UTC()); rule.left > 0 && period != rule.last {
					rule.left, rule.last, stays = rule.left-1, period, true
				}
			}
		}
		if !stays {
			surplus = append(surplus, s)
		}
	}
	return surplus
}
