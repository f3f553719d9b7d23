package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"

	"spawner/domain"
)

// DefaultDiskHeadroom is the free space below which a host asks for no new servers.
const DefaultDiskHeadroom = domain.GiB

// MachineResources returns all of this machine's CPU and memory.
func MachineResources() (domain.Resources, error) {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return domain.Resources{}, fmt.Errorf("read the machine's memory: %w", err)
	}
	return domain.Resources{
		CPU:    domain.Millicores(1000 * runtime.NumCPU()),
		Memory: domain.Bytes(memory.Total) / domain.MiB * domain.MiB,
	}, nil
}

// FreeSpace measures the room that is left for servers, who get none of root's reserve.
func FreeSpace(dir string) (domain.Bytes, error) {
	usage, err := disk.Usage(dir)
	if err != nil {
		return 0, err
	}
	return domain.Bytes(usage.Free), nil
}

func (a *Agent) disk() domain.Disk {
	free, err := FreeSpace(a.dir.Dir)
	if err != nil {
		return domain.Disk{}
	}
	return domain.Disk{Free: free, Headroom: a.headroom}
}

// diskFull says whether any server would fail to write.
func (a *Agent) diskFull() bool {
	room := a.disk()
	return room != domain.Disk{} && room.Free < domain.MiB
}

// JavaVersions lists the major versions of Java in JAVA_HOME, on the PATH and where packages install it.
func JavaVersions() []int {
	homes := []string{os.Getenv("JAVA_HOME"), javaHomeOnPath()}
	for _, pattern := range []string{"/usr/lib/jvm/*", "/Library/Java/JavaVirtualMachines/*/Contents/Home"} {
		found, _ := filepath.Glob(pattern) // the patterns are well-formed
		homes = append(homes, found...)
	}
	return javaVersionsIn(homes)
}

func javaHomeOnPath() string {
	java, _ := exec.LookPath("java")
	return homeOf(java)
}

func homeOf(java string) string {
	java, _ = filepath.EvalSymlinks(java) // a missing one or a broken link leads to no release file
	return filepath.Dir(filepath.Dir(java))
}

// javaRelease reads 8 from "1.8.0_392", and 21 from "21.0.2".
var javaRelease = regexp.MustCompile(`(?m)^JAVA_VERSION="(?:1\.)?(\d{1,3})`)

func javaVersionsIn(homes []string) (versions []int) {
	for _, home := range homes {
		release, _ := os.ReadFile(filepath.Join(home, "release")) // what has none is no Java
		if match := javaRelease.FindSubmatch(release); match != nil && filepath.IsAbs(home) {
			major, _ := strconv.Atoi(string(match[1]))
			versions = append(versions, major)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}
