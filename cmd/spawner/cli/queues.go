package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newQueuesCommand() *cobra.Command {
	list := func() *cobra.Command {
		command := &cobra.Command{Short: "List the queues, and what each waits for", Example: "  spawner queues\n  spawner queues show bedwars"}
		return clientCommand(command, func(r remote, _ []string) error {
			queues, err := r.Queues(r.ctx)
			if err != nil {
				return err
			}
			return r.print(queues, func(w io.Writer) { describeQueues(w, queues, now()) })
		})
	}
	return nounCommand("queues", []string{"queue"}, list,
		aboutOne(&cobra.Command{Use: "show GROUP", Short: "List a queue's tickets, first in line first"}, groupNames, showQueue),
		newJoinQueueCommand(),
		clientCommand(&cobra.Command{
			Use: "leave TICKET|PLAYER", Short: "Take a party out of its queue", Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		}, leaveQueue),
	)
}

func describeQueues(w io.Writer, queues []wire.Queue, at domain.Time) {
	writeTable(w, "QUEUE\tPLAYERS\tTICKETS\tLONGEST WAIT\tWAITING FOR", queues, func(q wire.Queue) string {
		since := at
		if len(q.Tickets) > 0 {
			since = q.Tickets[0].QueuedAt
		}
		return fmt.Sprintf("%s\t%d\t%d\t%s\t%.200s", q.Group, q.Players, q.Length, since.Until(at), oneLine(q.WaitingFor.Message))
	})
}

func showQueue(r remote, group string) error {
	queues, err := r.Queues(r.ctx)
	if err != nil {
		return err
	}
	n := slices.IndexFunc(queues, func(q wire.Queue) bool { return string(q.Group) == group })
	if n < 0 {
		return fmt.Errorf("no minigame has the ID %.80q", group)
	}
	return r.print(queues[n], func(w io.Writer) {
		describeQueues(w, queues[n:n+1], now())
		fmt.Fprintln(w)
		writeTable(w, "TICKET\tPARTY\tWAITED\tRETRIES\tPLAYERS", queues[n].Tickets, func(t wire.QueuedTicket) string {
			return fmt.Sprintf("%s\t%s\t%s\t%d\t%s",
				t.ID, oneLine(string(t.Party)), ago(t.QueuedAt), t.Retries, strings.Trim(fmt.Sprint(t.Players), "[]"))
		})
		if more := queues[n].Length - len(queues[n].Tickets); more > 0 {
			fmt.Fprintf(w, "… and %d more.\n", more)
		}
	})
}

func newJoinQueueCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "join GROUP PLAYER...", Short: "Queue players as one party",
		Args: cobra.MinimumNArgs(2), ValidArgsFunction: completeFirst(groupNames),
		Example: "  spawner queues join duel 3f2a9c1e-5b7d-4e08-9a41-6c0d8e2f7b15",
	}
	party := command.Flags().String("party", "", "the party's ID (default: its first player's UUID)")
	return clientCommand(command, func(r remote, args []string) (err error) {
		players := make([]domain.PlayerID, len(args)-1)
		for n, text := range args[1:] {
			if players[n], err = domain.ParsePlayerID(text); err != nil {
				return err
			}
		}
		partyID := domain.PartyID(cmp.Or(*party, players[0].String()))
		entry, err := r.Enqueue(r.ctx, wire.Enqueue{Group: domain.GroupID(args[0]), Party: partyID, Players: players})
		if err != nil {
			return err
		}
		return r.print(entry, func(w io.Writer) { fmt.Fprintf(w, "Queued with ticket %s.\n", entry.Ticket) })
	})
}

func leaveQueue(r remote, args []string) (err error) {
	var ticket domain.TicketStatus
	if player, notOne := domain.ParsePlayerID(args[0]); notOne == nil {
		ticket, err = r.TicketOf(r.ctx, player)
	} else {
		ticket, err = r.Ticket(r.ctx, domain.TicketID(args[0]))
	}
	if err != nil {
		return err
	} else if ticket.State != domain.TicketStateQueued { // its party's ID may be in the queue again, on another ticket
		return fmt.Errorf("ticket %s is %s, and no longer in the queue", ticket.Ticket, ticket.State)
	}
	if removed, err := r.Leave(r.ctx, ticket.Group, ticket.Party); err != nil {
		return err
	} else if !removed {
		return errors.New("it is too late: the party has just been put in a match")
	}
	return r.done("Ticket %s has left the queue for %s.", ticket.Ticket, ticket.Group)
}
