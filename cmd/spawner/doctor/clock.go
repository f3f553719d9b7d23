package doctor

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"spawner/domain"
)

const synchronise = "sudo timedatectl set-ntp true"

// clock compares this machine's with that of a controller elsewhere.
func (m Machine) clock(ctx context.Context) []Finding {
	if m.Controller != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // an absent controller must not hold up a start
	defer cancel()
	for _, url := range m.controllerURLs() {
		if _, theirs, _ := m.askHealth(ctx, url); theirs.IsZero() {
			continue
		} else if skew := time.Since(theirs).Abs(); skew >= time.Duration(domain.SkewLimit) {
			return []Finding{OfClock.found(Warning, "it is %s off that of %s", skew.Round(time.Second), url).mendedBy(synchronise)}
		}
		return []Finding{OfClock.found(OK, "it agrees with that of %s", url)}
	}
	return nil
}

func (Machine) timeService(ctx context.Context) []Finding {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	switch answer, err := exec.CommandContext(ctx, "timedatectl", "show", "--property=NTPSynchronized", "--value").Output(); {
	case err != nil:
		return []Finding{OfClock.found(Skipped, "timedatectl cannot tell whether it is synchronised")}
	case strings.TrimSpace(string(answer)) != "yes":
		return []Finding{OfClock.found(Warning, "it is not synchronised").mendedBy(synchronise)}
	default:
		return []Finding{OfClock.found(OK, "it is synchronised")}
	}
}
