package netdir

import (
	"spawner/groups"
	"spawner/templates"
)

// Schemas gives the JSON Schema of each kind of file.
var Schemas = map[string]func() []byte{"group": groups.Schema, "variant": templates.Schema}

// SchemaFile is where the example network, and so this repository, keeps a kind's schema.
func SchemaFile(kind string) string { return "schemas/" + kind + ".schema.json" }
