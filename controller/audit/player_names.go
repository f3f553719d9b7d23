package audit

import (
	"context"
	"regexp"

	"spawner/api/wire"
	"spawner/domain"
)

var playerMention = regexp.MustCompile(`\b([Pp]layer )([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b`)

// NamePlayers calls the players in an explanation's sentences by their names, which the log does not have. A player whose
// name is unknown or erased keeps the UUID.
func (h History) NamePlayers(ctx context.Context, explanation *wire.Explanation) error {
	sentences := sentencesOf(explanation)
	var mentioned []domain.PlayerID
	for _, sentence := range sentences {
		for _, mention := range playerMention.FindAllStringSubmatch(*sentence, -1) {
			if player, err := domain.ParsePlayerID(mention[2]); err == nil {
				mentioned = append(mentioned, player)
			}
		}
	}
	if mentioned == nil {
		return nil
	}
	names, err := h.Names.Of(ctx, mentioned)
	for _, sentence := range sentences {
		*sentence = playerMention.ReplaceAllStringFunc(*sentence, func(text string) string {
			mention := playerMention.FindStringSubmatch(text)
			if player, _ := domain.ParsePlayerID(mention[2]); names[player] != "" {
				return mention[1] + names[player]
			}
			return text
		})
	}
	return err
}

func sentencesOf(explanation *wire.Explanation) (sentences []*string) {
	for n := range explanation.History {
		episode := &explanation.History[n]
		sentences = append(sentences, &episode.Text)
		for n := range episode.Causes {
			sentences = append(sentences, &episode.Causes[n].Text)
		}
	}
	for n := range explanation.Now {
		sentences = append(sentences, &explanation.Now[n])
	}
	return sentences
}
