package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newWorldBackupsCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "backups GROUP", Short: "List the backups of a world, oldest first", Args: cobra.ExactArgs(1),
		ValidArgsFunction: complete(groupNames),
	}, func(r remote, args []string) error {
		group := domain.GroupID(args[0])
		list, err := r.Backups(r.ctx, group)
		if err == nil && len(list.Backups) == 0 { // Backups outlive their group, so only an empty list suggests a typo.
			_, err = r.persistentGroup(group)
		}
		if err != nil {
			return err
		}
		return r.print(list, func(w io.Writer) { describeBackups(w, list) })
	})
}

const onOwnMachine = "is on the world's own machine, and would be lost with it. Give the controller --backup-to, on another disk."

func describeBackups(w io.Writer, list wire.BackupList) {
	writeTable(w, "BACKUP\tTIME\tSIZE\tNEW\tMINECRAFT\tFROM\tSTATE\tPLACE", list.Backups, func(b wire.Backup) string {
		state := "saved"
		switch {
		case b.Damaged:
			state = "DAMAGED"
		case b.Torn:
			state = "TORN"
		case b.Verified:
			state = "verified"
		}
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", b.ID, localTime(b.Time).Format(time.DateTime), b.Size.Brief(), b.Stored.Brief(),
			cmp.Or(oneLine(b.Minecraft), "-"), oneLine(string(b.Host)), state, oneLine(b.Place))
	})
	for _, place := range list.Unreachable {
		fmt.Fprintf(w, "Newer backups are in %s, which cannot be reached.\n", oneLine(place))
	}
	if last := len(list.Backups) - 1; last >= 0 && list.Backups[last].OnOwnHost {
		fmt.Fprintln(w, "The latest", onOwnMachine)
	}
	if list.RecoveryKeyUnseen && len(list.Backups) > 0 {
		remindOfRecoveryKey(w)
	}
}

// backupRestoreFlags are those of `world restore` that cannot go with a file.
var backupRestoreFlags = []string{"at", "backup", "path", "replace"}

// addBackupRestore gives `world restore` its flags for Spawner's own backups, and returns what restores one.
func addBackupRestore(command *cobra.Command) func(r remote, world worldChoice, stop bool) error {
	asked := wire.JobRequest{Kind: domain.RestoreJob}
	command.Flags().Var((*instant)(&asked.At), "at", "restore the last backup that was made by this time: "+instantForms)
	command.Flags().StringVar((*string)(&asked.Backup), "backup", "", "restore the backup with this ID")
	command.Flags().StringVar(&asked.Path, "path", "", "restore only this file or folder of the server's directory")
	addReplaceFlag(command, &asked.Replace)
	return func(r remote, world worldChoice, stop bool) error {
		if command.Flags().Changed("path") && asked.Path == "" || command.Flags().Changed("backup") && asked.Backup == "" {
			return errors.New("nothing was restored: --path or --backup is empty")
		}
		if asked.Stop = stop; asked.Path != "" {
			asked.Path = path.Clean(filepath.ToSlash(asked.Path))
		}
		if err := refuseFlags(command, []string{"unsealed"}, "needs a FILE"); err != nil {
			return err
		}
		return r.runJob(world, asked)
	}
}

func refuseFlags(command *cobra.Command, names []string, why string) error {
	if at := slices.IndexFunc(names, command.Flags().Changed); at >= 0 {
		return fmt.Errorf("--%s %s", names[at], why)
	}
	return nil
}
