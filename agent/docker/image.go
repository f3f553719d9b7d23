package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"

	"spawner/agent"
	"spawner/domain"
)

// pullSilenceLimit ends a pull that has stalled.
const pullSilenceLimit = 5 * time.Minute

// loginWanted recognises a registry's refusal. The engine then advises `docker login`, which only its command line heeds.
var loginWanted = regexp.MustCompile(`denied|[uU]nauthorized|no basic auth credentials`)

// registryAway recognises a registry that this host cannot reach.
// A name that does not exist is the variant's slip, unless it is Docker's own.
var registryAway = regexp.MustCompile(`connection refused|connection reset|network is unreachable|no route to host|i/o timeout|` +
	`TLS handshake timeout|Client\.Timeout|deadline exceeded|proxyconnect|server misbehaving|failure in name resolution|x509: |` +
	`HTTP status: 5\d\d|lookup \S*docker\.io`)

// Prepare implements [agent.Runtime].
func (r *Runtime) Prepare(ctx context.Context, variant domain.Variant, access agent.HostAccess) (agent.LaunchEnv, error) {
	native := !r.desktop && !r.rootless
	if access == agent.HostLoopback && !native {
		return agent.LaunchEnv{}, errors.New("under Docker Desktop or rootless Docker " +
			"a proxy cannot reach servers on this machine's loopback: " +
			"give the agent a private --game-address")
	}
	imageID, err := r.ensureImage(ctx, variant.Image)
	if err != nil {
		return agent.LaunchEnv{}, blameHost(err)
	}
	env := agent.LaunchEnv{
		ControllerURLs: r.site.ControllerURLs, Image: imageID, ArchivePath: archivePath, OtherUser: native && os.Geteuid() == 0,
		Inherited: []string{"LANG", "TZ"}, // The agent's PATH and JAVA_HOME would hide the image's own.
	}
	if access != agent.Isolated && native {
		return env, nil
	}
	if env.ControllerURLs, err = r.gateway.open(ctx); err != nil {
		return agent.LaunchEnv{}, fmt.Errorf("%w: %w", agent.ErrHostFault, err)
	}
	env.Bind = netip.AddrPortFrom(netip.IPv4Unspecified(), domain.MinecraftPort)
	return env, nil
}

// ensureImage pulls an image that is missing. Starts of one image take turns, so
// that it is pulled once.
func (r *Runtime) ensureImage(ctx context.Context, name string) (id string, _ error) {
	if name == "" {
		return "", errors.New("the variant has no image, which the Docker runtime needs")
	}
	r.mu.Lock()
	if r.pulls[name] == nil {
		r.pulls[name] = make(chan struct{}, 1)
	}
	turn := r.pulls[name]
	r.mu.Unlock()
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}

	found, err := r.engine.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		r.site.Logger.Info("pulling an image", "image", name)
		switch err = r.pull(ctx, name); {
		case err == nil: // as it also is if the engine went away
			found, err = r.engine.ImageInspect(ctx, name)
		case registryAway.MatchString(err.Error()):
			err = fmt.Errorf("%w: it cannot reach the registry: %w", agent.ErrHostFault, err)
		case loginWanted.MatchString(err.Error()):
			err = fmt.Errorf("%w; an agent pulls without a login, so run `docker pull` for a private image on each host", err)
		}
	}
	if err != nil {
		return "", failed("get image "+name, err)
	}
	return found.ID, nil
}

func (r *Runtime) pull(ctx context.Context, name string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(pullSilenceLimit, cancel)
	defer stalled.Stop()
	progress, err := r.engine.ImagePull(ctx, name, image.PullOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	// A failure after the first byte comes as one more message.
	for messages := json.NewDecoder(progress); messages.More(); stalled.Reset(pullSilenceLimit) {
		var message struct{ Error string }
		if err := messages.Decode(&message); err != nil {
			return err
		}
		if message.Error != "" {
			return errors.New(message.Error)
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w: the pull made no progress for %s", agent.ErrHostFault, pullSilenceLimit)
	}
	return nil
}
