package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"spawner/domain"
)

// fillVersion and fillBuild are as Fill, PaperMC's download service, lists them.
type fillVersion struct {
	Version struct {
		ID   string `json:"id"`
		Java struct {
			Version struct {
				Minimum int `json:"minimum"`
			} `json:"version"`
		} `json:"java"`
	} `json:"version"`
	Builds []int `json:"builds"`
}

type fillBuild struct {
	ID        int    `json:"id"`
	Channel   string `json:"channel"`
	Downloads struct {
		Server struct {
			URL       string `json:"url"`
			Checksums struct {
				SHA256 string `json:"sha256"`
			} `json:"checksums"`
		} `json:"server:default"`
	} `json:"downloads"`
}

func (f *Fetcher) askPaperMC(ctx context.Context, source domain.Source) (offer, error) {
	versionsURL := f.config.PaperMCURL + "/projects/" + url.PathEscape(source.Location) + "/versions"
	listing, err := ask[struct{ Versions []fillVersion }](ctx, f, versionsURL, permanent("PaperMC has no project %q", source.Location))
	if err != nil {
		return offer{}, err
	}
	version, err := chooseVersion(listing.Versions, source)
	if err != nil {
		return offer{}, err
	}
	noBuild := permanent("PaperMC has no such build of %s %.80s", source.Location, version)
	builds, err := ask[[]fillBuild](ctx, f, versionsURL+"/"+url.PathEscape(version)+"/builds", noBuild)
	if err != nil {
		return offer{}, err
	}
	builds = slices.DeleteFunc(builds, func(b fillBuild) bool {
		return b.Downloads.Server.URL == "" || source.Build != 0 && b.ID != source.Build
	})
	if len(builds) == 0 {
		return offer{}, noBuild
	}
	chosen := slices.MaxFunc(builds, func(a, b fillBuild) int {
		return cmp.Or(cmp.Compare(b.instability(), a.instability()), cmp.Compare(a.ID, b.ID))
	})
	name := version + "-" + strconv.Itoa(chosen.ID)
	if chosen.instability() > 0 {
		name += fmt.Sprintf(" (%s)", strings.ToLower(chosen.Channel))
	}
	jar := chosen.Downloads.Server
	return offer{jar.URL, name, listedHash{"PaperMC", "SHA-256", jar.Checksums.SHA256, sha256.New}}, nil
}

// instability is 0 for a build that is stable or recommended.
func (b fillBuild) instability() int { return 1 + slices.Index([]string{"BETA", "ALPHA"}, b.Channel) }

// chooseVersion takes the version that is asked for, or else the newest release that the variant's Java runs.
func chooseVersion(versions []fillVersion, source domain.Source) (string, error) {
	versions = slices.DeleteFunc(versions, func(v fillVersion) bool { return len(v.Builds) == 0 })
	if len(versions) == 0 {
		return "", permanent("PaperMC lists no build of %s", source.Location)
	}
	prereleases := func(v fillVersion) int { return min(1, strings.Count(v.Version.ID, "-")) }
	slices.SortStableFunc(versions, func(a, b fillVersion) int {
		return cmp.Or(cmp.Compare(prereleases(a), prereleases(b)), domain.CompareVersions(b.Version.ID, a.Version.ID))
	})
	runs := func(v fillVersion) bool { return v.Version.Java.Version.Minimum <= source.Java }
	chosen := max(0, slices.IndexFunc(versions, runs))
	if source.Version != "" {
		if chosen = slices.IndexFunc(versions, func(v fillVersion) bool { return v.Version.ID == source.Version }); chosen < 0 {
			return "", permanent("PaperMC has no %s %s; its newest is %.80s", source.Location, source.Version, versions[0].Version.ID)
		}
	}
	version := versions[chosen].Version
	if !runs(versions[chosen]) {
		return "", permanent("%s %.80s needs Java %d, not %d: set software.java to that",
			source.Location, version.ID, version.Java.Version.Minimum, source.Java)
	}
	return version.ID, nil
}
