package dashboard

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
	own := regexp.MustCompile(`</?code>|</a>|<a class="id" href="why\?q=[\w-]+" title="[\w-]+">`)
	pieces := rapid.SampledFrom([]string{
		"`", "<", ">", `"`, "&", "&lt;", " ", "x",
		"match ", "AbCdEfGh12345678", "8667ba71-b85a-4004-af54-457a9734eed7",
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

func TestAChartDrawsNoLineThroughStepsWithoutSamples(t *testing.T) {
	at := func(minute domain.Duration) domain.Time { return domain.Time(0).Add(minute * domain.Minute) }
	chart := playersChart(wire.Monitoring{
		Step: domain.Minute, From: at(0), To: at(10),
		Load: []wire.LoadPoint{{At: at(0), Players: 10}, {At: at(1), Players: 37}, {At: at(5), Players: 20}},
	})
	assert.Equal(t, "40", chart.Top)
	assert.Equal(t, "M0 150L100 15", chart.Lines[0].Path)
	assert.Equal(t, "M500 100h.01", chart.Lines[0].Dots)
	assert.Equal(t, "20", chart.Lines[0].Latest)
}
