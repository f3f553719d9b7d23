package dashboard

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"spawner/api/wire"
	"spawner/domain"
)

func TestProseLinksWhatItNames(t *testing.T) {
	assert.EqualValues(t,
		`Match <a class="id" href="why?q=AbCdEfGh12345678" title="AbCdEfGh12345678">AbCdEfGh</a> waits; run <code>spawner logs &lt;b&gt;</code>`,
		prose("Match AbCdEfGh12345678 waits; run `spawner logs \x1b[31m<b>`"))
}

func TestProseAddsNoMarkupButItsOwn(t *testing.T) {
	own := regexp.MustCompile(`</?code>|</a>|<a class="id( player)?" href="why\?q=[\w-]+" title="[\w-]+">|<time [^<>]+>|</time>`)
	pieces := rapid.SampledFrom([]string{
		"`", "<", ">", `"`, "&", "&lt;", " ", "x",
		"match ", "AbCdEfGh12345678", "8667ba71-b85a-4004-af54-457a9734eed7", "2027-01-15T08:06:37.061Z", "with ", "HOST_LOST",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		left := own.ReplaceAllString(string(prose(text)), "")
		assert.False(t, strings.ContainsAny(left, `<>"`), left)
		assert.Equal(t, strings.Count(text, "<"), strings.Count(html.UnescapeString(left), "<"))
	})
}

func TestFiguresAreWrittenBriefly(t *testing.T) {
	for want, d := range map[string]domain.Duration{
		"0s": 0, "250ms": 250 * domain.Millisecond, "1.3s": 1260 * domain.Millisecond, "30s": 30 * domain.Second,
		"1m30s": 90 * domain.Second, "10m": 10 * domain.Minute, "2h": 2 * domain.Hour, "1h30m": 90 * domain.Minute,
	} {
		assert.Equal(t, want, brief(d))
	}
	assert.Equal(t, "1,002,030", number(1_002_030))
	assert.Equal(t, "1.5 GiB", size(1536*domain.MiB))
}

func TestAPoolIsDrawnAgainstItsBounds(t *testing.T) {
	blocks := func(ready, booting, least, most int) string {
		return strings.Join(poolOf(wire.Group{
			GroupSpec: domain.GroupSpec{Enabled: true, Capacity: domain.Capacity{MinimumWarm: least, MaximumWarm: most}},
			Census:    domain.Census{WarmReady: ready, WarmPending: booting},
		}).Blocks, " ")
	}
	assert.Equal(t, "ready booting missing room", blocks(1, 1, 3, 4))
	assert.Equal(t, "ready ready", blocks(2, 0, 0, 1))
	assert.Empty(t, blocks(0, 0, 0, 0))
	assert.Equal(t, strings.Repeat("ready ", 6)+"missing missing missing room room room", blocks(600, 0, 900, 1200))
}

func at(minute domain.Duration) domain.Time { return domain.Time(0).Add(minute * domain.Minute) }

func playersAt(moment domain.Time, history wire.Monitoring) Chart {
	return Overview{At: moment, History: history}.Chart()
}

func TestAChartDrawsNoLineThroughStepsWithoutSamples(t *testing.T) {
	chart := playersAt(at(5), wire.Monitoring{
		Step: domain.Minute, From: at(0), To: at(10),
		Load: []wire.LoadPoint{{At: at(0), Players: 10}, {At: at(1), Players: 37}, {At: at(5), Players: 20}},
	})
	assert.Equal(t, "40", chart.Top)
	assert.Equal(t, "M0 150L100 15", chart.Lines[0].Path)
	assert.Equal(t, "M500 100h.01", chart.Lines[0].Dots)
	assert.Equal(t, "20", chart.Lines[0].Value)
}

func TestAChartsValuesAreThoseOfTheTimeShown(t *testing.T) {
	history := wire.Monitoring{
		Step: domain.Minute, From: at(1), To: at(20),
		Load: []wire.LoadPoint{{At: at(2), Players: 10}, {At: at(3), Players: 37}, {At: at(9), Players: 20}},
	}
	for moment, want := range map[domain.Time]string{
		at(1): "–", at(2): "10", at(3).Add(30 * domain.Second): "37", at(6): "–", at(10): "20", 0: "–", // zero is now
	} {
		assert.Equal(t, want, playersAt(moment, history).Lines[0].Value, moment)
	}
}

func TestAChartKeepsItsWorstVariants(t *testing.T) {
	history := wire.Monitoring{Step: domain.Minute, From: at(1), To: at(2)}
	for n, tps := range []float64{19.1, 19.2, 19.3, 19.4, 19.5, 19.6, 20, 12} {
		history.Variants = append(history.Variants, wire.VariantHistory{
			ID:      domain.VariantID(fmt.Sprint("v", n)),
			TPS:     []wire.TPSPoint{{At: at(2), TPS: domain.TPS{OneMinute: tps}}},
			Startup: []wire.StartupPoint{{At: at(2), Total: float64(1000 * n)}},
		})
	}
	shown := map[string]string{}
	for _, chart := range (Charts{History: history, Alerts: []wire.Alert{{Kind: wire.LowTPS, Variant: "v6"}}}).Charts() {
		for _, l := range chart.Lines {
			shown[chart.Title] += l.Name
		}
	}
	assert.Equal(t, map[string]string{"TPS": "v0v1v2v3v6v7", "Startup time": "v2v3v4v5v6v7"}, shown)
}

func TestProsePutsCodesAndTimesInWords(t *testing.T) {
	for text, want := range map[string]string{
		"It failed with RUNTIME_EXITED: status 1": "It failed with an unexpected exit: status 1",
		"Host a is ONLINE and ACTIVE":             "Host a is online and active",
		"It has to end with GAME_FINISHED":        "It has to end with GAME_FINISHED",
		`Somebody typed "say it is RUNNING"`:      "Somebody typed &#34;say it is RUNNING&#34;",
		"It was killed at 2027-01-15T08:06:37.061Z": `It was killed at ` +
			`<time datetime="2027-01-15T08:06:37.061Z" data-as="clock">08:06:37 UTC</time>`,
	} {
		assert.EqualValues(t, want, prose(text))
	}
}

func TestNamesTakeThePlaceOfUUIDsAsText(t *testing.T) {
	known, unknown := domain.PlayerID{1}, domain.PlayerID{2}
	forged := prose(string(playerLink(unknown)))
	content, err := Content{HTML: playerLink(known) + playerLink(unknown) + forged}.Named(
		func([]domain.PlayerID) (map[domain.PlayerID]string, error) {
			return map[domain.PlayerID]string{known: "<b>Alex"}, nil
		})
	require.NoError(t, err)
	link := fmt.Sprintf(`<a class="player" href="why?q=%s" title="%[1]s">&lt;b&gt;Alex</a>`, known)
	assert.EqualValues(t, link+string(playerLink(unknown)+forged), content.HTML)
}

func TestAMatchHasASplitOnlyOnceItHasPlayers(t *testing.T) {
	var m Match
	m.Teams = []int{0, 0}
	assert.Empty(t, m.Split())
	m.Teams = []int{2, 1}
	assert.Equal(t, "2 v 1", m.Split())
}
