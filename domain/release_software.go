package domain

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Software says which server to run with Java, and how.
type Software struct {
	// Name is such as "paper" or "velocity". With GameVersion it decides which builds of a plugin suit.
	Name        string `json:"name,omitempty"`
	GameVersion string `json:"gameVersion,omitempty"`
	// JarURL is empty if a template holds the jar.
	JarURL      string   `json:"jarUrl,omitempty"`
	JarSHA256   Checksum `json:"jarSha256,omitempty"`
	JavaVersion string   `json:"javaVersion,omitempty"`
	Options     []string `json:"options,omitempty"`
	// Arguments is nil for the usual ones.
	Arguments []string `json:"arguments,omitzero"`
}

// DefaultJavaVersion is the Java of a [Software] that names none.
const DefaultJavaVersion = "21"

// ServerJar is the file that a [Software] runs.
const ServerJar = "server.jar"

const (
	pluginsDirectory = "plugins/"
	urlLimit         = 2048
)

var (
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
	if w.JarURL != "" {
		v.Downloads = append(v.Downloads, Download{Path: ServerJar, Source: Source{Site: SiteURL, Location: w.JarURL, SHA256: w.JarSHA256}})
	}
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

func (w Software) isProxy() bool {
	return slices.Contains([]string{"velocity", "bungeecord", "waterfall"}, strings.ToLower(w.Name))
}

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
