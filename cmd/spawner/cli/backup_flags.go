package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"spawner/controller/backups"
)

// addBackupFlags returns a function that completes the options once the flags are read.
func addBackupFlags(flags *pflag.FlagSet, options *backups.Options) func() error {
	to := flags.String("backup-to", "", "a directory for backups, or a bucket such as s3:https://s3.example.com/bucket "+
		"(default: a controller's data directory)")
	options.Keep = backups.DefaultKeep
	flags.Var(parsed[backups.Keep]{&options.Keep, "counts", backups.ParseKeep}, "backup-keep",
		"how many backups stay once they are two days old")
	flags.Var(ageFlag(&options.InstallationEvery), "backup-installation-every",
		"how often the installation itself is backed up to that place, such as 6h (default: never)")
	return func() (err error) {
		if options.InstallationEvery != 0 && options.InstallationEvery < time.Minute {
			return errors.New("--backup-installation-every must be at least 1m")
		}
		if options.To, err = backups.ParseTarget(*to, os.Getenv); err != nil {
			return fmt.Errorf("--backup-to %w", err)
		}
		return nil
	}
}
