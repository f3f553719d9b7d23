package spawner.bridge;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Ratings, statistics and leaderboards, of each group's current season. Every call asks a controller. */
public interface Ratings {
  /**
   * A minigame's best players, highest first.
   *
   * @param by {@code rating}, {@code wins}, {@code matches}, {@code abandons}, or one of the game's statistics
   * @param limit 1 to 1,000
   */
  CompletableFuture<List<Ranked>> leaderboard(String groupId, String by, int limit);

  /** How a player stands in each group in which a match of theirs has counted. */
  CompletableFuture<List<Standing>> standingsOf(UUID player);

  /**
   * What a match did for each of its players, best first. It is empty until the match has a result, which
   * comes a few seconds after its end if a player has just left.
   */
  CompletableFuture<List<Outcome>> outcomesOf(String sessionId);

  /** @param name null unless a proxy has reported it */
  record Ranked(UUID playerId, String name, long value, long rank) {}

  /** @param figures by statistic; {@code rating} is among them after the first rated match */
  record Standing(String groupId, String season, Map<String, Figure> figures) {}

  /** Players with equal values share a rank. */
  record Figure(long value, long rank) {}

  /**
   * @param rating null unless the match is rated
   * @param unrated why a ranked match counts for nothing, such as {@code PLAYER_CUT_OFF}, or null
   */
  record Outcome(UUID playerId, int place, boolean won, boolean abandoned, RatingChange rating, String unrated) {}

  /** A player's rating either side of a match. */
  record RatingChange(int before, int after) {}
}
