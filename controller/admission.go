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
var ErrDiskFull = errors.New("the controller's disk is full, so no queue takes players until some of it is freed")

// How many commands may wait for the next commit before one of a kind is refused. New players
// go first, and what shows that servers and hosts live last, so that an overload fails none of them.
const (
	roomForEnqueues    = 4096
	roomForRequests    = 8192
	roomForSignsOfLife = 32768
)

func admit[R any](o *Owner, command domain.Command[R]) error {
	room := roomFor(command)
	switch {
	case o.filling.commands >= room:
		return ErrBusy
	case room == roomForEnqueues && o.config.Health.DiskFull():
		return ErrDiskFull
	}
	return nil
}

func roomFor[R any](command domain.Command[R]) int {
	switch any(command).(type) {
	case domain.Enqueue:
		return roomForEnqueues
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
