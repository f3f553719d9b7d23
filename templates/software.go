package templates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

// softwareSection is one layer's part of the software.
type softwareSection struct {
	located[domain.Software]
	// namesJar is true even if the URL is invalid, so that a bad URL is not also reported as a missing jar.
	namesJar bool
}

// plugin is one entry of a layer's plugins.
type plugin struct {
	located[domain.Source]
	optional bool
}

func readSoftware(section *yamlfile.Value) softwareSection {
	fields := section.Fields("name", "minecraft", "url", "sha256", "java", "options", "arguments")
	software := domain.Software{
		Name:        fields["name"].Text(),
		GameVersion: fields["minecraft"].Text(),
		JarURL:      readLocation(fields["url"], domain.SiteURL),
		JarSHA256:   readSHA256(fields["sha256"]),
		Options:     readWords(fields["options"]),
		Arguments:   readWords(fields["arguments"]),
	}
	if java := fields["java"].Int(0, 8, 99); java != 0 {
		software.JavaVersion = strconv.Itoa(java)
	}
	if fields["sha256"].Given() && !fields["url"].Given() {
		fields["sha256"].Fail("needs the url beside it")
	}
	if err := software.Check(); err != nil {
		section.Report("is wrong: %v", err)
	}
	return softwareSection{located[domain.Software]{section, software}, fields["url"].Given()}
}

// readWords returns nil only if the list is absent.
func readWords(list *yamlfile.Value) (words []string) {
	if list.Given() {
		words = []string{}
	}
	for _, item := range list.List() {
		if word := item.Text(); word != "" {
			words = append(words, word)
		} else {
			item.Fail("cannot be empty")
		}
	}
	return words
}

func readLocation(place *yamlfile.Value, site domain.Site) string {
	return yamlfile.Parse(place, "", func(text string) (string, error) { return text, asSettingError(domain.CheckLocation(site, text)) })
}

func readSHA256(place *yamlfile.Value) domain.Checksum {
	return yamlfile.Parse(place, "", func(text string) (domain.Checksum, error) {
		hash := domain.Checksum(strings.ToLower(text))
		return hash, asSettingError(domain.CheckSHA256(hash))
	})
}

// asSettingError rewords an error of the domain, so that it reads well after a setting's name.
func asSettingError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("is wrong: %w", err)
}

func readPlugins(section *yamlfile.Value) map[string]plugin {
	plugins := map[string]plugin{}
	for name, entry := range section.Map() {
		if err := asSettingError(domain.CheckPluginName(name)); err != nil {
			entry.Fail("%v", err)
		}
		fields := entry.Fields("modrinth", "url", "version", "sha256", "optional")
		site := domain.SiteModrinth
		switch fromURL := fields["url"].Given(); {
		case fromURL == fields["modrinth"].Given():
			entry.Fail("needs either modrinth or url")
		case fromURL:
			if site = domain.SiteURL; fields["version"].Given() {
				fields["version"].Fail("goes with modrinth; a url is held to one file by sha256")
			}
		}
		source := domain.Source{
			Site: site, Location: readLocation(fields[string(site)], site), Version: fields["version"].Text(), SHA256: readSHA256(fields["sha256"]),
		}
		if optional := fields["optional"].Bool(false); source.Location != "" && !entry.Failed() {
			plugins[name] = plugin{located[domain.Source]{entry, source}, optional}
		}
	}
	return plugins
}

// addSoftware gives a merged variant the software and the plugins of its stack.
func addSoftware(final *layer, variant *domain.Variant) {
	software, given := mergeSoftware(final.stack)
	if given {
		variant.Configurator = cmp.Or(variant.Configurator, software.UsualConfigurator())
		software.ApplyTo(variant, 0)
		checkSoftware(final, software, variant.Configurator)
	} else if software.Name = variant.Environment["TYPE"]; !strings.EqualFold(variant.Environment["VERSION"], "latest") {
		software.GameVersion = variant.Environment["VERSION"] // these two tell an itzg image what to run
	}

	plugins := map[string]plugin{}
	for _, layer := range final.stack {
		maps.Copy(plugins, layer.plugins)
	}
	for _, name := range slices.Sorted(maps.Keys(plugins)) {
		p := plugins[name]
		if p.value.Site == domain.SiteModrinth && software.Name == "" {
			p.Report("needs software.name in variant %q, to choose among Modrinth's builds", variant.ID)
		}
		variant.Downloads = append(variant.Downloads, software.Plugin(name, p.value, p.optional))
	}
}

func mergeSoftware(stack []*layer) (merged domain.Software, given bool) {
	for _, layer := range stack {
		own := layer.software.value
		given = given || layer.software.Given()
		merged.Name = cmp.Or(own.Name, merged.Name)
		merged.GameVersion = cmp.Or(own.GameVersion, merged.GameVersion)
		merged.JavaVersion = cmp.Or(own.JavaVersion, merged.JavaVersion)
		if own.JarURL != "" {
			merged.JarURL, merged.JarSHA256 = own.JarURL, own.JarSHA256
		}
		if own.Options != nil {
			merged.Options = own.Options
		}
		if own.Arguments != nil {
			merged.Arguments = own.Arguments
		}
	}
	return merged, given
}

func checkSoftware(final *layer, software domain.Software, configurator domain.Configurator) {
	hasJar := false
	for _, layer := range final.stack {
		hasJar = hasJar || layer.software.namesJar || layer.holds(func(path string) bool { return path == domain.ServerJar })
		if layer.command.value != nil {
			layer.command.Report("cannot go with the software of variant %q; use software.options and software.arguments", final.id.value)
		}
	}
	if !hasJar {
		final.id.Report("%q has no server to run: set software.url, or put %s into one of its layers", final.id.value, domain.ServerJar)
	}
	if err := software.CheckForwarding(configurator); err != nil {
		final.id.Report("%q is unsafe, since %v", final.id.value, err)
	}
}
