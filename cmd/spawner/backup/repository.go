package backup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"spawner/controller/backups"
	"spawner/internal/datadir"
)

// OpenLatest is [Open] that also takes the repository in which a controller has kept such files. The data directory has its key.
func OpenLatest(ctx context.Context, path string, dir datadir.Dir) (*File, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return Open(path)
	}
	repository, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	keyFile := dir.RecoveryKey(filepath.Base(filepath.Dir(repository)))
	key, err := keyFile.Read()
	switch {
	case err != nil:
		return nil, err
	case filepath.Base(repository) != backups.InstallationFolder:
		return nil, fmt.Errorf("%s is no backup: give a file, or a folder such as %s",
			path, filepath.Join(dir.Backups(), "*", backups.InstallationFolder))
	case key == "":
		return nil, fmt.Errorf("%s opens only with its recovery key: save that as %s", path, keyFile)
	}
	scratch, err := os.MkdirTemp(string(dir), "restoring-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) // An open file outlasts its name.
	archive, err := backups.FetchInstallation(ctx, repository, key, scratch)
	if err != nil {
		return nil, fmt.Errorf("cannot read a backup in %s: %w", path, err)
	}
	return Open(archive)
}
