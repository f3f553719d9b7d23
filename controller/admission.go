package controller

import (
	"context"
	"errors"

	"spawner/controller/fair"
	"spawner/domain"
)

// ErrBusy means that the command was not looked at, and may be sent again.
var ErrBusy = errors.New("too many commands are waiting for the database")

// ErrDiskFull keeps what is left of a disk for the matches that are under way.
var ErrDiskFull = errors.New("the controller's disk is full, so no new play begins until some of it is freed")

// How many commands may wait for the next commit before one of a kind is refused. New players
// go first, and what shows that servers and hosts live last, so that an overload fails none of them.
const (
	roomForNewPlay     = 4096
	roomForRequests    = 8192
	roomForSignsOfLife = 32768
)

func admit[R any](command domain.Command[R], waiting int, diskFull bool) error {
	switch {
	case waiting >= roomFor(command):
		return ErrBusy
	case diskFull && startsPlay(command):
		return ErrDiskFull
	}
	return nil
}

// startsPlay reports whether players ask for something new, which nothing under way depends on. A test has every command sorted.
func startsPlay(command any) bool {
	switch command.(type) {
	case domain.Enqueue, domain.StartPrivateMatch, domain.Challenge, domain.WatchMatch,
		domain.InviteToParty, domain.JoinParty, domain.WarpParty:
		return true
	default:
		return false
	}
}

func roomFor[R any](command domain.Command[R]) int {
	if startsPlay(command) {
		return roomForNewPlay
	}
	switch any(command).(type) {
	case domain.Heartbeat, domain.KeepAlive, domain.Report, domain.AuthorizeLaunch, domain.ReadVitals:
		return roomForSignsOfLife
	default:
		return roomForRequests
	}
}

func (r *Replica) keepFair(ctx context.Context) {
	fair.Govern(ctx, func() (shares []*fair.Share) {
		for _, network := range r.Networks() {
			shares = append(shares, &network.Gateway.Share)
		}
		return shares
	})
}
