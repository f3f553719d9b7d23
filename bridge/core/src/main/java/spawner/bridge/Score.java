package spawner.bridge;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * How a match's players did, from which Spawner works out ratings, statistics and leaderboards.
 *
 * @param placements each team, or each player of a free-for-all
 * @param statistics whole numbers to add to each player's, under names such as {@code kills}
 */
public record Score(List<Placement> placements, Map<UUID, Map<String, Long>> statistics) {
  /** Says nothing, so a ranked match stays unrated. */
  public static final Score NONE = new Score(List.of(), Map.of());

  public Score {
    placements = List.copyOf(placements);
    statistics = statistics.entrySet().stream().collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, own -> Map.copyOf(own.getValue())));
  }

  /** Takes the teams from the winner down, with no draws. */
  public static Score inOrder(List<? extends Collection<UUID>> teams) {
    return new Score(IntStream.range(0, teams.size()).mapToObj(n -> new Placement(n + 1, List.copyOf(teams.get(n)))).toList(), Map.of());
  }

  /** Places count from 1, and teams of one place drew. */
  public record Placement(int place, List<UUID> playerIds) {
    public Placement {
      playerIds = List.copyOf(playerIds);
    }
  }
}
