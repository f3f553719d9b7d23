package templates

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/layers"
	"spawner/internal/yamlfile"
)

// fillInLimit bounds a file that an agent fills in, which it does in memory.
const fillInLimit = domain.MiB

var settingsFile = regexp.MustCompile(`(?i)\.(ya?ml|toml|conf|properties|json)$`)

func readFillIn(list *yamlfile.Value) (files []located[string]) {
	for _, item := range list.List() {
		files = append(files, located[string]{item, path.Clean(strings.ReplaceAll(item.Text(), `\`, "/"))})
	}
	return files
}

// addFillIn gathers the files that any of a variant's layers lists, and the secrets in them.
func (c *Catalog) addFillIn(final *layer, variant *domain.Variant) {
	for _, layer := range final.stack {
		for _, listed := range layer.fillIn {
			text, err := c.readMerged(final, listed.value)
			if err == nil {
				err = checkReferences(text)
			}
			if err != nil {
				listed.Fail("%q %v", listed.value, err)
			}
			variant.FillIn = append(variant.FillIn, listed.value)
			variant.FileSecrets = append(variant.FileSecrets, domain.SecretsIn(text)...)
		}
	}
	slices.Sort(variant.FillIn)
	slices.Sort(variant.FileSecrets)
	variant.FillIn, variant.FileSecrets = slices.Compact(variant.FillIn), slices.Compact(variant.FileSecrets)
}

// readMerged returns the text that a variant's servers get at a path.
func (c *Catalog) readMerged(final *layer, name string) (string, error) {
	for _, layer := range slices.Backward(final.stack) {
		entry, found := layer.manifest.Find(name)
		switch {
		case !found || entry.Directory || layers.IsDescriptor(name):
			continue
		case domain.Bytes(entry.Size) > fillInLimit:
			return "", fmt.Errorf("is larger than %s", fillInLimit)
		}
		text, err := fs.ReadFile(c.files, path.Join(layer.directory, name))
		if err == nil && slices.Contains(text, 0) {
			return "", fmt.Errorf("is not text in UTF-8, in %s; save it again with that encoding", layer.directory)
		}
		return string(text), err
	}
	return "", fmt.Errorf("is no file of variant %s or its parents", final.id.value)
}

// unfilledFiles warns of settings that would reach a server with a reference where its password belongs.
func (c *Catalog) unfilledFiles(variant domain.Variant) (warnings []string) {
	final := c.layers[variant.ID]
	for _, layer := range final.stack {
		for _, file := range layer.withSecrets() {
			if text, _ := c.readMerged(final, file); domain.SecretsIn(text) != nil && !slices.Contains(variant.FillIn, file) {
				warnings = append(warnings, fmt.Sprintf("%s of variant %s refers to a secret, and stays as it is: list it under fill_in",
					file, variant.ID))
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// findSecrets lists the layer's settings that refer to a secret.
func (c *Catalog) findSecrets(l *layer) (files []string) {
	for _, entry := range l.manifest {
		if domain.Bytes(entry.Size) <= fillInLimit && settingsFile.MatchString(entry.Path) {
			if text, _ := fs.ReadFile(c.files, path.Join(l.directory, entry.Path)); domain.SecretsIn(string(text)) != nil { // the scan has read it
				files = append(files, entry.Path)
			}
		}
	}
	return files
}
