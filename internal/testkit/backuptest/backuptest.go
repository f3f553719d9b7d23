// Package backuptest runs the real restic, and a real S3 service on loopback.
package backuptest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"spawner/internal/testkit"
)

// Credentials open the bucket.
var Credentials = map[string]string{"AWS_ACCESS_KEY_ID": "spawner", "AWS_SECRET_ACCESS_KEY": "the-secret-of-the-bucket"}

// Bucket serves an empty bucket until the test ends, and returns it as restic spells it.
func Bucket(t testing.TB) string {
	t.Helper()
	dir, address := t.TempDir(), testkit.FreeAddress(t)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "backups"), 0o700))
	server := exec.Command(testkit.RequireProgram(t, "rclone"), "serve", "s3", dir, "--addr", address, "--config", os.DevNull, "--quiet",
		"--auth-key", Credentials["AWS_ACCESS_KEY_ID"]+","+Credentials["AWS_SECRET_ACCESS_KEY"])
	server.Stderr = t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 50*time.Millisecond)
	return "s3:http://" + address + "/backups"
}

// Restic runs the program with nothing but a repository, its password and the bucket's credentials.
func Restic(t testing.TB, repository, password string, args ...string) string {
	t.Helper()
	command := exec.Command(testkit.RequireProgram(t, "restic"), append([]string{"--no-cache", "--repo", repository}, args...)...)
	command.Env = []string{"RESTIC_PASSWORD=" + password}
	for name, value := range Credentials {
		command.Env = append(command.Env, name+"="+value)
	}
	var problems bytes.Buffer
	command.Stderr = &problems
	output, err := command.Output()
	require.NoError(t, err, "restic %q: %s%s", args, output, &problems)
	return string(output)
}

// Noise is content that does not compress.
func Noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content) // It never fails.
	return content
}

// Write creates or replaces a file, with the folders above it.
func Write(t require.TestingT, dir, name string, content []byte) {
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, content, 0o644))
}

// Describe gives the mode of all that lies below dir, with the content and time of each file and the target of each link.
func Describe(t require.TestingT, dir string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil || name == dir {
			return err
		}
		var detail string
		if info.Mode().IsRegular() {
			var content []byte
			content, err = os.ReadFile(name)
			detail = fmt.Sprintf("%d %x", info.ModTime().UnixNano(), sha256.Sum256(content))
		} else if !info.IsDir() {
			detail, err = os.Readlink(name)
		}
		found[name[len(dir)+1:]] = info.Mode().String() + " " + detail
		return err
	}))
	return found
}
