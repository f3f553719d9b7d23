// Package bareimage makes a Docker image of one static binary or of nothing, with no registry.
package bareimage

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
)

// Import returns the binary's path in the image: in /bin, under its own name. It is the entry point.
func Import(ctx context.Context, engine *client.Client, name, binary string) (inside string, err error) {
	inside = "/bin/" + filepath.Base(binary)
	archive, err := pack(binary, inside[1:])
	if err != nil {
		return "", err
	}
	return inside, load(ctx, engine, name, archive, fmt.Sprintf("ENTRYPOINT [%q]", inside))
}

// ImportEmpty makes an image with no files, for a container that mounts its program.
func ImportEmpty(ctx context.Context, engine *client.Client, name string) error {
	const endOfArchive = 1024
	return load(ctx, engine, name, bytes.NewReader(make([]byte, endOfArchive)))
}

func load(ctx context.Context, engine *client.Client, name string, archive io.Reader, changes ...string) error {
	progress, err := engine.ImageImport(ctx, image.ImportSource{Source: archive, SourceName: "-"}, name, image.ImportOptions{Changes: changes})
	if err != nil {
		return fmt.Errorf("import image %s: %w", name, err)
	}
	defer progress.Close()
	// A failure after the first byte comes as one more message.
	messages, err := io.ReadAll(progress)
	if err == nil {
		_, err = engine.ImageInspect(ctx, name)
	}
	if err != nil {
		return fmt.Errorf("import image %s: %w: %s", name, err, messages)
	}
	return nil
}

func pack(binary, path string) (io.Reader, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	err = errors.Join(
		files.WriteHeader(&tar.Header{Name: "bin/", Typeflag: tar.TypeDir, Mode: 0o755}),
		files.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(program))}))
	if err == nil {
		_, err = files.Write(program)
	}
	return &archive, errors.Join(err, files.Close())
}
