package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/docker/docker/api/types/container"

	"spawner/domain"
)

// dropForeignDirectories rids a throwaway server's files of the directories that the agent's user cannot empty, such as those
// that `docker cp` makes as root. The engine replaces each with an empty file, which needs neither a program nor a running container.
func (r *Runtime) dropForeignDirectories(ctx context.Context, id domain.InstanceID) error {
	if os.Geteuid() == 0 {
		return nil
	}
	dir := r.site.DataDir(id)
	var content bytes.Buffer
	files := tar.NewWriter(&content)
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || name == dir || !errors.Is(os.Chmod(name, 0o700), fs.ErrPermission) {
			return nil
		}
		if err := files.WriteHeader(&tar.Header{Name: name[len(dir)+1:], Mode: 0o644}); err != nil {
			return err
		}
		return fs.SkipDir
	})
	if err != nil || content.Len() == 0 {
		return err
	}
	found, err := r.inspect(ctx, id)
	if found == nil || len(found.HostConfig.Mounts) == 0 {
		return err
	}
	return errors.Join(files.Close(), r.engine.CopyToContainer(ctx, found.ID, found.HostConfig.Mounts[0].Target, &content,
		container.CopyToContainerOptions{AllowOverwriteDirWithFile: true}))
}
