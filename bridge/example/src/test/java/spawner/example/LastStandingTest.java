package spawner.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import spawner.bridge.Assignment;
import spawner.bridge.Assignment.Member;
import spawner.bridge.Assignment.Presence;
import spawner.bridge.Assignment.State;
import spawner.bridge.Score;

/** Red and Rose queued together, and face Blue. */
class LastStandingTest {
  private static final UUID RED = new UUID(0, 1);
  private static final UUID ROSE = new UUID(0, 2);
  private static final UUID BLUE = new UUID(0, 3);
  private static final UUID VISITOR = new UUID(0, 4);
  private static final Timing TIMING = Timing.of(Map.of());
  private static final String REDS_WIN = "gameFinished {\"winners\":[\"" + RED + "\",\"" + ROSE + "\"]}";

  private final Table table = new Table();
  private final LastStanding game = new LastStanding(table.spawner(), table, TIMING);

  private static Assignment match(State state, UUID... here) {
    return match(state, Set.of(), here);
  }

  private static Assignment match(State state, Set<UUID> away, UUID... here) {
    List<Member> members = Stream.concat(Stream.of(here), away.stream()).map(player -> member(player, away.contains(player))).toList();
    int blues = List.of(here).contains(BLUE) ? 1 : 0;
    List<Integer> profile = List.of(blues, here.length - blues);
    return new Assignment(
        "match", "duel", state, 1, 1, members.size(), here.length, false, blues > 0, false, List.of(), List.of(profile), profile, members, false, List.of());
  }

  private static Member member(UUID player, boolean away) {
    return new Member(player, "party", player.equals(BLUE) ? "blue" : "reds", away ? Presence.AWAY : Presence.CONNECTED);
  }

  private void countDown() {
    table.players.addAll(List.of(RED, ROSE, BLUE));
    table.assign(match(State.WAITING, RED, ROSE, BLUE));
  }

  private void start() {
    countDown();
    table.pass(TIMING.countdown());
    table.locked.complete(match(State.STARTING, RED, ROSE, BLUE));
    assertEquals(List.of("gameStarting", "gameStarted"), table.calls);
    table.calls.clear();
  }

  @Test
  void withoutAMatchItIsALobby() {
    game.joined(RED);
    game.forfeit(RED);
    table.pass(Duration.ofDays(1));

    assertFalse(game.mayHit(RED, BLUE));
    assertEquals(List.of("You are not in a fight."), table.heard(RED));
    assertEquals(Set.of(), table.spectators);
    assertEquals(List.of(), table.calls);
  }

  @Test
  void theLastTeamWinsWithItsFallenAndGoesHomeThoughNoControllerAnswers() {
    start();
    game.defeat(ROSE);
    game.defeat(ROSE);
    game.forfeit(BLUE);
    assertEquals(List.of("eliminate " + ROSE, "eliminate " + BLUE, REDS_WIN), table.calls);
    assertEquals(Set.of(ROSE, BLUE), table.spectators);
    List<String> heard = table.heard(RED);
    String team = heard.get(1).replaceAll("\\D", "");
    assertEquals(List.of("The game starts in 10 seconds.", "Fight! You are in team " + team + ".", "Team " + team + " wins!"), heard);

    table.calls.clear();
    table.pass(TIMING.limit());
    assertEquals(List.of("sendToHub " + List.of(RED, ROSE, BLUE)), table.calls);
  }

  @Test
  void aRankedMatchHasSpawnersTeamsAndPlacesThemByHowLongTheyLasted() {
    List<List<UUID>> named = List.of(List.of(BLUE), List.of(RED), List.of(ROSE), List.of(VISITOR));
    List<Member> members = Stream.of(RED, ROSE, BLUE, VISITOR).map(id -> new Member(id, "party", id.toString(), Presence.CONNECTED)).toList();
    var match =
        new Assignment("match", "duel", State.WAITING, 1, 1, 4, 4, false, true, true, named, List.of(), List.of(), members, false, List.of());
    table.assign(match);
    table.pass(TIMING.countdown());
    table.locked.complete(match);
    game.kill(RED, BLUE);
    game.kill(RED, VISITOR);
    table.pass(TIMING.limit());

    assertEquals(named, table.score.placements().stream().map(Score.Placement::playerIds).toList());
    assertEquals(List.of(4, 1, 1, 3), table.score.placements().stream().map(Score.Placement::place).toList());
    assertEquals(Map.of(RED, Map.of("kills", 2L)), table.score.statistics());
  }

  @Test
  void onlyLivingOpponentsHitEachOther() {
    start();
    assertTrue(game.mayHit(ROSE, BLUE));
    assertFalse(game.mayHit(RED, ROSE));
    assertFalse(game.mayHit(VISITOR, BLUE));

    game.defeat(ROSE);
    table.assign(match(State.RUNNING, RED, ROSE, BLUE));
    assertFalse(game.mayHit(ROSE, BLUE), "an assignment that lags revives nobody");
    assertFalse(game.mayHit(BLUE, ROSE));
  }

  @Test
  void quittingLoses() {
    start();
    table.assign(match(State.RUNNING, RED, ROSE));
    assertEquals(List.of(REDS_WIN), table.calls);
  }

  @Test
  void aPlayerWhoIsAwayHasNotLostAndFightsOnWhenBack() {
    start();
    table.assign(match(State.RUNNING, Set.of(BLUE), RED, ROSE));
    game.joined(BLUE);
    assertEquals(List.of(), table.calls);
    assertEquals(Set.of(), table.spectators);
    assertTrue(game.mayHit(BLUE, RED));
  }

  @Test
  void theTimeLimitIsADraw() {
    start();
    table.pass(TIMING.limit());
    assertEquals(List.of("gameFinished {\"winners\":[]}"), table.calls);
    assertFalse(game.mayHit(RED, BLUE));
  }

  @Test
  void aCountdownThatLosesItsOpponentBeginsAgainWithTheNext() {
    countDown();
    table.assign(match(State.WAITING, RED, ROSE));
    table.pass(TIMING.countdown());
    assertEquals(List.of(), table.calls);
    assertEquals("Waiting for more players.", table.heard(RED).get(1));

    table.assign(match(State.WAITING, RED, ROSE, BLUE));
    table.pass(TIMING.countdown());
    assertEquals(List.of("gameStarting"), table.calls);
  }

  @Test
  void aMatchThatLocksWithOneTeamIsCancelled() {
    countDown();
    table.pass(TIMING.countdown());
    table.locked.complete(match(State.STARTING, RED, ROSE));
    assertEquals(List.of("gameStarting", "gameCancelled too few players at the start"), table.calls);
  }

  @Test
  void aMatchThatSpawnerEndsHasNoResult() {
    start();
    table.assign(match(State.FAILED, RED));
    table.pass(TIMING.limit());
    assertEquals(List.of(), table.calls);
  }

  @Test
  void visitorsWatch() {
    table.players.add(VISITOR);
    start();
    UUID late = new UUID(0, 5);
    game.joined(late);
    assertEquals(Set.of(VISITOR, late), table.spectators);
  }
}
