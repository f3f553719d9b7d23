package domain

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"spawner/domain/signs"
)

// DefaultDataDirectory is where a container finds its files, unless its variant says otherwise.
const DefaultDataDirectory = "/data"

// Checksum is a SHA-256 in lowercase hex that identifies exact content.
type Checksum string

// Variant is a final variant with its layers merged: all that a host needs to
// run one. Its checksum covers every layer, descriptors included.
type Variant struct {
	ID VariantID `json:"id"`
	// Revision rises with each new content. In a [Configuration] it is the file's, or zero if that has none.
	Revision int      `json:"revision"`
	Checksum Checksum `json:"checksum"`
	// Layers are in the order in which they are laid down, the variant's own last.
	Layers        []Layer           `json:"layers"`
	Image         string            `json:"image"`
	Resources     Resources         `json:"resources"`
	DataDirectory string            `json:"dataDirectory"`
	Command       []string          `json:"command,omitempty"`
	Environment   map[string]string `json:"environment,omitempty"`
	Ready         Readiness         `json:"ready"`
	Configurator  Configurator      `json:"configurator,omitempty"`
	Downloads     []Download        `json:"downloads,omitempty"`
	// Java is the oldest that a host may run a maker's jar with, and zero for any other.
	Java int `json:"java,omitzero"`
	// FillIn lists the files whose references are filled in at each start, and FileSecrets the secrets among those.
	FillIn      []string     `json:"fillIn,omitzero"`
	FileSecrets []SecretName `json:"fileSecrets,omitzero"`
	Origin      Provenance   `json:"origin,omitzero"`
	// Game says how a minigame without a bridge shows its start and its end.
	Game signs.Game `json:"game,omitzero"`
	Findings
}

// Findings are what was read from the files of a variant's network. They are no part of its content.
type Findings struct {
	Bridge Bridge `json:"bridge,omitzero"`
	// ProxyMode is for a server behind Velocity, and empty if the network's files do not tell.
	ProxyMode ProxyMode `json:"proxyMode,omitzero"`
	// Minecraft is the version of a jar that comes from no maker, as the jar or else its software says.
	Minecraft string `json:"minecraft,omitzero"`
}

func (v Variant) check() error {
	if v.Checksum == "" || v.Resources.CPU <= 0 || v.Resources.Memory <= 0 {
		return errors.New("it needs a checksum, and some CPU and memory")
	}
	if n := slices.IndexFunc(v.FillIn, func(file string) bool { return !fs.ValidPath(file) }); n >= 0 {
		return fmt.Errorf("%.80q, which it fills in, is no path inside it", v.FillIn[n])
	}
	if count := len(v.Secrets()); count > VariantSecretsLimit {
		return fmt.Errorf("it uses %d secrets, and the limit is %d", count, VariantSecretsLimit)
	}
	return cmp.Or(v.Configurator.check(), v.CheckForwarding(), v.CheckDownloads(), CheckConfigID(v.ID))
}

// Layer refers to one exact version of a template layer's files.
type Layer struct {
	ID       LayerID  `json:"id"`
	Checksum Checksum `json:"checksum"`
	// Downloaded marks a layer that holds one pinned server jar or plugin. In a
	// persistent world its files follow the configuration, as a template's do not.
	Downloaded bool `json:"downloaded,omitempty"`
}

// Readiness says how a server shows that it is ready and alive.
type Readiness string

// The ways to show readiness.
const (
	ReadyByBridge Readiness = "bridge" // the plugin reports events
	ReadyByPing   Readiness = "ping"   // the agent sends status pings
)

// The variables that every server gets. A variant's environment, command and
// filled-in files may refer to them as ${NAME}.
const (
	EnvInstanceID = "SPAWNER_INSTANCE_ID"
	EnvURL        = "SPAWNER_URL" // one controller's URL, or several with commas between them
	EnvPin        = "SPAWNER_PIN" // left out if the controllers have no pin
	EnvToken      = "SPAWNER_TOKEN"
	EnvPort       = "SPAWNER_PORT"
	EnvGroup      = "SPAWNER_GROUP"
	EnvName       = "SPAWNER_NAME"
)

// EnvHandover tells a proxy the address and port that it holds in turn with others. One that cannot do so lacks it.
const EnvHandover = "SPAWNER_HANDOVER"
