package templates

import (
	"cmp"
	"fmt"
	"maps"
	"math"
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
	fields := section.Fields("name", "minecraft", "version", "build", "url", "sha256", "java", "options", "arguments")
	software := domain.Software{
		Name:        fields["name"].Text(),
		GameVersion: fields["minecraft"].Text(),
		Version:     fields["version"].Text(),
		Build:       fields["build"].Int(0, 1, math.MaxInt32),
		JarURL:      readLocation(fields["url"], domain.SiteURL),
		JarSHA256:   readSHA256(fields["sha256"]),
		Options:     readWords(fields["options"]),
		Arguments:   readWords(fields["arguments"]),
	}
	if java := fields["java"].Int(0, 8, 99); java != 0 {
		software.JavaVersion = strconv.Itoa(java)
	}
	if fields["sha256"].Given() && !fields["url"].Given() && !fields["build"].Given() {
		fields["sha256"].Fail("needs the url or the build beside it")
	}
	if fields["build"].Given() && fields["url"].Given() {
		fields["build"].Fail("cannot go with a url, which names the file itself")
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
			Site: site, Location: readLocation(fields[string(site)], site),
			Version: fields["version"].Text(), SHA256: readSHA256(fields["sha256"]),
		}
		if optional := fields["optional"].Bool(false); source.Location != "" && !entry.Failed() {
			plugins[name] = plugin{located[domain.Source]{entry, source}, optional}
		}
	}
	return plugins
}

// addSoftware gives a merged variant the software and the plugins of its stack, and returns the software.
func addSoftware(final *layer, variant *domain.Variant) domain.Software {
	software, given := mergeSoftware(final.stack)
	if given {
		software = applySoftware(final, variant, software)
	} else {
		software = softwareOfImage(*variant)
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
	return software
}

func mergeSoftware(stack []*layer) (merged domain.Software, given bool) {
	for _, layer := range stack {
		own := layer.software.value
		given = given || layer.software.Given()
		before := merged.String()
		merged.Name = cmp.Or(own.Name, merged.Name)
		merged.GameVersion = cmp.Or(own.GameVersion, merged.GameVersion)
		merged.Version = cmp.Or(own.Version, merged.Version)
		if merged.Build != 0 && merged.String() != before { // a build belongs to its version
			merged.Build, merged.JarSHA256 = 0, ""
		}
		merged.JavaVersion = cmp.Or(own.JavaVersion, merged.JavaVersion)
		if own.JarURL != "" || own.Build != 0 {
			merged.JarURL, merged.Build, merged.JarSHA256 = own.JarURL, own.Build, own.JarSHA256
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

func applySoftware(final *layer, variant *domain.Variant, software domain.Software) domain.Software {
	hasJar := false
	for _, layer := range final.stack {
		holdsJar := layer.holds(func(path string) bool { return path == domain.ServerJar })
		hasJar = hasJar || holdsJar || layer.software.namesJar && software.Build == 0
		if layer.command.value != nil {
			layer.command.Report("cannot go with the software of variant %q; use software.options and software.arguments", variant.ID)
		}
	}
	switch software.FromMaker = !hasJar && software.HasMaker(); {
	case software.FromMaker:
		err := software.CheckMaker()
		refuseToWork(final, err, "")
		software.FromMaker = err == nil // so that one mistake is one problem
	case !hasJar && software.Name != "":
		final.id.Report("%q has no server to run, since software.name is %.80q, and only %s are downloaded by name: "+
			"mend that, or set software.url, or put %s into one of its layers",
			variant.ID, software.Name, strings.Join(domain.Makers(), ", "), domain.ServerJar)
	case !hasJar:
		final.id.Report("%q has no server to run: set software.name to one of %s, or set software.url, or put %s into one of its layers",
			variant.ID, strings.Join(domain.Makers(), ", "), domain.ServerJar)
	}
	refuseToWork(final, software.CheckJava(software.JavaVersion), ": leave out software.java, and it follows the version")
	refuseToWork(final, software.CheckJava(domain.JavaOfImage(variant.Image)), ": leave out docker.image, and it follows the version")

	variant.Configurator = cmp.Or(variant.Configurator, software.UsualConfigurator())
	if err := software.CheckForwarding(variant.Configurator); err != nil {
		final.id.Report("%q is unsafe, since %v", variant.ID, err)
	}
	software.JavaVersion = cmp.Or(software.JavaVersion, domain.JavaOfImage(variant.Image))
	software.WithJava().ApplyTo(variant, 0)
	return software
}

// softwareOfImage reads the variables that tell an itzg image what to run.
func softwareOfImage(variant domain.Variant) domain.Software {
	environment := variant.Environment
	software := domain.Software{Name: environment["TYPE"], Version: environment["VELOCITY_VERSION"]}
	if !strings.EqualFold(environment["VERSION"], "latest") {
		software.GameVersion = environment["VERSION"]
	}
	return software
}

// checkVersions goes only by what is sure to choose the jar, which an itzg image's variables do not for a command.
func checkVersions(final *layer, variant domain.Variant, software domain.Software) {
	if variant.Command == nil && strings.Contains(variant.Image, "itzg/") {
		refuseToWork(final, software.CheckJava(domain.JavaOfImage(variant.Image)), ": take a tag of docker.image that has it")
	} else if _, given := mergeSoftware(final.stack); !given {
		return
	}
	if variant.Ready == domain.ReadyByBridge {
		refuseToWork(final, software.CheckBridge(), "")
	}
}

func refuseToWork(final *layer, err error, remedy string) {
	if err != nil {
		final.id.Report("%q cannot work, since %v%s", final.id.value, err, remedy)
	}
}
