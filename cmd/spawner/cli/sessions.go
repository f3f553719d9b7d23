package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func newSessionsCommand() *cobra.Command {
	list := func() *cobra.Command {
		command := &cobra.Command{Short: "List the matches", Example: "  spawner sessions --in-group bedwars\n  spawner sessions --state FAILED"}
		return listCommand(command, "are over", (*client.Client).Sessions, func(w io.Writer, all []wire.Session) {
			describeSessions(w, all, now())
		})
	}
	showCommand := &cobra.Command{Use: "show ID", Short: "Show a match with its players and results"}
	show := aboutOne(showCommand, sessionNames, func(r remote, id string) error {
		session, err := r.Session(r.ctx, domain.SessionID(id))
		if err != nil {
			return err
		}
		outcomes, err := r.Outcomes(r.ctx, session.ID)
		if err != nil && !client.HasCode(err, wire.CodeNotFound) {
			return err
		}
		return r.print(session, func(w io.Writer) {
			describeSession(w, session)
			describeOutcomes(w, outcomes)
		})
	})
	return nounCommand("sessions", []string{"session", "matches", "match"}, list, show, newCancelSessionCommand(), newVoidSessionCommand())
}

func newCancelSessionCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cancel ID", Short: "Call a match off, and send its players to hubs",
		Example: `  spawner sessions cancel 4kQzT0bXw9LmA2cd --reason "the map is broken"`,
	}
	reason := command.Flags().String("reason", "", "why, for the log")
	return aboutOne(command, sessionNames, func(r remote, id string) error {
		if err := r.CancelSession(r.ctx, domain.SessionID(id), *reason); err != nil {
			return err
		}
		return r.done("Match %s is called off.", id)
	})
}

func describeSessions(w io.Writer, sessions []wire.Session, at domain.Time) {
	writeTable(w, "MATCH\tGROUP\tSTATE\tPLAYERS\tSERVER\tAGE\tEND", sessions, func(s wire.Session) string {
		return fmt.Sprintf("%s\t%s\t%s\t%d\t%s\t%s\t%s",
			s.ID, s.Group, s.State, len(s.Members), cmp.Or(s.Instance, "none"), s.FormedAt.Until(at), s.EndReason)
	})
}

func describeSession(w io.Writer, session wire.Session) {
	var s propertyList
	s.add("Match", "%s, of %s", session.ID, session.Group)
	s.add("State", "%s", session.State)
	if session.Private {
		s.add("Private", "yes")
	}
	if len(session.Spectators) > 0 {
		s.add("Spectators", "%d", len(session.Spectators))
	}
	s.add("Server", "%s", session.Instance)
	s.addTime("Formed", session.FormedAt)
	s.addTime("Started", session.StartedAt)
	s.addTime("Ended", session.EndedAt)
	s.add("End", "%s %s", session.EndReason, session.EndDetail)
	s.add("Results", "%.1000s", session.Results)
	writeAligned(w, s)
	fmt.Fprintln(w)
	writeTable(w, "PLAYER\tTICKET\tPARTY\tSTATE", session.Members, func(m domain.Member) string {
		return fmt.Sprintf("%s\t%s\t%s\t%s %s", m.Player, m.Ticket, oneLine(string(m.Party)), m.State, m.Left)
	})
}
