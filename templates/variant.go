package templates

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/layers"
	"spawner/internal/yamlfile"
)

const (
	stackLimit           = 128
	defaultDataDirectory = "/data"
	// commandSizeLimit keeps a command and its environment within what a kernel and one event accept.
	commandSizeLimit = 64 << 10
)

// Resolve merges the variant that a group refers to, and returns its checksum.
func (c *Catalog) Resolve(id domain.VariantID, reference *yamlfile.Value) domain.Checksum {
	final := c.find(id, reference)
	if final == nil {
		return ""
	}
	if _, resolved := c.variants[id]; !resolved && final.stack != nil {
		c.variants[id] = c.merge(final)
		checkRunnable(final, c.variants[id])
	}
	return c.variants[id].Checksum
}

func (c *Catalog) stackOf(final *layer) []*layer {
	if len(final.parents.value) >= stackLimit {
		final.parents.Fail("lists %d layers, and the limit is %d", len(final.parents.value), stackLimit-1)
	}
	if final.parents.Failed() {
		return nil
	}
	var stack []*layer
	for _, reference := range final.parents.value {
		switch parent := c.find(reference.value, reference.Value); {
		case parent == nil:
		case parent == final:
			reference.Fail("%q is this layer itself", reference.value)
		case slices.Contains(stack, parent):
			reference.Fail("%q is listed twice", reference.value)
		case len(parent.parents.value) > 0:
			reference.Fail("%q has parents of its own; inheritance is flat, so remove them there and list them here", reference.value)
		default:
			stack = append(stack, parent)
		}
	}
	if len(stack) < len(final.parents.value) {
		return nil
	}
	stack = append(stack, final)

	contents := make([]layers.Content, len(stack))
	for i, layer := range stack {
		contents[i] = layers.Content{ID: layer.id.value, Manifest: layer.manifest}
	}
	_, conflicts := layers.Merge(contents)
	for _, conflict := range conflicts {
		final.parents.Report("cannot be merged: %v", conflict)
	}
	return stack
}

func (c *Catalog) merge(final *layer) domain.Variant {
	variant := domain.Variant{
		ID:            final.id.value,
		Revision:      final.revision.value,
		DataDirectory: defaultDataDirectory,
		Ready:         domain.ReadyByBridge,
	}
	environment := make(map[string]string)
	hash := sha256.New()
	for _, layer := range final.stack {
		variant.Layers = append(variant.Layers, domain.Layer{ID: layer.id.value, Checksum: layer.checksum})
		_, _ = fmt.Fprintf(hash, "%s\x00%s\x00", layer.id.value, layer.checksum)

		variant.Image = cmp.Or(layer.image.value, variant.Image)
		variant.Resources.CPU = cmp.Or(layer.cpu.value, variant.Resources.CPU)
		variant.Resources.Memory = cmp.Or(layer.memory.value, variant.Resources.Memory)
		variant.DataDirectory = cmp.Or(layer.dataDirectory, variant.DataDirectory)
		variant.Ready = cmp.Or(layer.ready, variant.Ready)
		variant.Configurator = cmp.Or(layer.configurator, variant.Configurator)
		if layer.command.value != nil {
			variant.Command = layer.command.value
		}
		maps.Copy(environment, layer.environment)
	}
	variant.Checksum = domain.Checksum(hex.EncodeToString(hash.Sum(nil)))
	if len(environment) > 0 { // else nil, which is how it comes back from JSON
		variant.Environment = environment
	}
	c.addFillIn(final, &variant)
	addGame(final, &variant)
	software := addSoftware(final, &variant)
	checkVersions(final, variant, software)
	variant.Bridge = c.bridgeOf(final, variant, software)
	variant.Minecraft = cmp.Or(c.minecraftOf(final, variant), variant.Minecraft)
	if variant.Configurator == noConfigurator {
		variant.Configurator = ""
	}
	return variant
}

func checkRunnable(final *layer, variant domain.Variant) {
	if variant.Image == "" && !slices.ContainsFunc(final.stack, func(l *layer) bool { return l.image.Given() }) {
		final.image.Report("is required, here or in a parent")
	}
	for _, field := range []func(*layer) *yamlfile.Value{
		func(l *layer) *yamlfile.Value { return l.memory.Value },
		func(l *layer) *yamlfile.Value { return l.cpu.Value },
	} {
		if !slices.ContainsFunc(final.stack, func(l *layer) bool { return field(l).Given() }) {
			field(final).Report("is required, here or in a parent")
		}
	}

	if count := len(variant.Secrets()); count > domain.VariantSecretsLimit {
		final.id.Report("%q uses %d secrets, and the limit is %d", variant.ID, count, domain.VariantSecretsLimit)
	}

	if err := variant.CheckForwarding(); err != nil {
		final.id.Report("%q is unsafe, since %v", variant.ID, err)
	}

	if err := variant.CheckDownloads(); err != nil {
		final.id.Report("%q cannot be used, since %v", variant.ID, err)
	}

	size := len(strings.Join(variant.Command, " "))
	for name, value := range variant.Environment {
		size += len(name) + len(value)
	}
	if size > commandSizeLimit {
		final.id.Report("%q has %d bytes of command and environment, and the limit is %d; move long text into a file",
			variant.ID, size, commandSizeLimit)
	}
}
