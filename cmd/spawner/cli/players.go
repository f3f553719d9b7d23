package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newPlayersCommand() *cobra.Command {
	return nounCommand("players", []string{"player"}, newListPlayersCommand,
		newFindPlayerCommand(), newSendPlayerCommand(), newKickPlayerCommand(), newBroadcastCommand(), newForgetPlayerCommand(),
		newPlayerStatsCommand(), newVoidPlayerCommand())
}

func newListPlayersCommand() *cobra.Command {
	command := &cobra.Command{Short: "List the players who are online", Example: "  spawner players\n  spawner players --on survival"}
	on := command.Flags().String("on", "", "only those on this group or server")
	limit := command.Flags().IntP("limit", "n", 1000, "how many to list, up to 100000")
	return clientCommand(command, func(r remote, _ []string) error {
		online, err := r.Players(r.ctx, *on, *limit)
		if err != nil {
			return err
		}
		return r.print(online, func(w io.Writer) {
			writeTable(w, "NAME\tSERVER\tUUID", online.Items, func(p wire.Player) string {
				return fmt.Sprintf("%s\t%s\t%s", cmp.Or(oneLine(p.Name), "unknown"), p.Server, p.ID)
			})
			if online.Total > len(online.Items) {
				fmt.Fprintf(w, "These are %d of %d players.\n", len(online.Items), online.Total)
			}
		})
	})
}

func playerNames(r remote) ([]string, error) {
	online, err := r.Players(r.ctx, "", 1000)
	return namesOf(online.Items, err, playerName)
}

func playerName(p wire.Player) string { return cmp.Or(oneLine(p.Name), p.ID.String()) }

func newFindPlayerCommand() *cobra.Command {
	command := &cobra.Command{Use: "find NAME", Short: "Show where a player is, by name or UUID"}
	return aboutOne(command, playerNames, func(r remote, name string) error {
		p, err := r.Player(r.ctx, name)
		if err != nil {
			return err
		}
		return r.print(p, func(w io.Writer) {
			var s propertyList
			s.add("Player", "%s", p.Name)
			s.add("UUID", "%s", p.ID)
			s.add("Server", "%s", cmp.Or(p.Server, "none"))
			s.add("Being sent to", "%s", p.HeadingTo)
			s.add("Queued for", "%s", p.QueuedFor)
			s.add("Match", "%s", p.Session)
			s.add("Watching", "%s", p.Watching)
			s.add("Party", "%s", describeParty(p.Party))
			s.addTime("Last arrival", p.SeenAt)
			writeAligned(w, s)
		})
	})
}

func describeParty(party *wire.Party) string {
	if party == nil {
		return ""
	}
	names := make([]string, len(party.Members))
	for n, member := range party.Members {
		names[n] = cmp.Or(member.Name, member.ID.String())
	}
	names[0] += " (leader)"
	return strings.Join(names, ", ")
}

func newSendPlayerCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "send NAME GROUP|SERVER", Short: "Move a player to a server, or to the best one of a group",
		Long:    "For a minigame it queues the player. It also leads into a group that is not open or is in maintenance.",
		Example: "  spawner players send Alex survival\n  spawner players send Alex lobby-2 --wait",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: complete(playerNames, groupNames, serverNames),
	}
	wait := command.Flags().Bool("wait", false, "return once the player has arrived, and fail if the move does")
	return clientCommand(command, func(r remote, args []string) error {
		sending, err := r.SendPlayer(r.ctx, args[0], args[1])
		news := "is being sent to " + sending.Server
		switch {
		case err != nil:
		case sending.Instance == "":
			news = "is queued for " + string(sending.Group)
		case *wait:
			news, err = "is on "+sending.Server, awaitArrival(r, args[0], sending)
		}
		if err != nil {
			return err
		}
		return r.print(sending, func(w io.Writer) { fmt.Fprintf(w, "%s %s.\n", args[0], news) })
	})
}

// awaitArrival ends with the transfer, which has a deadline of its own.
func awaitArrival(r remote, name string, sending domain.Sending) error {
	for ; ; time.Sleep(100 * time.Millisecond) {
		switch p, err := r.Player(r.ctx, name); {
		case err != nil:
			return err
		case p.Instance == sending.Instance:
			return nil
		case p.HeadingTo != sending.Server:
			return fmt.Errorf("%s did not reach %s; `spawner why player %s` says why", name, sending.Server, p.ID)
		}
	}
}

// takeFreeText is for a command that ends in words of any kind. Flags still count among them, or a secret could be broadcast.
func takeFreeText(command *cobra.Command) {
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; if that is part of the text, put the whole text in quotes, or see `%s --help`", err, command.CommandPath())
	})
}

func newKickPlayerCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "kick NAME [REASON...]", Short: "Disconnect a player, on whichever proxy",
		Example: "  spawner players kick Alex Please cool down", Args: cobra.MinimumNArgs(1), ValidArgsFunction: completeFirst(playerNames),
	}
	takeFreeText(command)
	return clientCommand(command, func(r remote, args []string) error {
		if err := r.KickPlayer(r.ctx, args[0], strings.Join(args[1:], " ")); err != nil {
			return err
		}
		return r.done("%s is being disconnected.", args[0])
	})
}

func newBroadcastCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "broadcast TEXT...", Short: "Show a line of chat to every player",
		Example: "  spawner players broadcast The event begins in five minutes", Args: cobra.MinimumNArgs(1),
	}
	takeFreeText(command)
	return clientCommand(command, func(r remote, args []string) error {
		if err := r.Broadcast(r.ctx, strings.Join(args, " ")); err != nil {
			return err
		}
		return r.done("The message is sent.")
	})
}

func newForgetPlayerCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "forget NAME", Short: "Erase a player's name, and the output that mentions them",
		Long: "The log keeps the UUID. The name is recorded again when the player next logs in or moves.",
	}
	consent := addConsent(command, "erase it without asking")
	return aboutOne(command, playerNames, func(r remote, name string) error {
		p, err := r.Player(r.ctx, name)
		if err == nil {
			err = consent.ask(fmt.Sprintf("nothing brings back the name of %s, or the output that has it", playerName(p)), "erase them")
		}
		if err == nil {
			err = r.ForgetPlayer(r.ctx, p.ID.String())
		}
		if err != nil {
			return err
		}
		return r.done("The name is erased.")
	})
}

func newRunOnGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run GROUP COMMAND...", Short: "Type a command into the console of each running server of a group",
		Example: "  spawner groups run lobby time set day", Args: cobra.MinimumNArgs(2), ValidArgsFunction: completeFirst(groupNames),
	}
	takeFreeText(command)
	return clientCommand(command, func(r remote, args []string) error {
		if _, err := r.Cluster(r.ctx); err != nil { // it finds a controller that answers, since the line gets no second attempt
			return err
		}
		typings, err := r.GroupConsole(r.ctx, domain.GroupID(args[0]), strings.Join(args[1:], " "))
		if err != nil {
			return err
		}
		failed := 0
		for _, t := range typings {
			if t.Error != "" {
				failed++
			}
		}
		err = r.print(typings, func(w io.Writer) {
			writeTable(w, "SERVER\tRESULT", typings, func(t wire.Typing) string { return t.Server + "\t" + cmp.Or(oneLine(t.Error), "typed") })
		})
		if failed > 0 {
			return fmt.Errorf("%d of %d servers did not get the command", failed, len(typings))
		}
		return err
	})
}
