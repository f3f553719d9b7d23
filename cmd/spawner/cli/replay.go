package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newReplayCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "replay --at TIME|POSITION", Short: "Show the whole network as it stood at an earlier time", Args: cobra.NoArgs,
		Long:    "It changes nothing. A time is " + instantForms + ".",
		Example: "  spawner replay --at 21:04\n  spawner replay --at 184230 --json",
	}
	at := command.Flags().String("at", "", "a time, or a position in the log")
	return clientCommand(command, func(r remote, _ []string) error {
		moment, err := r.replay(*at)
		if err != nil {
			return err
		}
		return r.print(moment, func(w io.Writer) { describeMoment(w, moment) })
	})
}

func (r remote) replay(at string) (wire.Moment, error) {
	if position, err := strconv.ParseUint(at, 10, 63); err == nil {
		return r.ReplayTo(r.ctx, domain.Position(position))
	}
	when, err := parseInstant(at, time.Now())
	if err != nil {
		return wire.Moment{}, fmt.Errorf("--at %w, or a position in the log", err)
	} else if when.After(time.Now()) {
		return wire.Moment{}, errors.New("--at lies in the future")
	}
	return r.ReplayAt(r.ctx, domain.TimeOf(when))
}

func describeMoment(w io.Writer, m wire.Moment) {
	if m.Position == 0 {
		fmt.Fprintln(w, "Nothing had happened yet.")
		return
	}
	fmt.Fprintf(w, "The network on %s, at position %d\n\n",
		localTime(m.Time).Format("Monday 2 January 2006 at "+clockLayout+" MST"), m.Position)
	status{Groups: m.Groups, Queues: m.Queues, Hosts: m.Hosts, Incidents: m.Incidents}.describeNetwork(w, m.Time)
	if len(m.Instances) > 0 {
		fmt.Fprintln(w)
		describeServers(w, m.Instances, m.Time)
	}
	if len(m.Sessions) > 0 {
		fmt.Fprintln(w)
		describeSessions(w, m.Sessions, m.Time)
	}
}
