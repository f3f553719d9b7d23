package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/layers"
)

// references holds what a variant may refer to. Any other dollar sign is the operator's text, or meant for the server.
type references struct {
	own     map[string]string
	secrets map[domain.SecretName]string
}

// replacer puts a value in place of a reference that has one of the quotes around it as a JSON string, and of any other as it is.
func (r references) replacer(quotes ...string) *strings.Replacer {
	var pairs []string
	add := func(reference, value string) {
		quoted, _ := json.Marshal(value) // a string cannot fail
		for _, quote := range quotes {
			pairs = append(pairs, quote+reference+quote, string(quoted))
		}
		pairs = append(pairs, reference, value)
	}
	for name, value := range r.own {
		add("${"+name+"}", value)
	}
	for name, value := range r.secrets {
		add(name.Reference(), value)
	}
	return strings.NewReplacer(pairs...)
}

// inCommand leaves out secrets, since other users of the machine can read a command.
func (r references) inCommand(command []string) []string {
	replacer, filled := references{own: r.own}.replacer(), slices.Clone(command)
	for n, argument := range filled {
		filled[n] = replacer.Replace(argument)
	}
	return filled
}

// quotesOf lists the quotes in whose place each format reads a JSON string.
var quotesOf = map[string][]string{".yml": {`"`, `'`}, ".yaml": {`"`, `'`}, ".toml": {`"`, `'`}, ".json": {`"`}, ".conf": {`"`}}

// fillIn writes the files that the variant lists. It starts from the template, since a world's own copy has been filled in before.
func (in *instance) fillIn(variant domain.Variant, dir string, filled references) error {
	if len(variant.FillIn) == 0 {
		return nil
	}
	blanks, err := os.MkdirTemp("", "spawner-fill-in-")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrHostFault, err)
	}
	defer os.RemoveAll(blanks)
	err = in.agent.layers.LayOutSome(in.wanted, variant.Layers, func(stack []layers.Content) (layers.Manifest, error) {
		merged, err := layers.Everything(stack)
		return slices.DeleteFunc(merged, func(entry layers.Entry) bool {
			return !slices.ContainsFunc(variant.FillIn, func(file string) bool { return strings.HasPrefix(file+"/", entry.Path+"/") })
		}), err
	}, blanks)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range variant.FillIn {
		blank, err := os.ReadFile(filepath.Join(blanks, file))
		if err == nil {
			err = root.WriteFile(file, []byte(filled.replacer(quotesOf[strings.ToLower(path.Ext(file))]...).Replace(string(blank))), 0o644)
		}
		if err != nil {
			return fmt.Errorf("fill in %s: %w", file, err)
		}
	}
	return nil
}
