package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

type status struct {
	Cluster   wire.Cluster    `json:"cluster"`
	Groups    []wire.Group    `json:"groups"`
	Queues    []wire.Queue    `json:"queues"`
	Hosts     []wire.Host     `json:"hosts"`
	Incidents []wire.Incident `json:"incidents"`
	// Troubles are those of the controllers themselves.
	Troubles []domain.ControllerTrouble `json:"troubles,omitempty"`
	Gate     wire.GateStatus            `json:"gate,omitzero"`
}

func newStatusCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Show controllers, groups, queues, hosts and whatever is wrong", Args: cobra.NoArgs,
		Long:    "It exits with 1 while a critical incident is active, or a controller cannot do its work.",
		Example: "  spawner status\n  spawner status --json | jq '.groups[] | select(.blocker)'",
	}
	return clientCommand(command, func(r remote, _ []string) error {
		var (
			s     status
			reads errgroup.Group
		)
		reads.Go(func() (err error) { s.Cluster, err = r.Cluster(r.ctx); return err })
		reads.Go(func() (err error) { s.Groups, err = r.Groups(r.ctx); return err })
		reads.Go(func() (err error) { s.Queues, err = r.Queues(r.ctx); return err })
		reads.Go(func() (err error) { s.Hosts, err = r.Hosts(r.ctx); return err })
		reads.Go(func() (err error) { s.Incidents, err = r.Incidents(r.ctx, client.Filter{}); return err })
		reads.Go(func() (err error) { s.Troubles, err = r.Troubles(r.ctx); return err })
		reads.Go(func() (err error) { s.Gate, err = r.Gate(r.ctx); return err })
		if err := reads.Wait(); err != nil {
			return errors.Join(s.alarm(), err)
		}
		return cmp.Or(r.print(s, func(w io.Writer) {
			describeCluster(w, s.Cluster)
			describeClosures(w, s.Gate.Maintenance)
			fmt.Fprintln(w)
			s.describeNetwork(w, now())
			for _, world := range s.Cluster.BackedUpInPlace {
				fmt.Fprintf(w, "The latest backup of %s %s\n", world, onOwnMachine)
			}
			if s.Cluster.RecoveryKeyUnseen {
				remindOfRecoveryKey(w)
			}
		}), s.alarm())
	})
}

// alarm names the first thing that needs a person now. Troubles come first, since the log may not have them.
func (s status) alarm() error {
	var summaries []string
	for _, t := range s.Troubles {
		if t.Cause.Severity() == domain.Critical {
			summaries = append(summaries, t.Summary)
		}
	}
	for _, incident := range s.Incidents {
		if incident.Severity == domain.Critical {
			summaries = append(summaries, incident.Summary)
		}
	}
	if len(summaries) == 0 {
		return nil
	}
	return errors.New(oneLine(summaries[0]))
}

func describeCluster(w io.Writer, cluster wire.Cluster) {
	writeTable(w, "CONTROLLER\tROLE\tLAG\tHOSTS HEARD\tUP\tVERSION\tURL", cluster.Controllers, func(c wire.Controller) string {
		return fmt.Sprintf("%s\t%s\t%d\t%d\t%s\t%s\t%s", c.Name, describeRole(c), c.Lag, c.HostsHeard, ago(c.StartedAt), c.Version, c.URL)
	})
	if cluster.Owner == "" {
		fmt.Fprintf(w, "No controller owns %s just now, so nothing is decided for it.\n", cluster.ID)
	}
}

// describeNetwork counts ages up to a time, since a replay shows a past one.
func (s status) describeNetwork(w io.Writer, at domain.Time) {
	describeGroups(w, s.Groups)
	if waiting := slices.DeleteFunc(slices.Clone(s.Queues), func(q wire.Queue) bool { return q.Players == 0 }); len(waiting) > 0 {
		fmt.Fprintln(w)
		describeQueues(w, waiting, at)
	}
	fmt.Fprintln(w)
	if len(s.Hosts) == 0 {
		fmt.Fprintln(w, "No host has joined; `spawner host add` prints the command for one.")
	} else {
		describeHosts(w, s.Hosts)
	}
	if len(s.Incidents) > 0 {
		fmt.Fprintln(w)
		describeIncidents(w, s.Incidents, at)
	}
}

func describeRole(c wire.Controller) string {
	roles := []string{"replica"}
	if c.Owner {
		roles[0] = "owner"
	} else if !c.Following {
		roles[0] = "not following"
	}
	if c.Leader {
		roles = append(roles, "leader")
	}
	if c.CannotReachOwner {
		roles = append(roles, "cannot reach the owner")
	}
	if c.Silent {
		roles = append(roles, "silent")
	}
	if c.Leaving {
		roles = append(roles, "leaving")
	}
	return strings.Join(roles, ", ")
}
