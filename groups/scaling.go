package groups

import (
	"fmt"
	"strconv"
	"strings"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

// readScaling returns the bounds too, since the section takes the place of capacity.
func readScaling(section *yamlfile.Value) (domain.Scaling, domain.Capacity) {
	fields := section.Fields("mode", "min_servers", "max_servers", "player_threshold", "available_slots", "scale_down")
	mode := yamlfile.Suggest(fields["mode"].Required(), domain.ScaleBySlots, domain.ScaleByServers)
	scaling := domain.Scaling{
		Mode:           yamlfile.Parse(mode, domain.ScaleBySlots, domain.ParseScalingMode),
		Threshold:      yamlfile.Parse(fields["player_threshold"], domain.DefaultThreshold, parseShare),
		AvailableSlots: whole(fields["available_slots"], 0),
		IdleTime:       yamlfile.Parse(fields["scale_down"].Fields("idle_time")["idle_time"], domain.DefaultIdleTime, parseDuration),
	}
	if scaling.Mode == domain.ScaleByServers {
		refuseGiven("is only for the mode SLOTS", fields["available_slots"], fields["scale_down"])
	}
	return scaling, domain.CapacityOf(required(fields["min_servers"]), required(fields["max_servers"]))
}

func parseShare(text string) (float64, error) {
	digits, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		share /= 100
	}
	if err != nil || !(share >= 0 && share <= 1) {
		return 0, fmt.Errorf("must be from 0 to 1, such as 0.8 or 80%%, not %.80q", text)
	}
	return share, nil
}
