package domain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Software says which server to run with Java, and how.
type Software struct {
	// Name is such as "paper" or "velocity". With GameVersion it decides which builds of a plugin suit.
	Name        string `json:"name,omitempty"`
	GameVersion string `json:"gameVersion,omitempty"`
	// Version is a proxy's own.
	Version string `json:"version,omitzero"`
	// FromMaker has the jar downloaded by the software's name. Build is zero for the newest.
	FromMaker bool `json:"fromMaker,omitzero"`
	Build     int  `json:"build,omitzero"`
	// JarURL is empty if the jar comes from its maker, or a template holds it.
	JarURL      string   `json:"jarUrl,omitempty"`
	JarSHA256   Checksum `json:"jarSha256,omitempty"`
	JavaVersion string   `json:"javaVersion,omitempty"`
	Options     []string `json:"options,omitempty"`
	// Arguments is nil for the usual ones.
	Arguments []string `json:"arguments,omitzero"`
}

// ServerJar is the file that a [Software] runs.
const ServerJar = "server.jar"

const (
	pluginsDirectory = "plugins/"
	urlLimit         = 2048
)

// makers has the site of each software that can be downloaded by its name.
var makers = map[string]Site{"paper": SitePaperMC, "folia": SitePaperMC, "velocity": SitePaperMC, "purpur": SitePurpur}

var (
	versionPattern     = regexp.MustCompile(`^\d[\w.-]{0,63}$`)
	javaVersionPattern = regexp.MustCompile(`^[1-9][0-9]?$`)
	projectPattern     = regexp.MustCompile(`^[\w!@$()+,.'-]{2,64}$`)
	pluginNamePattern  = regexp.MustCompile(`^\w[\w .+-]{0,99}$`)
)

// Check refuses what could not be downloaded or launched.
func (w Software) Check() error {
	if w.JavaVersion != "" && !javaVersionPattern.MatchString(w.JavaVersion) {
		return fmt.Errorf("the Java version must be a number such as %s, not %.80q", DefaultJavaVersion, w.JavaVersion)
	}
	for _, word := range slices.Concat(w.Options, w.Arguments) {
		if err := checkText("a Java option or argument", word, 1, 4096); err != nil {
			return err
		}
	}
	if w.JarURL != "" {
		if err := CheckLocation(SiteURL, w.JarURL); err != nil {
			return err
		}
	}
	return cmp.Or(
		CheckSHA256(w.JarSHA256),
		checkText("the software's name", w.Name, 0, 64),
		checkText("the game's version", w.GameVersion, 0, 64),
	)
}

// ApplyTo sets a variant's command, jar and image to run the software. If the variant names an image, that is kept,
// and must hold Java.
func (w Software) ApplyTo(v *Variant, initialHeap Bytes) {
	v.Image = cmp.Or(v.Image, "eclipse-temurin:"+cmp.Or(w.JavaVersion, DefaultJavaVersion)+"-jre")
	v.Command = []string{"java"}
	if initialHeap > 0 {
		v.Command = append(v.Command, "-Xms"+initialHeap.String())
	}
	arguments := w.Arguments
	if arguments == nil && !w.isProxy() {
		arguments = []string{"nogui"}
	}
	v.Command = slices.Concat(v.Command, w.Options, []string{"-jar", ServerJar}, arguments)
	source := Source{Site: SiteURL, Location: w.JarURL, SHA256: w.JarSHA256}
	if w.FromMaker {
		v.Java, _ = strconv.Atoi(w.JavaVersion) // it has been checked
		source.Location = strings.ToLower(w.Name)
		source.Site, source.Version, source.Build, source.Java = makers[source.Location], w.ownVersion(), w.Build, v.Java
	} else if !w.isProxy() {
		v.Minecraft = w.GameVersion
	}
	if source.Location != "" {
		v.Downloads = append(v.Downloads, Download{Path: ServerJar, Source: source})
	}
}

// Makers lists the names by which software can be downloaded.
func Makers() []string { return slices.Sorted(maps.Keys(makers)) }

// HasMaker says whether the software can be downloaded by its name.
func (w Software) HasMaker() bool { return makers[strings.ToLower(w.Name)] != "" }

// CheckMaker refuses software whose maker could not be asked for one jar. It words its error for a variant's file.
func (w Software) CheckMaker() error {
	switch version := w.ownVersion(); {
	case version == "" && !w.isProxy():
		return errors.New("it needs software.minecraft, such as 26.3, since a world cannot go back from a version that it did not ask for")
	case version == "" && w.Build != 0:
		return errors.New("its software.build needs software.version")
	case version != "" && !versionPattern.MatchString(version):
		return fmt.Errorf("%.80q is not a version: write its number", version)
	case w.Version != "" && !w.isProxy():
		return errors.New("software.version is for a proxy: a server has software.minecraft and software.build")
	}
	return nil
}

// Plugin returns the download of a plugin's build that suits the software.
func (w Software) Plugin(name string, source Source, optional bool) Download {
	if source.Site == SiteModrinth {
		source.Software = strings.ToLower(w.Name)
		if !w.isProxy() { // a proxy speaks every version
			source.GameVersion = w.GameVersion
		}
	} else {
		source.Version = ""
	}
	return Download{Path: pluginPath(name), Source: source, Optional: optional}
}

func pluginPath(name string) string { return pluginsDirectory + name + ".jar" }

func (w Software) is(names ...string) bool { return slices.Contains(names, strings.ToLower(w.Name)) }

func (w Software) isProxy() bool { return w.is("velocity", "bungeecord", "waterfall") }

// CheckLocation refuses what a site could not be asked for.
func CheckLocation(site Site, location string) error {
	switch site {
	case SiteModrinth:
		if !projectPattern.MatchString(location) || strings.Trim(location, ".") == "" {
			return fmt.Errorf("%.80q is not the slug or ID of a Modrinth project", location)
		}
	case SiteURL:
		address, err := url.Parse(location)
		if err == nil && address.User != nil {
			return errors.New("a download's URL is recorded in the log, so it cannot hold a user or password")
		}
		if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Hostname() == "" || len(location) > urlLimit {
			return fmt.Errorf("%.80q is not an http or https URL of at most %d bytes", location, urlLimit)
		}
	default:
		return fmt.Errorf("downloads come from %s or %s, not %.80q", SiteURL, SiteModrinth, site)
	}
	return nil
}

// CheckPluginName accepts only what is safe as the name of a file.
func CheckPluginName(name string) error {
	if !pluginNamePattern.MatchString(name) {
		return fmt.Errorf("%.80q is not a plugin's name: use up to 100 letters, digits, spaces and _ . + -, with a letter or digit first", name)
	}
	return nil
}
