package agent

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"path/filepath"
	"time"

	"spawner/domain"
	"spawner/internal/bus"
)

// Runtime runs servers in a way that outlasts the agent. Calls about one
// instance come one at a time, except that those which only look, Console, Freeze and Thaw may overlap the rest.
type Runtime interface {
	Kind() RuntimeKind
	// Open takes up the servers of a site. It precedes every call but Kind.
	Open(Site) error
	// Close ends the runtime's background work and leaves its servers running.
	Close()

	// Prepare does the slow part of a start that is safe to abandon, such as an
	// image pull.
	Prepare(context.Context, domain.Variant, HostAccess) (LaunchEnv, error)
	// Launch starts a server. It is repeated only after [ErrUnreachable], and must
	// then not run the server a second time.
	Launch(context.Context, Launch) error
	// RunTool returns the end of a program's output once it has exited, and an error unless its status was 0.
	RunTool(context.Context, Tool) (output []byte, _ error)
	// List returns the phase of each server that is not [Absent].
	List(context.Context) (map[domain.InstanceID]Phase, error)
	// Inspect looks at one server.
	Inspect(context.Context, domain.InstanceID) (Status, error)
	// Children lists the processes of a server whose command is a script, and none if it cannot.
	Children(context.Context, domain.InstanceID) []Child
	// Stop returns once a server has ended. It types [Grace.Line], then signals,
	// and then kills. An absent server is no error.
	Stop(ctx context.Context, id domain.InstanceID, grace Grace) (killed bool, err error)
	// Freeze has all of a server's processes stand still, until Thaw. To thaw one that is not frozen, or absent, is no error.
	Freeze(context.Context, domain.InstanceID) error
	Thaw(context.Context, domain.InstanceID) error
	// Remove drops all that the runtime holds of a stopped or absent server.
	Remove(context.Context, domain.InstanceID) error
	// Occupied says whether any server runs, or is about to, in the directory of a
	// [Launch], even one that another agent launched and of which no record is left.
	Occupied(ctx context.Context, dir string) (bool, error)

	// Console types one line, or fails, as with [ErrNotRunning].
	Console(ctx context.Context, id domain.InstanceID, line string) error
	// Follow emits the lines after a cursor as they are written, and returns nil
	// after the last line of a server that has ended or is absent.
	Follow(ctx context.Context, id domain.InstanceID, after bus.Cursor, emit func(OutputLine) error) error
	// OutputEnd is the cursor after all that a running server has written so far.
	OutputEnd(context.Context, domain.InstanceID) (bus.Cursor, error)
	// LastOutput is [Status.Output] for a server that may still run. It returns what it can get.
	LastOutput(context.Context, domain.InstanceID) []byte
}

// Grace times a stop, from its beginning.
type Grace struct {
	// Line makes the server save and exit.
	Line string
	// Console is how long it may act on that before it is signalled. See also [UntilRelaunch].
	Console time.Duration
	// Total is how long it has before it is killed.
	Total time.Duration
}

// RuntimeKind names a [Runtime], as operators spell it.
type RuntimeKind string

// The runtimes.
const (
	Docker  RuntimeKind = "docker"
	Process RuntimeKind = "process"
)

var (
	// ErrUnreachable marks a call whose outcome is unknown. The agent concludes
	// nothing from it and tries again.
	ErrUnreachable = errors.New("the runtime is unreachable")
	// ErrNotRunning means that there is no server to type into.
	ErrNotRunning = errors.New("the server is not running on this host")
	// ErrHostFault marks a failed start that the variant is not to blame for.
	ErrHostFault = errors.New("this host cannot start the server")
)

// Site is an agent's directory, as its runtime sees it.
type Site struct {
	// ID is unique to the directory, so that several agents can share a machine.
	ID string
	// Dir is absolute. A runtime may keep files in it and in [Site.InstanceDir].
	Dir     string
	Network domain.NetworkID
	Host    domain.HostID
	// ControllerURLs is empty if the site is opened only to stop its servers.
	ControllerURLs []string
	// Ended hints that a server may have ended. It does not block.
	Ended  func(domain.InstanceID)
	Logger *slog.Logger
}

// InstanceDir holds all that the host keeps of an instance, until it is removed.
func (s Site) InstanceDir(id domain.InstanceID) string {
	return filepath.Join(s.Dir, instancesDir, string(id))
}

// DataDir holds the files of a server that is not persistent.
func (s Site) DataDir(id domain.InstanceID) string {
	return filepath.Join(s.InstanceDir(id), "data")
}

// HostAccess says how much of the host's own network a server needs.
type HostAccess int

// The kinds of access.
const (
	// Isolated servers need only be reached at their endpoint.
	Isolated HostAccess = iota
	// HostPort lets a proxy hand its port over, which it cannot do with one that a runtime holds for it. It can do without.
	HostPort
	// HostLoopback is what a proxy needs if that is where the host's game servers listen.
	HostLoopback
)

// LaunchEnv is what a server must be told that depends on its runtime.
type LaunchEnv struct {
	ControllerURLs []string
	// Bind is where the server must listen; zero means on its endpoint.
	Bind netip.AddrPort
	// Inherited names the agent's environment variables that make sense there.
	Inherited []string
	// Image identifies the content of the variant's image, if the server runs in that.
	Image string
	// ArchivePath is where the server finds [Launch.Archive], if not at that path.
	ArchivePath string
	// OtherUser says that the server cannot change a file of the agent's, even in its own directory.
	OtherUser bool
}

// OnHostNetwork reports whether the server itself listens on its endpoint.
func (e LaunchEnv) OnHostNetwork() bool { return !e.Bind.IsValid() }

// Launch describes a server whose files are already in its directory.
type Launch struct {
	Instance domain.InstanceID
	Group    domain.GroupID
	Variant  domain.Variant
	// Dir is its [Site.DataDir], or its world if it is Persistent.
	Dir        string
	Persistent bool
	// Environment is complete, as NAME=value, and holds secrets.
	Environment []string
	Endpoint    netip.AddrPort
	// OnHostNetwork is that of its [LaunchEnv].
	OnHostNetwork bool
	Grace         time.Duration
	// Archive is a file that the server must be able to read, or empty.
	Archive string
}

// Tool is a program that prepares a variant's starts; see [prepared.Tool].
type Tool struct {
	// Variant has the tool's command in place of its own.
	Variant            domain.Variant
	Dir                string
	Environment        []string
	Online, Background bool
}

// Phase is how far a server has come in its runtime.
type Phase int

// The phases.
const (
	Absent    Phase = iota // the runtime has no trace of it
	Unstarted              // a launch got only halfway
	Running
	Exited
)

// OutputLimit is how many of a server's last bytes [Status.Output] holds.
const OutputLimit = 2 * domain.FailureDetailLimit

// Status is what a runtime knows of a server. All but the phase is for exited ones.
type Status struct {
	Phase Phase
	// Ending completes "the server ...", as in "exited with status 1".
	Ending      string
	OutOfMemory bool
	// Clean says that its status was 0, or could not be collected.
	Clean bool
	// Code is its exit code, or [UnknownCode].
	Code int
	// Output is raw: it may hold anything, secrets included.
	Output []byte
}

// OutputLine is a line that a server wrote, as raw as [Status.Output].
type OutputLine struct {
	Cursor bus.Cursor
	Text   string
}

// rawLineLimit leaves room for the colour codes that are dropped from a line.
const rawLineLimit = 4 * bus.LineLimit

// LineBuffer gathers one line from its pieces, and keeps only the beginning of a long one.
type LineBuffer struct{ head []byte }

// Add takes a piece that has no line feed, or one at its end, which completes the line.
func (b *LineBuffer) Add(piece []byte) (complete bool) {
	piece, complete = bytes.CutSuffix(piece, []byte("\n"))
	b.head = append(b.head, piece[:min(len(piece), rawLineLimit-len(b.head))]...)
	return complete
}

// Empty says whether no line is under way.
func (b *LineBuffer) Empty() bool { return len(b.head) == 0 }

// Take returns the line and begins the next.
func (b *LineBuffer) Take() string {
	line := string(b.head)
	b.head = b.head[:0]
	return line
}
