package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"spawner/agent/configurator"
	"spawner/agent/mcping"
	"spawner/agent/prepared"
	"spawner/domain"
	"spawner/internal/bus"
)

const launchTimeout = time.Minute

func (in *instance) start(order domain.Order) {
	in.workOn(order.Command)
	err := in.launch(order)
	switch {
	case err == nil:
		in.log.Info("server launched", "group", order.Group, "port", in.record.Port)
		in.enter(domain.RuntimeRunning)
	case in.wanted.Err() == nil:
		failure := startFailure(err, in.record.mask())
		in.log.Warn("cannot start the server", "error", failure.Detail)
		in.fail(failure)
	}
}

func (in *instance) launch(order domain.Order) error {
	a, ctx := in.agent, in.wanted
	delayed := time.After(time.Duration(order.Delay))
	if order.Variant == nil {
		return errors.New("the start order names no variant")
	}
	variant, overruled := configurator.Adjust(*order.Variant)
	for _, note := range overruled {
		in.log.Warn("overruled a setting", "variant", variant.ID, "detail", note)
	}
	if !order.Persistent {
		configurator.SkipMigrationDelay(variant)
	}
	public := order.Public.AddrPort()
	handsOver := public.IsValid() && !order.Persistent && variant.SharesPorts()
	access := Isolated
	if public.IsValid() && a.ports.address.IsLoopback() {
		access = HostLoopback
	} else if handsOver {
		access = HostPort
	}

	// Waits that have no bound come first, so that they hold no launch slot.
	if order.Persistent {
		if err := in.enterWorld(order); err != nil {
			return err
		}
	}
	var launchEnv LaunchEnv
	err := retry(ctx, in.log, unreachable, func() (err error) {
		launchEnv, err = a.runtime.Prepare(ctx, variant, access)
		return err
	})
	if err != nil {
		return err
	}
	credentials, err := in.fetchCredentials()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrHostFault, err)
	}
	if err := checkSecrets(variant, credentials.Secrets); err != nil {
		return err
	}
	in.record.Configurator = variant.Configurator
	in.record.Token, in.record.Secrets = fingerprintOf(credentials.Token), maskOf(credentials.Secrets)
	dir, recipe, err := in.layOut(variant, launchEnv)
	if err == nil && in.world != nil {
		err = in.guardVersion(variant, order.World)
	}
	if err != nil {
		return err
	}

	select {
	case <-delayed:
	case <-ctx.Done():
	}
	if err := a.launches.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.launches.Release(1)
	endpoint, err := in.takeEndpoint(public, order.SharesPort)
	if err != nil {
		return err
	}
	in.record.Ready, in.record.Game.Signs = variant.Ready, variant.Game
	in.record.ProxyHeader = mcping.ProxyHeader(configurator.ExpectsProxyHeader(variant.Configurator, os.DirFS(dir)))
	bind := cmp.Or(launchEnv.Bind, endpoint)
	var handover string
	if handsOver && launchEnv.OnHostNetwork() {
		handover = endpoint.String()
	}
	filled := references{secrets: credentials.Secrets, own: map[string]string{
		domain.EnvInstanceID: string(in.id),
		domain.EnvGroup:      string(order.Group),
		domain.EnvName:       order.Name,
		domain.EnvURL:        strings.Join(launchEnv.ControllerURLs, ","),
		domain.EnvPin:        string(a.pin),
		domain.EnvToken:      credentials.Token,
		domain.EnvPort:       strconv.Itoa(int(bind.Port())),
		domain.EnvHandover:   handover,
	}}
	if err := in.fillIn(variant, dir, filled); err != nil {
		return err
	}
	settings := configurator.Settings{
		Bind: bind, MaximumPlayers: order.MaximumPlayers, ForwardingSecret: credentials.Secrets[domain.ForwardingSecret],
		ProxyMode: variant.ProxyMode, Pinged: variant.Ready == domain.ReadyByPing, EULA: configurator.AcceptsEULA(variant),
	}
	if !launchEnv.Bind.IsValid() { // it shares the host's ports
		settings.ReserveRCON = in.reserveRCON
	}
	err = errors.Join(configurator.Apply(variant.Configurator, dir, settings), configurator.MendScripts(dir, variant.Command))
	if err != nil {
		return err
	}
	variant.Command = filled.inCommand(variant.Command)
	environment := serverEnvironment(variant.Environment, launchEnv.Inherited, filled)
	launch := Launch{
		Instance: in.id, Group: order.Group, Variant: variant, Dir: dir, Persistent: order.Persistent,
		Environment: environment, Endpoint: endpoint, OnHostNetwork: launchEnv.OnHostNetwork(), Grace: in.record.grace(0),
	}
	in.record.Script.On = launch.Shell() != ""
	if recipe == nil {
		return in.commit(launch)
	}
	return in.commitPrepared(launch, recipe, launchEnv)
}

// layOut returns the directory that it has made ready for the server. A world has no recipe: it keeps what its server makes.
func (in *instance) layOut(variant domain.Variant, env LaunchEnv) (dir string, recipe *prepared.Recipe, err error) {
	if in.world != nil {
		if err := in.seedWorld(variant); err != nil {
			return "", nil, err
		}
		if err := in.agent.worlds.mark(in.world, in.record.Mark); err != nil {
			return "", nil, fmt.Errorf("%w: %w", ErrHostFault, err)
		}
		return in.world.Data(), nil, nil
	}
	dir = in.agent.dir.DataDir(in.id)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", nil, fmt.Errorf("%w: %w", ErrHostFault, err)
	}
	if recipe, err = in.agent.recipeOf(in.wanted, variant, env); err != nil {
		return "", nil, err
	}
	return dir, recipe, recipe.LayOut(in.wanted, dir)
}

// takeEndpoint gives a proxy its public endpoint, and any other server a port on the game address.
func (in *instance) takeEndpoint(public netip.AddrPort, shared bool) (endpoint netip.AddrPort, err error) {
	a := in.agent
	if public.IsValid() {
		endpoint, err = public, a.ports.claim(public, shared)
	} else {
		endpoint, err = a.ports.take()
	}
	if err != nil {
		return endpoint, err
	}
	in.record.Address, in.record.Port = a.offer.GameAddress, endpoint.Port()
	if public.IsValid() && !public.Addr().IsUnspecified() {
		in.record.Address = public.Addr().String()
	}
	return endpoint, nil
}

func (in *instance) reserveRCON(wanted uint16) (_ uint16, err error) {
	in.record.RCONPort, err = in.agent.ports.prefer(wanted)
	return in.record.RCONPort, err
}

// commit is the point of no return: once the record is saved, no agent will
// launch this instance again.
func (in *instance) commit(launch Launch) error {
	if err := in.wanted.Err(); err != nil {
		return err
	}
	in.noteOldReports()
	if err := errors.Join(in.claimEdits(), in.agent.dir.saveRecord(in.id, in.record)); err != nil {
		return fmt.Errorf("%w: %w", ErrHostFault, err)
	}
	return retry(in.wanted, in.log, unreachable, func() error {
		// An engine may finish a cancelled request after the removal that follows it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(in.wanted), launchTimeout)
		defer cancel()
		return in.agent.runtime.Launch(ctx, launch)
	})
}

// fetchCredentials keeps trying while the controller is unreachable.
func (in *instance) fetchCredentials() (credentials bus.Credentials, err error) {
	a, ctx := in.agent, in.wanted
	transient := func(err error) bool { return !errors.Is(err, bus.ErrRefused) }
	err = retry(ctx, in.log, transient, func() (err error) {
		if err := a.fetches.Acquire(ctx, 1); err != nil {
			return err
		}
		defer a.fetches.Release(1)
		attempt, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		credentials, err = a.link.Credentials(attempt, in.id)
		return err
	})
	return credentials, err
}

func unreachable(err error) bool { return errors.Is(err, ErrUnreachable) }
