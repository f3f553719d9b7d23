package world

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// PortableLink returns what a link of a world must say in a copy of that world, or "" if it leads outside to no data.
// It fails for one that leads to data outside. That is never followed, since a server could so copy any file of its host.
func PortableLink(root *os.Root, name string) (target string, _ error) {
	target, err := root.Readlink(name)
	if err != nil || staysInside(name, target) {
		return target, err
	}
	top, err := filepath.EvalSymlinks(root.Name())
	if err != nil {
		return "", err
	}
	reached, _ := filepath.EvalSymlinks(filepath.Join(top, name))
	if info, err := os.Stat(reached); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return "", nil
	}
	if inner, err := filepath.Rel(top, reached); err == nil && filepath.IsLocal(inner) {
		return filepath.Rel(path.Dir(name), inner)
	}
	return "", fmt.Errorf("%.200q is a link to %.200q, outside the server's directory, so a copy would lack it: "+
		"put the files themselves there; to keep worlds on another disk, mount it at agent/worlds", name, target)
}

// SavedLink is [PortableLink] that keeps a link to no data as it is. In the server's container it may well lead to a
// level, and a server that lacked the link would make a blank one.
func SavedLink(root *os.Root, name string) (string, error) {
	if target, err := PortableLink(root, name); target != "" || err != nil {
		return target, err
	}
	return root.Readlink(name)
}

// staysInside judges a link whose own path holds no link. It may climb only at
// first, since a later ".." would climb from wherever another link had led.
func staysInside(name, target string) bool {
	steps := strings.Split(target, "/")
	descent := slices.IndexFunc(steps, func(step string) bool { return step != ".." && step != "." && step != "" })
	climbsLater := descent >= 0 && slices.Contains(steps[descent:], "..")
	return !path.IsAbs(target) && !climbsLater && filepath.IsLocal(path.Join(path.Dir(name), target))
}
