package domain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Download is a file that a variant needs from elsewhere: its server's jar, or a plugin.
type Download struct {
	// Path is where it lies in the server's directory.
	Path   string `json:"path"`
	Source Source `json:"source"`
	// Optional lets servers start without it if it cannot be had soon.
	Optional bool `json:"optional,omitempty"`
}

// Site is a kind of place to download from.
type Site string

// The sites.
const (
	SiteURL      Site = "url"
	SiteModrinth Site = "modrinth"
	SitePaperMC  Site = "papermc"
	SitePurpur   Site = "purpur"
)

// Source says what to download.
type Source struct {
	Site Site `json:"site"`
	// Location is a URL, or a project's slug or ID.
	Location string `json:"location"`
	// Version is a project's. Empty asks for the newest that suits the software and the game's version.
	Version     string `json:"version,omitempty"`
	Software    string `json:"software,omitempty"`
	GameVersion string `json:"gameVersion,omitempty"`
	// Build and Java are for a maker's site. Build is zero for the newest, and Java is what will run it.
	Build int `json:"build,omitzero"`
	Java  int `json:"java,omitzero"`
	// SHA256, if set, is the only content that is accepted.
	SHA256 Checksum `json:"sha256,omitempty"`
}

// Fixed says that the source names one file, so that there is no newer to look for.
func (s Source) Fixed() bool {
	return s.SHA256 != "" || s.Build != 0 || s.Version != "" && !s.fromMaker()
}

func (s Source) fromMaker() bool { return s.Site == SitePaperMC || s.Site == SitePurpur }

// String leaves out a URL's query, which may hold a token.
func (s Source) String() string {
	if s.Site == SiteURL {
		address, _, _ := strings.Cut(s.Location, "?")
		return address
	}
	text := strings.TrimSpace(siteNames[s.Site] + "'s " + s.Location + " " + s.Version)
	if s.Build != 0 {
		text += fmt.Sprint(" build ", s.Build)
	}
	return text
}

var siteNames = map[Site]string{SiteModrinth: "Modrinth", SitePaperMC: "PaperMC", SitePurpur: "PurpurMC"}

// DownloadsLimit is how many files one variant may download.
const DownloadsLimit = 256

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// CheckSHA256 accepts a file's hash, or none.
func CheckSHA256(hash Checksum) error {
	if hash != "" && !sha256Pattern.MatchString(string(hash)) {
		return fmt.Errorf("%.80q is not a SHA-256 of 64 hex digits", hash)
	}
	return nil
}

func (s Source) check() error {
	if s.fromMaker() {
		if makers[s.Location] != s.Site || s.Version != "" && !versionPattern.MatchString(s.Version) || s.Build < 0 {
			return fmt.Errorf("%.200q is nothing that its maker could be asked for", s)
		}
		return CheckSHA256(s.SHA256)
	}
	return cmp.Or(CheckLocation(s.Site, s.Location), CheckSHA256(s.SHA256), checkText("a plugin's version", s.Version, 0, 128),
		Software{Name: s.Software, GameVersion: s.GameVersion}.Check())
}

// CheckDownloads refuses what could not be fetched, or laid down safely.
func (v Variant) CheckDownloads() error {
	if len(v.Downloads) > DownloadsLimit {
		return fmt.Errorf("it downloads %d files, and the limit is %d", len(v.Downloads), DownloadsLimit)
	}
	for n, d := range v.Downloads {
		name := strings.TrimSuffix(strings.TrimPrefix(d.Path, pluginsDirectory), ".jar")
		if d.Path != ServerJar && (d.Path != pluginPath(name) || CheckPluginName(name) != nil) {
			return fmt.Errorf("it downloads to %.120q, which is neither %s nor a jar in %s", d.Path, ServerJar, pluginsDirectory)
		}
		if slices.ContainsFunc(v.Downloads[:n], func(other Download) bool { return strings.EqualFold(other.Path, d.Path) }) {
			return fmt.Errorf("it downloads two files to %s", d.Path)
		}
		if err := d.Source.check(); err != nil {
			return fmt.Errorf("%s: %w", d.Path, err)
		}
	}
	return nil
}

// Pin is the file that a download gave, as the controller has stored it.
type Pin struct {
	// Version is what the site calls it, if the site has versions.
	Version string   `json:"version,omitempty"`
	SHA256  Checksum `json:"sha256"`
	Size    Bytes    `json:"sizeBytes"`
	// Layer holds just this file.
	Layer Checksum `json:"layer"`
	// Position is that of the event that recorded the pin.
	Position Position `json:"position"`
}

// DownloadError says why an attempt gave no file.
type DownloadError struct {
	Cause string
	// Permanent says that another attempt would fail the same way.
	Permanent bool
	// Wait is how long the site asked to be left alone.
	Wait Duration
}

func (f *DownloadError) Error() string { return f.Cause }
