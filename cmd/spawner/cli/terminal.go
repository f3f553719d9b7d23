package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/bus"
)

// answerTime is how long attach shows output after its input has ended.
const answerTime = time.Second

func addTerminalFlags(command *cobra.Command) *destination {
	d := addDestinationFlags(command)
	d.addNetworkFlags()
	d.addAdminFlags()
	return d
}

func newLogsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "logs [NAME]", Short: "Print the output of a server, by its name or ID, or of the controller", Args: cobra.MaximumNArgs(1),
		Long:    "With --search, NAME may also be a group, or be left out for the whole network. That needs a controller with --clickhouse-url.",
		Example: "  spawner logs -f lobby-1\n  spawner logs controller\n  spawner logs --search exception --since 2h",
	}
	follow := command.Flags().BoolP("follow", "f", false, "go on with new lines until it stops")
	tail := command.Flags().IntP("tail", "n", 0, "begin with only this many of the latest lines (default: all, or 200 of a search)")
	var search client.LogSearch
	command.Flags().StringVar(&search.Text, "search", "", "print the latest lines that hold this text, in either case")
	command.Flags().Var((*instant)(&search.Since), "since", "search only from this time on")
	d := addTerminalFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		search.Source, search.Limit = strings.Join(args, ""), *tail
		tail := tailOf(command, *tail)
		switch searching := command.Flags().Changed("search") || search.Since != 0; {
		case searching && (*follow || search.Source == controllerName):
			return errors.New("--search and --since read the past output of servers, so they go with neither --follow nor the controller")
		case searching && tail == client.NoTail:
			return errors.New("a search needs --tail of at least 1")
		case searching:
			return d.asOperator(func(r remote) error { return r.searchLogs(search) })
		case len(args) == 0:
			return errors.New("name a server or the controller, or give --search")
		case args[0] == controllerName:
			return d.asAdministrator(func(r remote) error { return r.printLogs(r.ctx, r.ControllerLogs(r.ctx, tail, *follow), *follow) })
		}
		return d.asOperator(func(r remote) error {
			r.explainQueued(args[0])
			return r.printLogs(r.ctx, r.Logs(r.ctx, args[0], tail, *follow), *follow)
		})
	}
	return command
}

// tailOf tells "--tail 0", which asks for no lines, from no flag.
func tailOf(command *cobra.Command, tail int) int {
	if tail == 0 && command.Flags().Changed("tail") {
		return client.NoTail
	}
	return tail
}

// explainQueued says why a server has no output. After a failed start, its name passes at once to a queued successor.
func (r remote) explainQueued(name string) {
	if server, err := r.Instance(r.ctx, name); err == nil && server.Phase == domain.PhaseQueued {
		fmt.Fprintf(r.command.ErrOrStderr(), "spawner: %s has not started yet; `spawner why %s` says why, with a failed start's last output\n",
			server.Name, server.Group)
	}
}

func (r remote) searchLogs(search client.LogSearch) error {
	found, err := r.SearchLogs(r.ctx, search)
	if err != nil {
		return err
	}
	if found.Caveat != "" {
		fmt.Fprintln(r.command.ErrOrStderr(), "spawner:", oneLine(found.Caveat))
	}
	return r.print(found, func(w io.Writer) {
		for _, line := range found.Lines {
			fmt.Fprintln(w, localTime(line.Time).Format(time.DateTime), cmp.Or(line.Name, string(line.Instance)), line.Text)
		}
	})
}

func (r remote) printLogs(ctx context.Context, lines iter.Seq2[wire.LogLine, error], following bool) error {
	out := r.command.OutOrStdout()
	for line, err := range lines {
		switch {
		case err != nil && following && ctx.Err() != nil:
			return nil
		case err != nil:
		case r.json:
			err = json.NewEncoder(out).Encode(line)
		default:
			_, err = fmt.Fprintln(out, line.Text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func newAttachCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "attach NAME", Short: "Open the console of a server, or of the controller", Args: cobra.ExactArgs(1),
		Long: "Shows the output, and types each line of the input into the console. Ctrl-C or Ctrl-D leaves, and stops nothing.\n" +
			"The controller's console takes Spawner's own commands, such as status or host drain.",
		Example: "  spawner attach lobby-1\n  spawner attach controller",
	}
	tail := command.Flags().IntP("tail", "n", 20, "begin with this many of the latest lines")
	d := addTerminalFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		tail := tailOf(command, *tail)
		ctx, leave := context.WithCancel(command.Context())
		defer leave()
		if args[0] == controllerName {
			return d.asAdministrator(func(r remote) error {
				return r.attach(ctx, leave, r.ControllerLogs(ctx, tail, true), func(line string) error { d.runInConsole(ctx, line); return nil })
			})
		}
		return d.asOperator(func(r remote) error {
			// By ID from here on, or a line could go to a later server of the same name.
			instance, err := r.Instance(ctx, args[0])
			if err != nil {
				return err
			}
			id := string(instance.ID)
			return r.attach(ctx, leave, r.Logs(ctx, id, tail, true), func(line string) error { return r.Console(ctx, id, line) })
		})
	}
	return command
}

func (r remote) attach(ctx context.Context, leave func(), output iter.Seq2[wire.LogLine, error], enter func(line string) error) error {
	failed := make(chan error, 1)
	go func() {
		defer leave()
		if err := r.readInput(enter); err != nil && ctx.Err() == nil {
			failed <- err
			return
		}
		time.Sleep(answerTime)
	}()
	err := r.printLogs(ctx, output, true)
	select {
	case err = <-failed:
	default:
	}
	return err
}

func (r remote) readInput(enter func(line string) error) error {
	lines := bufio.NewScanner(r.command.InOrStdin())
	for lines.Scan() {
		if line := strings.TrimPrefix(lines.Text(), "\ufeff"); strings.TrimSpace(line) != "" {
			if err := enter(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line of the input is too long, and was not sent: a console takes at most %d bytes", bus.ConsoleLineLimit)
	}
	return lines.Err()
}
