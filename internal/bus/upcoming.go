package bus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"spawner/domain"
)

// upcomingLimit keeps an answer within a message. The variants beyond it are fetched at their first start.
const upcomingLimit = 768 << 10

// Upcoming lists the variants that a host may be told to start.
type Upcoming struct {
	Digest domain.Checksum `json:"digest"`
	// Variants is left out if the host has seen that digest.
	Variants []domain.Variant `json:"variants,omitzero"`
}

// Upcoming asks the owner, once. The error wraps [ErrUnavailable].
func (l *HostLink) Upcoming(ctx context.Context, seen domain.Checksum) (Upcoming, error) {
	upcoming, err := askOwner[Upcoming](ctx, l, topicUpcoming, seen)
	if err != nil {
		return upcoming, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return upcoming, nil
}

// ServeUpcoming answers [HostLink.Upcoming] as [Fleet.ServeMarks] answers its requests.
func (f *Fleet) ServeUpcoming(ctx context.Context, list func(domain.HostID) ([]domain.Variant, error)) {
	serveRequests(ctx, f, topicUpcoming, func(host domain.HostID, seen domain.Checksum) (upcoming Upcoming, _ error) {
		variants, err := list(host)
		sum := sha256.New()
		for _, variant := range variants {
			fmt.Fprintln(sum, variant.Checksum, variant.Layers)
		}
		if upcoming.Digest = domain.Checksum(hex.EncodeToString(sum.Sum(nil))); upcoming.Digest == seen {
			return upcoming, err
		}
		size := 0
		for _, variant := range variants {
			encoded, _ := json.Marshal(variant) // It holds nothing that can fail.
			if size += len(encoded); size <= upcomingLimit {
				upcoming.Variants = append(upcoming.Variants, variant)
			}
		}
		return upcoming, err
	})
}
