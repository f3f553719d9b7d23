package demo

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"spawner/cmd/spawner/standin"
	"spawner/templates"
)

//go:embed network
var network embed.FS

// serverProgram is how this machine runs a stand-in server.
type serverProgram struct {
	image   string
	command []string
}

// writeNetwork adds the one layer that depends on the machine, which every variant inherits.
func writeNetwork(dir string, program serverProgram) error {
	files, err := fs.Sub(network, "network")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	command, err := json.Marshal(program.command) // JSON is YAML
	if err != nil {
		return err
	}
	layer := filepath.Join(dir, templates.Directory, "stand-in")
	if err := os.Mkdir(layer, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(layer, "variant.yml"),
		fmt.Appendf(nil, "id: stand-in\ndocker: {image: %q, memory: 96M, cpu: 0.1}\ncommand: %s\n", program.image, command), 0o644)
}

// splitIntoParties sends a few of the players to duels, and the rest to bedwars in parties.
func splitIntoParties(players int) []standin.Party {
	duellists := max(2, players/10*2)
	return append(standin.Parties("duel", duellists, 1), standin.Parties("bedwars", players-duellists, 2, 1, 3, 1, 1)...)
}
