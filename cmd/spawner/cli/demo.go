package cli

import (
	"fmt"
	"log"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spawner/agent"
	"spawner/api/client"
	"spawner/cmd/spawner/demo"
	"spawner/cmd/spawner/standin"
)

func newDemoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch simulated players on a throwaway network",
		Long: "Runs the real controller, database, bus and agent with a hub, two minigames and a survival world. " +
			"The game servers are stand-ins, so it needs no Minecraft. It removes all that it started when it ends.",
		Args: cobra.NoArgs,
	}
	// Its ports lie beside those of a real network on the same machine.
	config, flags := demo.Config{Ports: agent.PortRange{First: 22000, Last: 22999}}, command.Flags()
	flags.StringVar((*string)(&config.Runtime), "runtime", string(agent.Process), "process, or docker to run the servers in containers")
	flags.StringVar(&config.Listen, "listen", "", "where the API listens (default: 127.0.0.1:1337, or a free port if that is taken)")
	flags.Var(&config.Ports, "ports", "the ports for servers")
	flags.IntVar(&config.Players, "players", 30, "how many simulated players there are, from 2 to 200")
	addDurationFlag(command, &config.Duration)
	out := addOutput(command)
	logger := addLogFlags(command, out)
	level := flags.Lookup("log-level")
	level.DefValue = "WARN"
	_ = level.Value.Set(level.DefValue) // it is a level

	command.RunE = func(*cobra.Command, []string) error {
		if err := checkPlayers(config.Players, 2, 200); err != nil {
			return err
		}
		ctx, stop := out.untilOutputCloses(command.Context())
		defer stop()
		config.Logger, config.Tell = logger(), out.tell
		config.Ready = func(site demo.Site) { out.line(site, welcome(site, config.Players)) }
		out.line(nil, "Starting a throwaway network: PostgreSQL, NATS, a controller and an agent...")
		tally, err := demo.Run(ctx, config)
		if err == nil {
			out.line(tally, fmt.Sprintf("\n%s. All that the demo started is stopped and removed.\n"+
				"For a network of your own, begin with: %s init DIR", tally, invocation()))
		}
		return err
	}
	return command
}

func welcome(site demo.Site, players int) string {
	return fmt.Sprintf(`
It has a lobby, a ranked duel, bedwars for parties, a survival world and %d simulated players.
Each server is a stand-in for Minecraft. Ctrl-C stops and removes it all.

  Open     %s
  Secret   in %s, for the network "default"
  Inspect  %s why MossyAnvil --data-dir %s
           %[4]s leaderboard duel --data-dir %[5]s
  Break    echo crash | %[4]s attach survival-1 --data-dir %[5]s
`, players, site.Dashboard, site.DataDir.NetworkSecret(), invocation(), site.DataDir)
}

// invocation is what the user would type to run this program again.
func invocation() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/spawner"
	}
	return os.Args[0]
}

func newSimulateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "simulate",
		Short: "Have simulated players queue for a minigame of your own network",
		Long: "The players get real tickets, matches and transfers, and your server gets real assignments. They cannot join Minecraft, " +
			"so this command reports their arrival in the server's name. Use it on a network for development.",
		Args: cobra.NoArgs,
	}
	var (
		guests   demo.Simulation
		duration time.Duration
		flags    = command.Flags()
	)
	flags.StringVar((*string)(&guests.Group), "group", "", "the minigame to queue for")
	flags.IntVar(&guests.Players, "players", 0, "how many simulated players there are, up to 1000 (default: one full match)")
	flags.IntVar(&guests.PartySize, "party-size", 1, "how many of them queue together")
	addDurationFlag(command, &duration)
	return clientCommand(command, func(r remote, _ []string) error {
		if flags.Changed("players") {
			if err := checkPlayers(guests.Players, 1, 1000); err != nil {
				return err
			}
		}
		ctx, stop := r.untilOutputCloses(r.ctx)
		defer stop()
		crowd, err := guests.Crowd(ctx, r.Client)
		if err != nil {
			return err
		}
		r.line(nil, fmt.Sprintf("Simulated players are queueing for %s. Ctrl-C takes them off the network.\n", guests.Group))
		tally, err := demo.Play{Crowd: crowd, Group: guests.Group, Duration: duration, Tell: r.tell}.Run(ctx)
		if err == nil {
			r.line(tally, fmt.Sprintf("\n%s. The simulated players have left.", tally))
		}
		return err
	})
}

func addDurationFlag(command *cobra.Command, duration *time.Duration) {
	durationFlag(command.Flags(), duration, "duration", 0,
		"play for this long, such as 30s, and fail unless a match finished (default: until Ctrl-C)")
}

func checkPlayers(players, least, most int) error {
	if players < least || players > most {
		return fmt.Errorf("--players must be from %d to %d, not %d", least, most, players)
	}
	return nil
}

func (o *output) tell(remark demo.Remark) { o.line(remark, remark.String()) }

func newStandInCommand() *cobra.Command {
	command := &cobra.Command{
		Use: demo.ServerCommand, Short: "Be a game server of the demo, started by an agent", Args: cobra.NoArgs, Hidden: true,
	}
	bind := command.Flags().String("bind", "127.0.0.1", "the address to listen on")
	port := command.Flags().String("port", "25565", "the port to listen on")
	gameLength := command.Flags().Duration("game-length", 5*time.Second, "how long a game lasts")
	saveTime := command.Flags().Duration("save-time", 0, "how long saving the world takes")
	command.RunE = func(*cobra.Command, []string) error {
		config, instance := client.FromEnvironment()
		config.Patience = 2 * time.Minute // so a demo that was killed leaves no server for long
		api, err := client.New(config)
		if err != nil {
			return fmt.Errorf("SPAWNER_URL: %w", err)
		}
		defer api.Close()
		listener, err := net.Listen("tcp", net.JoinHostPort(*bind, *port))
		if err != nil {
			return err
		}
		server := standin.Server{
			API: api, Instance: instance, GameLength: *gameLength, SaveTime: *saveTime,
			Log: log.New(command.OutOrStdout(), "", log.Ltime),
		}
		return server.Run(command.Context(), listener, command.InOrStdin())
	}
	return command
}
