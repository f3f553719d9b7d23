package download

import (
	"cmp"
	"context"
	"crypto/sha512"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"spawner/domain"
)

// build is what Modrinth calls a version. Builds for different loaders may share a number.
type build struct {
	ID           string      `json:"id"`
	Number       string      `json:"version_number"`
	Channel      string      `json:"version_type"`
	Published    time.Time   `json:"date_published"`
	Loaders      []string    `json:"loaders"`
	GameVersions []string    `json:"game_versions"`
	Files        []buildFile `json:"files"`
}

type buildFile struct {
	URL     string `json:"url"`
	Primary bool   `json:"primary"`
	Hashes  struct {
		SHA512 string `json:"sha512"`
	} `json:"hashes"`
}

// loadersOf lists the loaders whose plugins some software runs, the closest first.
func loadersOf(software string) []string {
	bukkit := []string{"purpur", "paper", "spigot", "bukkit"} // each is built on the next
	switch software {
	case "purpur", "paper", "spigot", "bukkit":
		return bukkit[slices.Index(bukkit, software):]
	case "", "custom", "pufferfish", "leaf":
		return loadersOf("paper")
	case "craftbukkit":
		return loadersOf("bukkit")
	case "waterfall":
		return []string{"waterfall", "bungeecord"}
	default:
		return []string{software}
	}
}

func (f *Fetcher) askModrinth(ctx context.Context, source domain.Source) (offer, error) {
	filters := url.Values{"loaders": {jsonList(loadersOf(source.Software)...)}}
	// A version that the operator names is taken even if its author has yet to list the game's.
	if source.GameVersion != "" && source.Version == "" {
		filters.Set("game_versions", jsonList(source.GameVersion))
	}
	address := f.config.ModrinthURL + "/project/" + url.PathEscape(source.Location) + "/version?" + filters.Encode()
	builds, err := ask[[]build](ctx, f, address, permanent("Modrinth has no project %q", source.Location))
	if err != nil {
		return offer{}, err
	}
	chosen, err := choose(builds, source)
	if err != nil {
		return offer{}, err
	}
	file := chosen.Files[max(0, slices.IndexFunc(chosen.Files, func(file buildFile) bool { return file.Primary }))]
	return offer{file.URL, chosen.Number, listedHash{"Modrinth", "SHA-512", file.Hashes.SHA512, sha512.New}}, nil
}

func jsonList(items ...string) string {
	encoded, _ := json.Marshal(items) // strings cannot fail
	return string(encoded)
}

// choose takes the newest version of the most stable channel, and then its build for the closest loader.
func choose(builds []build, source domain.Source) (build, error) {
	loaders := loadersOf(source.Software)
	distance := func(b build) int {
		return slices.IndexFunc(loaders, func(loader string) bool { return slices.Contains(b.Loaders, loader) })
	}
	builds = slices.DeleteFunc(builds, func(b build) bool {
		return len(b.Files) == 0 || distance(b) < 0 || source.Version != "" && source.Version != b.Number && source.Version != b.ID
	})
	forOtherGames := func(b build) bool {
		return source.GameVersion != "" && !slices.Contains(b.GameVersions, source.GameVersion)
	}
	if suited := slices.DeleteFunc(slices.Clone(builds), forOtherGames); len(suited) > 0 || source.Version == "" {
		builds = suited
	}
	switch kinds := strings.Join(loaders, " or "); {
	case len(builds) > 0:
	case source.Version != "":
		return build{}, permanent("the project has no version %q for %s", source.Version, kinds)
	case source.GameVersion != "":
		return build{}, permanent("the project has no version for %s on Minecraft %s", kinds, source.GameVersion)
	default:
		return build{}, permanent("the project has no version for %s", kinds)
	}

	stability := func(b build) int { return slices.Index([]string{"alpha", "beta", "release"}, b.Channel) }
	slices.SortStableFunc(builds, func(a, b build) int {
		return cmp.Or(cmp.Compare(stability(b), stability(a)), b.Published.Compare(a.Published))
	})
	number := builds[0].Number
	builds = slices.DeleteFunc(builds, func(b build) bool { return b.Number != number })
	return slices.MinFunc(builds, func(a, b build) int { return cmp.Compare(distance(a), distance(b)) }), nil
}
