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
	durationFlag(flags, &options.InstallationEvery, "backup-installation-every", 6*time.Hour,
		"how often the installation itself is backed up to that place; 0s is never")
	return func() (err error) {
		if options.InstallationEvery != 0 && options.InstallationEvery < time.Minute {
			return errors.New("--backup-installation-every must be at least 1m")
		}
		if !flags.Changed("backup-installation-every") { // Whoever asks for them wants to see the first.
			options.InstallationDelay = 10 * time.Minute
		}
		if options.To, err = backups.ParseTarget(*to, os.Getenv); err != nil {
			return fmt.Errorf("--backup-to %w", err)
		}
		return nil
	}
}
