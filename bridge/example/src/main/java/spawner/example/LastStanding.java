package spawner.example;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import spawner.bridge.Assignment;
import spawner.bridge.Ratings.RatingChange;
import spawner.bridge.Score;
import spawner.bridge.Spawner;
import spawner.bridge.Teams;

/**
 * The rules of a whole minigame: the last team alive wins. It suits any group of two or more teams.
 * A hub is never given a match, so there it is a lobby in which nobody can be hurt.
 */
public final class LastStanding {
  private enum Phase {
    LOBBY,
    COUNTDOWN,
    STARTING,
    PLAYING,
    OVER
  }

  private final Spawner spawner;
  private final Arena arena;
  private final Timing timing;
  private final Set<UUID> alive = new HashSet<>();
  private final Map<UUID, Long> kills = new HashMap<>();

  /** Of each team, as far as it has come: one more than the teams that have outlived it. */
  private final Map<Integer, Integer> places = new HashMap<>();

  private Phase phase = Phase.LOBBY;
  private Teams teams = Teams.none();

  public LastStanding(Spawner spawner, Arena arena, Timing timing) {
    this.spawner = spawner;
    this.arena = arena;
    this.timing = timing;
    spawner.onAssignment(this::onAssignment);
  }

  /** Whoever comes after the start only watches, unless the match has kept their place. */
  public void joined(UUID player) {
    if (isFighting(player)) {
      arena.tell(player, "Fight on! You are in team " + (teams.teamOf(player).orElseThrow() + 1) + ".");
    } else if (phase == Phase.PLAYING) {
      arena.spectate(player);
      arena.tell(player, "You are watching.");
    }
  }

  /** Whether a player is in a running game. Nothing may hurt the others. */
  public boolean isFighting(UUID player) {
    return phase == Phase.PLAYING && alive.contains(player);
  }

  public boolean mayHit(UUID attacker, UUID victim) {
    return isFighting(attacker) && isFighting(victim) && !teams.teamOf(attacker).equals(teams.teamOf(victim));
  }

  /** Takes out a player who died. It waits for no answer, so a game also ends while the controller is away. */
  public void defeat(UUID player) {
    if (isFighting(player)) {
      alive.remove(player);
      arena.spectate(player);
      spawner.eliminate(player);
      finishIfDecided();
    }
  }

  /** Is {@link #defeat} at another player's hand. */
  public void kill(UUID killer, UUID victim) {
    if (mayHit(killer, victim)) {
      kills.merge(killer, 1L, Long::sum);
    }
    defeat(victim);
  }

  public void forfeit(UUID player) {
    arena.tell(player, isFighting(player) ? "You gave up." : "You are not in a fight.");
    defeat(player);
  }

  private void onAssignment(Assignment match) {
    if (match.state().over()) {
      phase = Phase.OVER;
    } else if (phase == Phase.PLAYING) {
      alive.retainAll(playing(match));
      finishIfDecided();
    } else if (match.state().inLobby()) {
      place(match);
      if (phase == Phase.LOBBY && match.lockEligible()) {
        phase = Phase.COUNTDOWN; // Backfill may add parties meanwhile.
        announce("The game starts in " + timing.countdown().toSeconds() + " seconds.");
        arena.after(timing.countdown(), this::lock);
      }
    }
  }

  private void place(Assignment match) {
    teams = teams.fit(match).or(() -> Teams.none().fit(match)).orElse(Teams.none());
  }

  private void lock() {
    if (phase != Phase.COUNTDOWN) {
      return;
    }
    if (spawner.currentAssignment().orElseThrow().lockEligible()) {
      phase = Phase.STARTING;
      spawner.gameStarting().thenAccept(this::start);
    } else {
      phase = Phase.LOBBY;
      announce("Waiting for more players.");
    }
  }

  private void start(Assignment locked) {
    if (phase == Phase.OVER) {
      return;
    }
    place(locked);
    teams.members().forEach(alive::addAll);
    if (teamsAlive().size() < 2) {
      spawner.gameCancelled("too few players at the start");
      return;
    }
    phase = Phase.PLAYING;
    spawner.gameStarted();
    arena.after(timing.limit(), () -> finish(List.of()));
    for (UUID player : arena.players()) {
      teams
          .teamOf(player)
          .ifPresentOrElse(team -> arena.tell(player, "Fight! You are in team " + (team + 1) + "."), () -> arena.spectate(player));
    }
  }

  private void finishIfDecided() {
    List<Integer> left = teamsAlive();
    IntStream.range(0, teams.members().size()).filter(team -> !left.contains(team)).forEach(team -> places.putIfAbsent(team, left.size() + 1));
    if (left.size() < 2) {
      finish(left);
    }
  }

  private void finish(List<Integer> winningTeams) {
    if (phase != Phase.PLAYING) {
      return;
    }
    phase = Phase.OVER;
    var winners = new JsonArray();
    winningTeams.forEach(team -> teams.members().get(team).forEach(player -> winners.add(player.toString())));
    var results = new JsonObject();
    results.add("winners", winners);
    spawner.gameFinished(results, score()).thenRun(() -> spawner.currentAssignment().filter(Assignment::rated).ifPresent(this::showRatings));
    announce(winningTeams.isEmpty() ? "Nobody wins." : "Team " + (winningTeams.get(0) + 1) + " wins!");
    arena.after(timing.ending(), () -> spawner.sendToHub(arena.players()));
  }

  /** The teams that are still alive at the time limit share the first place. */
  private Score score() {
    List<Score.Placement> placements =
        IntStream.range(0, teams.members().size())
            .mapToObj(team -> new Score.Placement(places.getOrDefault(team, 1), teams.members().get(team)))
            .filter(placement -> !placement.playerIds().isEmpty())
            .toList();
    Map<UUID, Map<String, Long>> statistics = new HashMap<>();
    kills.forEach((player, count) -> statistics.put(player, Map.of("kills", count)));
    return new Score(placements, statistics);
  }

  /** The result comes later if Spawner has yet to learn why somebody left. */
  private void showRatings(Assignment match) {
    spawner
        .outcomesOf(match.sessionId())
        .thenAccept(
            outcomes -> {
              outcomes.forEach(outcome -> arena.tell(outcome.playerId(), describe(outcome.rating())));
              if (outcomes.isEmpty() && !arena.players().isEmpty()) {
                arena.after(Duration.ofSeconds(1), () -> showRatings(match));
              }
            });
  }

  private static String describe(RatingChange rating) {
    return rating == null ? "This match is not rated." : "Your rating is %d (%+d).".formatted(rating.after(), rating.after() - rating.before());
  }

  private List<Integer> teamsAlive() {
    return alive.stream().map(player -> teams.teamOf(player).orElseThrow()).distinct().toList();
  }

  private static List<UUID> playing(Assignment match) {
    return match.playing().stream().map(Assignment.Member::playerId).toList();
  }

  private void announce(String message) {
    arena.players().forEach(player -> arena.tell(player, message));
  }
}
