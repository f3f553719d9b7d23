package templates

import (
	"spawner/domain"
	"spawner/domain/signs"
	"spawner/internal/yamlfile"
)

func readGame(section *yamlfile.Value) located[signs.Game] {
	fields := section.Fields("started", "ended")
	if section.Given() {
		fields["started"].Required()
	}
	return located[signs.Game]{section, signs.Game{Started: readSign(fields["started"]), Ended: readSign(fields["ended"])}}
}

func readSign(section *yamlfile.Value) signs.Sign {
	fields := section.Fields("motd", "output")
	if section.Given() && !fields["motd"].Given() && !fields["output"].Given() {
		section.Fail("needs motd or output, as in {motd: Playing}")
	}
	read := func(value *yamlfile.Value, check func(string) error) string {
		text := value.Text()
		if err := check(text); err != nil && value.Given() {
			value.Fail("%v", err)
		}
		return text
	}
	return signs.Sign{MOTD: read(fields["motd"], signs.CheckMOTD), Output: read(fields["output"], signs.CheckOutput)}
}

// addGame takes the signs of the last layer that has any. They are for a server without a bridge, whatever its parents say.
func addGame(final *layer, variant *domain.Variant) {
	for _, layer := range final.stack {
		if layer.game.Given() {
			variant.Game, variant.Ready = layer.game.value, domain.ReadyByPing
		}
		if layer.ready == domain.ReadyByBridge && variant.Game != (signs.Game{}) {
			layer.game.Fail("is for a server without a bridge, but %s sets ready: bridge", layer.id.File())
		}
	}
}
