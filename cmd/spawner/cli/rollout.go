package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

const rolloutPoll = 500 * time.Millisecond

func newRolloutCommand() *cobra.Command {
	command := parentCommand("rollout", "Watch and steer the release of new revisions")
	command.AddCommand(
		newRolloutStatusCommand(),
		newRolloutOrderCommand(wire.PauseRollout, "Stop admitting canaries and replacing servers"),
		newRolloutOrderCommand(wire.ResumeRollout, "End a pause, or try a revision again that was rolled back or undone"),
		newRolloutOrderCommand(wire.UndoRollout, "Go back to the good release before, which needs no files"),
		newRolloutOrderCommand(wire.RestartGroup, "Replace every server with a fresh one, as a release would"),
	)
	return command
}

func newRolloutOrderCommand(order wire.RolloutOrder, short string) *cobra.Command {
	command := &cobra.Command{Use: string(order) + " GROUP", Short: short, Args: cobra.ExactArgs(1)}
	return clientCommand(command, func(r remote, args []string) error {
		rollouts, err := r.SteerRollout(r.ctx, domain.GroupID(args[0]), order)
		if err != nil {
			return err
		}
		return r.print(rollouts, func(w io.Writer) { describeRollouts(w, rollouts) })
	})
}

func newRolloutStatusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status [GROUP]", Short: "Show how far each release has come", Args: cobra.MaximumNArgs(1)}
	wait := command.Flags().Bool("wait", false, "wait until no rollout is under way, and fail if one was rolled back or lacks a download")
	return clientCommand(command, func(r remote, args []string) error {
		rollouts, err := r.rolloutsOf(args)
		for *wait && err == nil && slices.ContainsFunc(rollouts, worthAwaiting) {
			select {
			case <-r.ctx.Done():
				return r.ctx.Err()
			case <-time.After(rolloutPoll):
			}
			rollouts, err = r.rolloutsOf(args)
		}
		if err == nil {
			err = r.print(rollouts, func(w io.Writer) { describeRollouts(w, rollouts) })
		}
		for _, s := range rollouts {
			if *wait && s.State == domain.RolloutRolledBack {
				err = errors.Join(err, fmt.Errorf("revision %d of variant %s was rolled back in group %s", s.Target.Revision, s.Variant, s.Group))
			}
			if *wait && s.DownloadGivenUp {
				err = errors.Join(err, fmt.Errorf("revision %d of variant %s lacks a download that was given up; see `spawner downloads`",
					s.Target.Revision, s.Variant))
			}
		}
		return err
	})
}

func worthAwaiting(s wire.RolloutStatus) bool { return s.Pending() && !s.DownloadGivenUp }

// rolloutsOf takes the optional GROUP of a command.
func (r remote) rolloutsOf(args []string) ([]wire.RolloutStatus, error) {
	rollouts, err := r.Rollouts(r.ctx)
	if err != nil || len(args) == 0 {
		return rollouts, err
	}
	if rollouts = slices.DeleteFunc(rollouts, func(s wire.RolloutStatus) bool { return string(s.Group) != args[0] }); len(rollouts) == 0 {
		return nil, fmt.Errorf("no group with variants has the ID %.80q", args[0])
	}
	return rollouts, nil
}

func describeRollouts(w io.Writer, rollouts []wire.RolloutStatus) {
	writeTable(w, "GROUP\tVARIANT\tSTATE\tSERVING\tTARGET\tOUTDATED\tEARLIER\tNOW", rollouts, func(s wire.RolloutStatus) string {
		state, earlier := string(s.State), []string{}
		if s.Persistent && s.State.UnderWay() {
			state = "WAITING" // it has no canary, and replaces nothing
		}
		if s.Paused {
			state += ", paused"
		}
		for _, release := range s.Earlier {
			earlier = append(earlier, fmt.Sprint(release.Revision))
		}
		serving := fmt.Sprint(s.Serving.Revision)
		if s.Withheld() {
			serving = "none"
		}
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%d\t%d\t%s\t%.200s", s.Group, s.Variant, state,
			serving, s.Target.Revision, s.Outdated, strings.Join(earlier, ","), oneLine(explainRollout(s)))
	})
}

func explainRollout(s wire.RolloutStatus) string {
	switch {
	case s.State == domain.RolloutRolledBack:
		return fmt.Sprintf("server %s failed with %s: %s", s.Culprit, s.Failure.Reason, s.Failure.Detail)
	case s.Divergence != nil:
		return strings.Join(s.Divergence, "; ")
	case s.Canary.ReadyAt != 0:
		return fmt.Sprintf("canary %s has been up for %s of %s", s.Canary.Name, ago(s.Canary.ReadyAt), s.Soak)
	case s.Canary.ID != "":
		return fmt.Sprintf("canary %s is starting", s.Canary.Name)
	case s.Paused:
		return "waits for `spawner rollout resume`"
	case s.Disabled && s.State == domain.RolloutCanary:
		return "waits until its group and variant are enabled"
	case s.Blocker.Message != "":
		return "waits, since " + s.Blocker.Message
	case s.State == domain.RolloutCanary:
		return "waits for its turn to start a canary"
	case s.Outdated > 0:
		return "outdated servers are being replaced, or finish their games"
	case s.State == domain.RolloutReplacing:
		return "the canary serves already, and has yet to stay up for " + s.Soak.String()
	case s.Withheld():
		return "the group does without this variant"
	case s.MatchesToWatch > 0:
		return fmt.Sprintf("is taken back if a match crashes before %d more have finished", s.MatchesToWatch)
	case s.Applied != s.Serving.Revision:
		return fmt.Sprintf("the applied files name revision %d", s.Applied)
	default:
		return ""
	}
}
