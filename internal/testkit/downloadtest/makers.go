package downloadtest

import (
	"cmp"
	"crypto/md5" //nolint:gosec // Purpur's API lists it
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// Build is one build of a server or a proxy. It is stable unless it names a channel, and has failed if it has no jar.
type Build struct {
	Project, Version string
	Channel          string
	// Java is the oldest that runs its version.
	Java int
	Jar  []byte

	number int
}

type object = map[string]any

// PaperMCURL is the base of the site's copy of Fill, version 3.
func (s *Site) PaperMCURL() string { return s.URL + "/fill/v3" }

// PurpurURL is the base of the site's copy of Purpur's API, version 2.
func (s *Site) PurpurURL() string { return s.URL + "/purpur/v2" }

// Release adds a build that is newer than all others, and returns its number.
func (s *Site) Release(b Build) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.number = len(s.builds) + 1
	s.builds = slices.Insert(s.builds, 0, b)
	s.Serve(b.objectPath(), b.Jar)
	return b.number
}

func (b Build) objectPath() string {
	return fmt.Sprintf("/objects/%x/%s-%s-%d.jar", sha256.Sum256(b.Jar), b.Project, b.Version, b.number)
}

func (s *Site) handleMakers() {
	s.handleBuilds("/fill/v3/projects/{project}/versions", listFillVersions)
	s.handleBuilds("/fill/v3/projects/{project}/versions/{version}/builds", s.listFillBuilds)
	s.handleBuilds("/purpur/v2/{project}/{version}/{build}", describePurpurBuild)
	s.handleBuilds("/purpur/v2/{project}/{version}/{build}/download", func(w http.ResponseWriter, builds []Build) {
		_, _ = w.Write(builds[0].Jar)
	})
}

// handleBuilds answers with the builds that a path names, the newest first.
func (s *Site) handleBuilds(pattern string, answer func(http.ResponseWriter, []Build)) {
	s.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		version, build := r.PathValue("version"), r.PathValue("build")
		builds := slices.DeleteFunc(slices.Clone(s.builds), func(b Build) bool {
			named := build == "" || build == strconv.Itoa(b.number) || build == "latest" && b.Jar != nil
			return b.Project != r.PathValue("project") || version != "" && version != b.Version || !named
		})
		switch {
		case anonymous(r):
			http.Error(w, "say who you are", http.StatusForbidden)
		case len(builds) == 0:
			http.Error(w, `{"ok":false,"error":"not_found"}`, http.StatusNotFound)
		default:
			answer(w, builds)
		}
	})
}

func listFillVersions(w http.ResponseWriter, builds []Build) {
	var versions []object
	numbers := map[string]*[]int{}
	for _, b := range builds {
		if numbers[b.Version] == nil {
			numbers[b.Version] = &[]int{}
			java := object{"version": object{"minimum": b.Java}, "flags": object{"recommended": []string{}}}
			version := object{"id": b.Version, "support": object{"status": "SUPPORTED"}, "java": java}
			versions = append(versions, object{"version": version, "builds": numbers[b.Version]})
		}
		*numbers[b.Version] = append(*numbers[b.Version], b.number)
	}
	_ = json.NewEncoder(w).Encode(object{"versions": versions})
}

func (s *Site) listFillBuilds(w http.ResponseWriter, builds []Build) {
	var listed []object
	for _, b := range builds {
		jar := object{"url": s.URL + b.objectPath(), "size": len(b.Jar), "checksums": object{"sha256": fmt.Sprintf("%x", sha256.Sum256(b.Jar))}}
		listed = append(listed, object{"id": b.number, "channel": cmp.Or(b.Channel, "STABLE"), "downloads": object{"server:default": jar}})
	}
	_ = json.NewEncoder(w).Encode(listed)
}

func describePurpurBuild(w http.ResponseWriter, builds []Build) {
	b := builds[0]
	described := object{"project": b.Project, "version": b.Version, "build": strconv.Itoa(b.number), "result": "FAILURE", "md5": nil}
	if b.Jar != nil {
		described["result"], described["md5"] = "SUCCESS", fmt.Sprintf("%x", md5.Sum(b.Jar)) //nolint:gosec // as above
	}
	_ = json.NewEncoder(w).Encode(described)
}
