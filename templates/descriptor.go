package templates

import (
	"math"

	"spawner/domain"
	"spawner/domain/signs"
	"spawner/internal/yamlfile"
)

// noConfigurator lets a layer undo a parent's choice.
const noConfigurator domain.Configurator = "none"

// descriptor is one variant.yml. What it leaves to other layers is zero.
type descriptor struct {
	id            located[domain.LayerID]
	revision      located[int]
	parents       located[[]located[domain.LayerID]]
	image         located[string]
	memory        located[domain.Bytes]
	cpu           located[domain.Millicores]
	dataDirectory string
	command       located[[]string]
	fillIn        []located[string]
	environment   map[string]string
	ready         domain.Readiness
	game          located[signs.Game]
	configurator  domain.Configurator
	software      softwareSection
	plugins       map[string]plugin
}

// located is a setting with its location in the file, so that a rule that spans layers can point at it.
type located[T any] struct {
	*yamlfile.Value
	value T
}

func parse[T any](place *yamlfile.Value, convert func(string) (T, error)) located[T] {
	var unset T
	return located[T]{place, yamlfile.Parse(place, unset, convert)}
}

var groupKeys = map[string]string{
	"group":   "does not belong here; list this layer under variants in the group's file",
	"enabled": "does not belong here; set it under variants in the group's file",
	"weight":  "does not belong here; set it under variants in the group's file",
}

func readDescriptor(file *yamlfile.Value) descriptor {
	fields := file.FieldsExcept(groupKeys, "id", "revision", "parents", "docker", "command", "environment", "ready", "configurator",
		"fill_in", "software", "plugins", "game")
	docker := fields["docker"].Fields("image", "memory", "cpu", "data_directory")
	read := descriptor{
		id:            readID(fields["id"].Required()),
		revision:      located[int]{fields["revision"], fields["revision"].Int(0, 1, math.MaxInt32)},
		image:         parse(docker["image"], parseImage),
		memory:        parse(docker["memory"], ParseMemory),
		cpu:           parse(docker["cpu"], ParseCPU),
		dataDirectory: yamlfile.Parse(docker["data_directory"], "", parseDataDirectory),
		command:       located[[]string]{fields["command"], readCommand(fields["command"])},
		environment:   readEnvironment(fields["environment"]),
		fillIn:        readFillIn(fields["fill_in"]),
		ready:         yamlfile.OneOf(fields["ready"], domain.ReadyByBridge, domain.ReadyByPing),
		configurator:  yamlfile.OneOf(fields["configurator"], append(domain.Configurators(), noConfigurator)...),
		game:          readGame(fields["game"]),
		software:      readSoftware(fields["software"]),
		plugins:       readPlugins(fields["plugins"]),
	}
	read.parents.Value = fields["parents"]
	for _, parent := range read.parents.List() {
		read.parents.value = append(read.parents.value, readID(parent))
	}
	return read
}

func readID(place *yamlfile.Value) located[domain.LayerID] {
	return located[domain.LayerID]{place, yamlfile.ID[domain.LayerID](place)}
}

func readCommand(list *yamlfile.Value) []string {
	var command []string
	items := list.List()
	for _, item := range items {
		command = append(command, item.Text())
		if domain.SecretsIn(command[len(command)-1]) != nil {
			item.Fail("refers to a secret, which every user of the host could read in a command; pass it in environment")
		}
	}
	if list.Given() && (len(items) == 0 || command[0] == "" && !items[0].Failed()) {
		list.Fail("must start with the program to run, as in [java, -jar, server.jar]")
	}
	return command
}
