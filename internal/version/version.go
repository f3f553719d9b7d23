// Package version says which build of Spawner is running.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// The linker sets these, for the archives.
var release, homepage string

// String returns the name of the release, or else the version that the Go toolchain
// took from the repository's tag or commit, or "(devel)" if it recorded none.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// UserAgent says who we are to other people's servers, many of which block a library's own name.
func UserAgent() string { return UserAgentOf("") }

// UserAgentOf also says how to reach us: at the operator's contact, or else where this build was published.
func UserAgentOf(contact string) string {
	return "spawner/" + strings.Trim(String(), "()") + " (" + cmp.Or(contact, homepage, "Minecraft server orchestrator") + ")"
}
