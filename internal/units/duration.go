// Package units reads amounts as people type them.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`(\d+(?:\.\d+)?) ?([a-z]+) ?`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "millis": time.Millisecond, "millisecond": time.Millisecond, "milliseconds": time.Millisecond,
		"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	}
)

// ParseDuration reads a length of time such as 90s, 1h30m, 1.5d or "5 min", to the millisecond. Its error completes
// a sentence that begins with the setting's name.
func ParseDuration(text string) (time.Duration, error) {
	typed := strings.ToLower(strings.TrimSpace(text))
	if typed == "0" {
		return 0, nil
	}
	total, read := 0.0, 0
	for _, part := range durationPart.FindAllStringSubmatch(typed, -1) {
		if unit, known := durationUnits[part[2]]; known {
			number, _ := strconv.ParseFloat(part[1], 64) // too many digits are infinity
			total, read = total+number*float64(unit), read+len(part[0])
		}
	}
	switch {
	case read == 0 || read < len(typed):
		return 0, fmt.Errorf("must be a length of time with the unit ms, s, m, h or d, such as 90s or 1m30s, not %.80q", text)
	case total >= math.MaxInt64:
		return 0, fmt.Errorf("is too long: %.80s", text)
	}
	return time.Duration(total).Round(time.Millisecond), nil
}
