package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func newIncidentsCommand() *cobra.Command {
	list := func() *cobra.Command {
		command := &cobra.Command{
			Short: "List the network's troubles", Long: "An incident resolves by itself once its cause is gone. Its summary says what to do.",
			Example: "  spawner incidents --all\n  spawner incidents show HOST_UNAVAILABLE",
		}
		return listCommand(command, "are resolved", (*client.Client).Incidents, func(w io.Writer, all []wire.Incident) {
			describeIncidents(w, all, now())
		})
	}
	showCommand := &cobra.Command{Use: "show ID|KIND", Short: "Show an incident, or the latest of a kind"}
	show := aboutOne(showCommand, incidentNames, func(r remote, id string) error {
		incident, err := r.Incident(r.ctx, id)
		if err != nil {
			return err
		}
		return r.print(incident, func(w io.Writer) { describeIncident(w, incident) })
	})
	return nounCommand("incidents", []string{"incident"}, list, show)
}

func describeIncidents(w io.Writer, incidents []wire.Incident, at domain.Time) {
	writeTable(w, "INCIDENT\tKIND\tSEVERITY\tSTATE\tAGE\tCOUNT\tSUMMARY", incidents, func(i wire.Incident) string {
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%d\t%s",
			i.ID, i.Kind, i.Severity, i.State, i.OpenedAt.Until(at), i.Occurrences, oneLine(i.Summary))
	})
}

func describeIncident(w io.Writer, i wire.Incident) {
	var s propertyList
	s.add("Incident", "%s (%s)", i.Kind, i.ID)
	s.add("State", "%s, %s", i.State, i.Severity)
	s.add("About", "%s %s", i.Scope, i.ScopeID)
	s.add("Cause", "%s", i.Cause)
	s.add("Count", "%d", i.Occurrences)
	s.addTime("Noticed", i.OpenedAt)
	s.addTime("Active", i.ActivatedAt)
	s.addTime("Resolved", i.ResolvedAt)
	s.add("Summary", "%s", i.Summary)
	writeAligned(w, s)
}
