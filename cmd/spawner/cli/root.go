// Package cli is the spawner command line, with a file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/internal/version"
	"spawner/internal/yamlfile"
)

// Execute runs a command line, and returns its exit status.
func Execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if problems, ok := errors.AsType[yamlfile.Problems](err); ok {
		fmt.Fprintln(stderr, problems) // bare, so that editors can jump to each line
	} else {
		fmt.Fprintln(stderr, "spawner:", err)
	}
	return 1
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "spawner",
		Short: "Run a Minecraft server network",
		Long: "Spawner keeps warm Minecraft servers, matches parties into games and moves players to them.\n\n" +
			"Every flag can also be set in the environment: --data-dir is SPAWNER_DATA_DIR.",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra runs only the nearest such hook, so no other command may set one.
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return readEnvironment(command.Flags()) },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(
		newDemoCommand(),
		newSimulateCommand(),
		newBenchCommand(),
		newStandInCommand(),
		newInitCommand(),
		newValidateCommand(),
		newSchemaCommand(),
		newApplyCommand(),
		newPullCommand(),
		newHistoryCommand(),
		newRolloutCommand(),
		newDownloadsCommand(),
		newDoctorCommand(),
		newReachCommand(),
		newUpCommand(),
		newDownCommand(),
		newDashboardCommand(),
		newControllerCommand(),
		newAgentCommand(),
		newNATSConfigCommand(),
		newStatusCommand(),
		newWhyCommand(),
		newEventsCommand(),
		newReplayCommand(), newRehearseCommand(),
		newAuditCommand(),
		newProjectionsCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newRecoveryKeyCommand(),
		newGroupsCommand(),
		newBlueprintsCommand(),
		newPluginsCommand(),
		newServersCommand(),
		newPlayersCommand(),
		newMaintenanceCommand(),
		newMOTDCommand(),
		newSessionsCommand(),
		newLeaderboardCommand(),
		newQueuesCommand(),
		newIncidentsCommand(),
		newCrashesCommand(),
		newEraseCommand(),
		newRetryCommand(),
		newHostCommand(),
		newWorldCommand(),
		newKeyCommand(),
		newSecretCommand(),
		newNetworkCommand(),
		newLogsCommand(),
		newAttachCommand(),
		newVersionCommand(),
	)
	return root
}
