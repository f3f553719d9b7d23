package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"golang.org/x/sync/semaphore"

	"spawner/domain"
	"spawner/internal/auth"
	"spawner/internal/bus/natsconf"
)

const (
	hostsAtOnce = 32
	// Subscribers have slots of their own, since their wrong passwords are checked one at a time.
	subscribersAtOnce  = 4
	subscribersWaiting = 1024
	admitTimeout       = 5 * time.Second
)

// Admit checks a host's password at each of its connections or, with no host, a
// subscriber's. Calls overlap, and the IDs are well-formed. Any error turns it away; one
// that wraps [ErrUnavailable] or comes after ctx has ended invites it to try again.
type Admit func(ctx context.Context, network domain.NetworkID, host domain.HostID, password string) error

// admission answers the auth callouts of NATS servers.
type admission struct {
	admit       Admit
	issuer      nkeys.KeyPair
	issuerKey   string
	connections connectionAdmin
	logger      *slog.Logger

	account string // where admitted hosts are placed
	// lifetime, unless zero, is the longest that a connection lasts.
	lifetime time.Duration
}

func newAdmission(key auth.Key, admit Admit, connections connectionAdmin, logger *slog.Logger) (a *admission, err error) {
	a = &admission{admit: admit, connections: connections, logger: logger, account: server.DEFAULT_GLOBAL_ACCOUNT}
	a.issuer, a.issuerKey, err = natsconf.Issuer(key)
	return a, err
}

// serve answers callouts until conn closes.
func (a *admission) serve(conn *nats.Conn) error {
	hosts, subscribers := semaphore.NewWeighted(hostsAtOnce), semaphore.NewWeighted(subscribersAtOnce)
	waiting := semaphore.NewWeighted(subscribersWaiting)
	_, err := conn.QueueSubscribe(server.AuthCalloutSubject, "admission", func(callout *nats.Msg) {
		request, err := jwt.DecodeAuthorizationRequestClaims(string(callout.Data))
		if err != nil {
			a.logger.Warn("cannot read an auth callout", "error", err)
			return
		}
		answer := func() {
			if err := a.answer(callout, request); err != nil && !conn.IsClosed() {
				a.logger.Warn("cannot answer an auth callout", "error", err)
			}
		}
		if _, host, _ := parseUser(request.ConnectOptions.Username); host != "" {
			_ = hosts.Acquire(context.Background(), 1) // It fails only with its context.
			go func() {
				defer hosts.Release(1)
				answer()
			}()
		} else if waiting.TryAcquire(1) { // To wait here would hold up hosts. NATS ends a connection that gets no answer.
			go func() {
				defer waiting.Release(1)
				ctx, cancel := context.WithTimeout(context.Background(), admitTimeout)
				defer cancel()
				if subscribers.Acquire(ctx, 1) == nil {
					defer subscribers.Release(1)
					answer()
				}
			}()
		}
	})
	if err == nil {
		_ = conn.Flush() // If the connection broke, its renewal subscribes again.
	}
	return err
}

func (a *admission) answer(callout *nats.Msg, request *jwt.AuthorizationRequestClaims) error {
	response := jwt.NewAuthorizationResponseClaims(request.UserNkey)
	if response == nil {
		return fmt.Errorf("the callout of server %q names no user", request.Server.ID)
	}
	response.Audience = request.Server.ID

	err := a.check(request.ConnectOptions)
	switch {
	case errors.Is(err, ErrUnavailable):
		a.logger.Warn("cannot check a password", "user", request.ConnectOptions.Username, "error", err)
		if err := a.connections.closeConnection(client{request.Server.ID, request.ClientInformation.ID}); err != nil {
			return err // the host would take any answer as final, whereas it retries after silence
		}
		response.Error = "the password could not be checked"
	case err != nil:
		response.Error = "unknown host or wrong password"
	default:
		if response.Jwt, err = a.grant(request.UserNkey, request.ConnectOptions.Username); err != nil {
			return err
		}
	}
	signed, err := response.Encode(a.issuer)
	if err != nil {
		return err
	}
	return callout.Respond([]byte(signed))
}

func (a *admission) check(given jwt.ConnectOptions) error {
	network, host, valid := parseUser(given.Username)
	// NATS lists a connection under its nkey if it gave one, where [Broker.Disconnect] would miss it.
	if !valid || given.Nkey != "" || given.Password == "" || a.admit == nil {
		return ErrRefused
	}
	ctx, cancel := context.WithTimeout(context.Background(), admitTimeout)
	defer cancel()
	err := a.admit(ctx, network, host, given.Password)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// grant signs the rights of a user who has passed. To NATS, an empty list of what is allowed means "everything".
func (a *admission) grant(userKey, name string) (string, error) {
	user := jwt.NewUserClaims(userKey)
	user.Name = name
	user.Audience = a.account
	if a.lifetime > 0 { // spread out, so that a fleet does not return all at once
		user.Expires = time.Now().Add(a.lifetime - rand.N(a.lifetime/2)).Unix()
	}
	if network, host, _ := parseUser(name); host == "" {
		user.Pub.Deny.Add(">")
		user.Sub.Allow.Add(subscriberSubjects(network)...)
	} else {
		names := namesOf(network, host)
		user.Pub.Allow.Add(names.mayPublish()...)
		user.Sub.Allow.Add(names.maySubscribe()...)
	}
	return user.Encode(a.issuer)
}
