package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func newLeaderboardCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "leaderboard GROUP", Short: "List a minigame's best players, by rating or by a statistic",
		Example: "  spawner leaderboard duel\n  spawner leaderboard bedwars --by kills --season 2027-spring",
	}
	var filter client.LadderFilter
	command.Flags().StringVar((*string)(&filter.By), "by", "",
		"rating, wins, matches, abandons or one of the game's (default rating, or wins)")
	command.Flags().StringVar((*string)(&filter.Season), "season", "", "a season other than the current one")
	command.Flags().IntVarP(&filter.Limit, "limit", "n", 10, "how many to list, up to 1000")
	return aboutOne(command, groupNames, func(r remote, group string) error {
		filter.Group = domain.GroupID(group)
		board, err := r.Leaderboard(r.ctx, filter)
		if err != nil {
			return err
		}
		return r.print(board, func(w io.Writer) { describeLeaderboard(w, board) })
	})
}

func describeLeaderboard(w io.Writer, board wire.Leaderboard) {
	switch {
	case len(board.Items) > 0:
		writeTable(w, "RANK\tPLAYER\t"+strings.ToUpper(string(board.By)), board.Items, func(r wire.Ranked) string {
			return fmt.Sprintf("%d\t%s\t%d", r.Rank, playerName(wire.Player{ID: r.Player, Name: r.Name}), r.Value)
		})
		fmt.Fprintf(w, "Season %s of %s has %s.\n", board.Season, board.Group, domain.Count(int(board.Players), "player"))
	case len(board.Statistics) > 0:
		fmt.Fprintf(w, "Nobody has %s in season %s of %s. Its statistics are %v.\n", board.By, board.Season, board.Group, board.Statistics)
	case len(board.Seasons) > 0:
		fmt.Fprintf(w, "No match has counted in season %s of %s. Its seasons are %v.\n", board.Season, board.Group, board.Seasons)
	default:
		fmt.Fprintf(w, "No match of %s has counted yet. Its game has to report placements or statistics.\n", board.Group)
	}
	noteCounting(w, board.Ladder)
}

func noteCounting(w io.Writer, ladder wire.Ladder) {
	if ladder.Counting {
		fmt.Fprintf(w, "The results of %s are still being counted, so these figures may change.\n", ladder.Group)
	}
}

// playerRecord is what `players stats` prints.
type playerRecord struct {
	wire.Standings
	Recent []wire.Outcome `json:"recent"`
}

func newPlayerStatsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "stats NAME", Short: "Show a player's ratings, statistics and last matches",
		Example: "  spawner players stats Alex\n  spawner players stats Alex --in-group duel --limit 50",
	}
	var filter client.LadderFilter
	command.Flags().StringVar((*string)(&filter.Group), "in-group", "", "only this group")
	command.Flags().StringVar((*string)(&filter.Season), "season", "", "the ratings and statistics of a season other than the current one")
	command.Flags().IntVarP(&filter.Limit, "limit", "n", 10, "how many matches to list, up to 1000")
	return aboutOne(command, playerNames, func(r remote, name string) (err error) {
		var record playerRecord
		if record.Standings, err = r.Standings(r.ctx, name, filter); err != nil {
			return err
		}
		if record.Recent, err = r.RecentOutcomes(r.ctx, name, filter); err != nil {
			return err
		}
		return r.print(record, record.describe)
	})
}

func (p playerRecord) describe(w io.Writer) {
	if len(p.Recent) == 0 {
		fmt.Fprintf(w, "%s has no results.\n", playerName(wire.Player{ID: p.Player, Name: p.Name}))
		return
	}
	lines := []string{"GROUP\tSEASON\tSTATISTIC\tVALUE\tRANK"}
	for _, standing := range p.Items {
		for _, name := range slices.Sorted(maps.Keys(standing.Figures)) {
			value := fmt.Sprint(standing.Figures[name].Value)
			if name == domain.ByRating {
				value += fmt.Sprintf(" ± %d", standing.Uncertainty)
			}
			lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%s\t%d", standing.Group, standing.Season, name, value, standing.Figures[name].Rank))
		}
		noteCounting(w, standing.Ladder)
	}
	writeAligned(w, lines)
	fmt.Fprintln(w)
	writeTable(w, "MATCH\tGROUP\tAGE\t"+outcomeHeading, p.Recent, func(o wire.Outcome) string {
		return fmt.Sprintf("%s\t%s\t%s\t%s", o.Session, o.Group, ago(o.EndedAt), outcomeCells(o))
	})
}

const outcomeHeading = "PLACE\tRATING\tNOTE"

func outcomeCells(o wire.Outcome) string {
	rating, note := "", ""
	if o.Rating != nil {
		rating = fmt.Sprintf("%d (%+d)", o.Rating.After, o.Rating.After-o.Rating.Before)
	}
	switch {
	case o.Voided:
		note = "voided"
	case o.Unrated != "":
		note = "unrated: " + string(o.Unrated)
	case o.Abandoned:
		note = "abandoned"
	}
	return fmt.Sprintf("%d of %d\t%s\t%s", o.Place, o.Teams, cmp.Or(rating, "none"), note)
}

// describeOutcomes says nothing of a match that has no result.
func describeOutcomes(w io.Writer, outcomes []wire.Outcome) {
	if len(outcomes) > 0 {
		fmt.Fprintln(w)
		writeTable(w, "PLAYER\t"+outcomeHeading, outcomes, func(o wire.Outcome) string {
			return playerName(wire.Player{ID: o.Player, Name: o.Name}) + "\t" + outcomeCells(o)
		})
	}
}

const afterVoiding = "Every later match is counted again, so ratings and statistics become what they would have been. It cannot be undone."

func newVoidSessionCommand() *cobra.Command {
	command := &cobra.Command{Use: "void ID", Short: "Strike out a match's result", Long: afterVoiding}
	consent := addConsent(command, "void it without asking")
	return aboutOne(command, sessionNames, func(r remote, id string) error {
		_, err := r.Outcomes(r.ctx, domain.SessionID(id))
		if err == nil {
			err = consent.ask("nothing brings back the result of match "+id, "void it")
		}
		if err == nil {
			_, err = r.VoidSession(r.ctx, domain.SessionID(id))
		}
		if err != nil {
			return err
		}
		return r.done("Match %s is voided.", id)
	})
}

func newVoidPlayerCommand() *cobra.Command {
	command := &cobra.Command{Use: "void NAME", Short: "Strike out every match that a player has finished so far", Long: afterVoiding}
	consent := addConsent(command, "void them without asking")
	return aboutOne(command, playerNames, func(r remote, name string) error {
		p, err := r.Player(r.ctx, name)
		if err == nil {
			err = consent.ask(fmt.Sprintf("nothing brings back the results of %s, in any group or season", playerName(p)), "void them")
		}
		if err != nil {
			return err
		}
		voided, err := r.VoidPlayer(r.ctx, p.ID.String())
		if err != nil {
			return err
		}
		return r.print(voided, func(w io.Writer) {
			fmt.Fprintf(w, "Every match of %s is voided: %d in all.\n", playerName(p), voided.Matches)
		})
	})
}
