// Package demo runs simulated players on a network, a throwaway one or the
// operator's own, and reports what happens to them.
package demo

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"spawner/agent"
	"spawner/api/client"
	"spawner/cmd/spawner/node"
	"spawner/cmd/spawner/standin"
	"spawner/controller"
	"spawner/domain"
	"spawner/internal/datadir"
)

const (
	usualAddress = "127.0.0.1:1337"
	anyAddress   = "127.0.0.1:0"
	// ServerCommand is the subcommand of this program that runs a [standin.Server].
	ServerCommand = "stand-in"
)

// Config describes a throwaway network.
type Config struct {
	Runtime agent.RuntimeKind
	// Listen defaults to the usual address, or any port of loopback if that is taken.
	Listen  string
	Ports   agent.PortRange
	Players int
	// Duration counts from when the network is up. Zero is for ever.
	Duration time.Duration
	// Ready is called once the network is up, and Tell from then on.
	Ready  func(Site)
	Tell   func(Remark)
	Logger *slog.Logger
}

// Site is where a throwaway network can be looked at while it lasts.
type Site struct {
	URL string `json:"url"`
	// Dashboard logs one browser in.
	Dashboard string      `json:"dashboard"`
	Dir       string      `json:"dir"`
	DataDir   datadir.Dir `json:"dataDir"`
}

// Run plays on a throwaway network until ctx or the duration ends, and then removes all of it.
func Run(ctx context.Context, config Config) (tally Tally, err error) {
	program, cleanUp, err := prepareProgram(ctx, config.Runtime)
	if err != nil {
		return tally, err
	}
	defer func() { err = errors.Join(err, cleanUp()) }()
	dir, err := os.MkdirTemp("", "spawner-demo-")
	if err != nil {
		return tally, err
	}
	site := Site{Dir: dir, DataDir: datadir.Dir(filepath.Join(dir, "data"))}
	defer func() {
		err = errors.Join(err, node.Discard(context.WithoutCancel(ctx), dir, site.DataDir, config.Logger))
	}()
	if err := writeNetwork(dir, program); err != nil {
		return tally, err
	}

	// The network outlasts ctx, so that the players can leave it in good order.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	playing, interrupt := context.WithCancel(ctx)
	defer interrupt()
	ready, ended := make(chan node.Entrance, 1), make(chan error, 1)
	go func() {
		defer interrupt()
		ended <- serve(serving, config, site, func(entrance node.Entrance) { ready <- entrance })
	}()
	select {
	case <-playing.Done():
		if config.Duration > 0 && ctx.Err() != nil {
			err = errors.New("interrupted before any match finished")
		}
	case entrance := <-ready:
		site.URL, site.Dashboard = entrance.URL, entrance.Dashboard
		config.Ready(site)
		tally, err = playOn(playing, config, site.DataDir, entrance.Address)
	}
	stop()
	return tally, errors.Join(<-ended, err)
}

func serve(ctx context.Context, config Config, site Site, ready func(node.Entrance)) error {
	up := func(address string) error {
		return node.RunUp(ctx, node.ControllerConfig{
			Dir: site.Dir, DataDir: site.DataDir, Listening: node.Listening{API: address, NATS: anyAddress},
			Options: controller.Options{Settings: domain.DefaultSettings()}, Ready: ready,
		}, node.AgentConfig{ID: "demo", Runtime: config.Runtime, Ports: config.Ports}, config.Logger)
	}
	if config.Listen != "" {
		return up(config.Listen)
	}
	if err := up(usualAddress); !errors.Is(err, syscall.EADDRINUSE) {
		return err
	}
	return up(anyAddress)
}

func playOn(ctx context.Context, config Config, dir datadir.Dir, address datadir.Address) (Tally, error) {
	secret, err := dir.NetworkSecret().Read()
	if err != nil {
		return Tally{}, err
	}
	api, err := client.New(client.Config{
		URL: address.URL, Pin: address.Pin, Network: domain.DefaultNetwork, Secret: secret, Patience: 2 * time.Second,
	})
	if err != nil {
		return Tally{}, err
	}
	defer api.Close()
	crowd := standin.Crowd{
		API: api, Connector: standin.Sockets{}, Parties: splitIntoParties(config.Players), Named: true, Rest: 5 * time.Second,
	}
	return Play{Crowd: crowd, Duration: config.Duration, Tell: config.Tell}.Run(ctx)
}
