package download_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/controller/download"
	"spawner/domain"
	"spawner/internal/testkit/downloadtest"
)

func configOf(site *downloadtest.Site) download.Config {
	return download.Config{Allowance: loopback, PaperMCURL: site.PaperMCURL(), PurpurURL: site.PurpurURL()}
}

func fromMaker(name, version string, build, java int) domain.Source {
	source := domain.Source{Site: domain.SitePaperMC, Location: name, Version: version, Build: build, Java: java}
	if name == "purpur" {
		source.Site = domain.SitePurpur
	}
	return source
}

// makersSite has jars that are named as their pins should be.
func makersSite(t *testing.T) *downloadtest.Site {
	site := downloadtest.NewSite(t)
	release := func(project, version, channel string, java int, name string) {
		site.Release(downloadtest.Build{Project: project, Version: version, Channel: channel, Java: java, Jar: downloadtest.Jar(name)})
	}
	release("paper", "26.3", "RECOMMENDED", 25, "26.3-1")
	release("paper", "26.3", "STABLE", 25, "26.3-2")
	release("paper", "26.3", "BETA", 25, "26.3-3 (beta)")
	release("paper", "27.1", "BETA", 29, "27.1-4 (beta)")
	release("paper", "27.1", "ALPHA", 29, "27.1-5 (alpha)")
	release("velocity", "4.10.0", "STABLE", 25, "4.10.0-6")
	release("velocity", "4.9.0", "STABLE", 25, "4.9.0-7")
	release("velocity", "4.11.0-SNAPSHOT", "STABLE", 25, "4.11.0-SNAPSHOT-8")
	release("velocity", "3.5.1", "STABLE", 21, "3.5.1-9")
	release("velocity", "5.0.0", "STABLE", 29, "5.0.0-10")
	release("purpur", "26.3", "", 0, "26.3-11")
	release("purpur", "26.3", "", 0, "26.3-12")
	site.Release(downloadtest.Build{Project: "purpur", Version: "26.3"})
	return site
}

func TestAMakerGivesTheNewestStableBuildThatSuits(t *testing.T) {
	config := configOf(makersSite(t))
	for want, source := range map[string]domain.Source{
		"26.3-2":            fromMaker("paper", "26.3", 0, 25),
		"26.3-3 (beta)":     fromMaker("paper", "26.3", 3, 25),
		"27.1-4 (beta)":     fromMaker("paper", "27.1", 0, 29),
		"4.10.0-6":          fromMaker("velocity", "", 0, 25),
		"3.5.1-9":           fromMaker("velocity", "", 0, 21),
		"4.11.0-SNAPSHOT-8": fromMaker("velocity", "4.11.0-SNAPSHOT", 0, 25),
		"26.3-12":           fromMaker("purpur", "26.3", 0, 25),
		"26.3-11":           fromMaker("purpur", "26.3", 11, 25),
	} {
		pin, content, failure := fetch(t, config, source)
		require.Nil(t, failure, want)
		assert.Equal(t, want, pin.Version)
		assert.Equal(t, downloadtest.Jar(want), content, want)
		assert.EqualValues(t, fmt.Sprintf("%x", sha256.Sum256(content)), pin.SHA256)
	}
}

func TestWhatAMakerLacksIsGivenUpWithTheRemedy(t *testing.T) {
	config := configOf(makersSite(t))
	for want, source := range map[string]domain.Source{
		"PaperMC has no paper 26.30; its newest is 27.1":                  fromMaker("paper", "26.30", 0, 25),
		"PaperMC has no such build of paper 26.3":                         fromMaker("paper", "26.3", 4, 25),
		`PaperMC has no project "folia"`:                                  fromMaker("folia", "26.3", 0, 25),
		"paper 27.1 needs Java 29, not 25: set software.java to that":     fromMaker("paper", "27.1", 0, 25),
		"velocity 5.0.0 needs Java 29, not 17: set software.java to that": fromMaker("velocity", "", 0, 17),
		"Purpur has no such version or build":                             fromMaker("purpur", "26.4", 0, 25),
		`Purpur's build "13" failed, and has no jar`:                      fromMaker("purpur", "26.3", 13, 25),
	} {
		_, _, failure := fetch(t, config, source)
		assert.Equal(t, &domain.DownloadError{Cause: want, Permanent: true}, failure)
	}
}

func TestAJarMustHaveTheHashThatItsMakerLists(t *testing.T) {
	site := makersSite(t)
	other := fmt.Sprintf(`[{"id": 1, "channel": "STABLE", "downloads": {"server:default": {"url": %q, "checksums": {"sha256": "00"}}}}]`,
		site.Serve("/other.jar", jar))
	site.Serve("/fill/v3/projects/paper/versions/26.3/builds", []byte(other))
	site.Serve("/purpur/v2/purpur/26.3/12/download", jar)
	for name, want := range map[string]string{"paper": "SHA-256 that PaperMC lists", "purpur": "MD5 that Purpur lists"} {
		_, _, failure := fetch(t, configOf(site), fromMaker(name, "26.3", 0, 25))
		assert.Equal(t, &domain.DownloadError{Cause: "the file does not have the " + want}, failure)
	}
}

func TestAMakerOnAPrivateAddressIsNotAsked(t *testing.T) {
	site := makersSite(t)
	config := configOf(site)
	config.Allowance = nil
	for _, name := range []string{"paper", "purpur"} {
		_, _, failure := fetch(t, config, fromMaker(name, "26.3", 0, 25))
		require.NotNil(t, failure)
		assert.Contains(t, failure.Cause, "127.0.0.1 is not a public address")
	}
	assert.Zero(t, site.Requests.Load())
}

func TestAMakerIsToldTheOperatorsContact(t *testing.T) {
	site, agents := downloadtest.NewSite(t), make(chan string, 2)
	site.HandleFunc("GET /fill/v3/projects/paper/versions", func(w http.ResponseWriter, r *http.Request) {
		agents <- r.UserAgent()
		w.WriteHeader(http.StatusForbidden)
	})
	config := configOf(site)
	_, _, failure := fetch(t, config, fromMaker("paper", "26.3", 0, 25))
	assert.Contains(t, failure.Cause, "403 Forbidden; if it wants to know who asks, give the controller --download-contact")
	<-agents

	config.Contact = "ops@example.com"
	_, _, failure = fetch(t, config, fromMaker("paper", "26.3", 0, 25))
	assert.NotContains(t, failure.Cause, "--download-contact")
	assert.Regexp(t, `^spawner/\S+ \(ops@example.com\)$`, <-agents)
}
