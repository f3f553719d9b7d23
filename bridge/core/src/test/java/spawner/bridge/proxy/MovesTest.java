package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.hub;
import static spawner.bridge.proxy.Lines.registered;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.transfer;
import static spawner.bridge.proxy.Lines.unregistered;
import static spawner.bridge.testing.FakeProxy.plain;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import net.kyori.adventure.text.Component;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Hub {@code a} is the emptier, and so the first choice. */
class MovesTest extends StreamRig {
  private static final String LOST = "v-b: Your server went away, so you were moved to a hub.";
  private static final Outcome BANNED = new Outcome.Refused(Component.text("Banned"));

  @BeforeEach
  void openTwoHubs() {
    hear(snapshot(1, hub("a", 0, 9), hub("b", 5, 9), game("arena")));
  }

  private CompletableFuture<Destination> kick(String server, String reason) {
    return moves.afterKick(player, server, Optional.ofNullable(reason).map(Component::text));
  }

  private static String describe(CompletableFuture<Destination> future) {
    Destination destination = future.getNow(null);
    if (destination instanceof Destination.Server hub) {
      return hub.server() + ": " + plain(hub.greeting());
    }
    if (destination instanceof Destination.Out out) {
      return "out: " + plain(out.reason());
    }
    return destination instanceof Destination.NoHub none ? "no hub: " + plain(none.reason()) : "undecided";
  }

  @Test
  void aHubThatKicksAndLivesOnMeantIt() {
    var destination = kick("v-a", "<red>No spam");
    pass(Pings.STOPPING);

    assertEquals("out: <red>No spam", describe(destination));
  }

  @Test
  void aHubThatKicksAndThenClosesItsPortWasStopping() {
    var destination = kick("v-a", "Server closed");
    kill("a");
    pass(Pings.STOPPING);

    assertEquals(LOST, describe(destination));
  }

  @Test
  void aHubThatSpawnerStopsMayTakeItsTime() {
    hear(unregistered(2, "a"));

    assertEquals(LOST, describe(kick("v-a", "Server closed")));
  }

  @Test
  void aCrashFallsBackAtOnce() {
    assertEquals(LOST, describe(kick("v-a", null)));
  }

  @Test
  void aKickFromAGameLeadsToAHubWithItsReason() {
    assertEquals("v-a: You were moved to a hub: Idle", describe(kick("v-arena", "Idle")));
  }

  @Test
  void theReasonIsKeptIfTheFirstHubIsDeadToo() {
    kick("v-arena", "Idle");

    assertEquals("v-b: You were moved to a hub: Idle", describe(kick("v-a", null)));
  }

  @Test
  void aLoginThatAHubRefusesIsOutUnlessTheHubWasFull() {
    moves.afterLogin(player);
    var banned = kick("v-a", "Banned");
    pass(Pings.STOPPING);
    assertEquals("out: Banned", describe(banned));

    moves.forget(player);
    moves.afterLogin(player);
    hear(registered(2, hub("a", 9, 9)));

    assertEquals("v-b: ", describe(kick("v-a", "The server is full")));
  }

  @Test
  void aLoginPassesOverAHubThatHasJustFrozen() {
    freeze("a");

    var first = moves.afterLogin(player);
    pass(Pings.PROMPT);

    assertEquals("v-b: ", describe(first));
    assertEquals("v-b: ", describe(moves.afterLogin(player)), "the next one does not wait");
  }

  @Test
  void aLoginWaitsForTheOnlyHubIfItIsSlowButNotForEver() {
    hear(unregistered(2, "b"));
    freeze("a");
    var early = moves.afterLogin(player);
    pass(Moves.PATIENCE);
    assertEquals("no hub: No hub can take you right now. Please try again in a moment.", describe(early));

    var late = moves.afterLogin(player);
    run(5);
    assertFalse(late.isDone());
    thaw("a");
    run(1);

    assertEquals("v-a: ", describe(late));
  }

  @Test
  void aHubWithItsStatusTurnedOffStillGetsPlayers() {
    kill("a");
    proxy.whereabouts.put(player, "v-a");
    run(30);

    assertNoConnection();
    assertEquals("v-a: ", describe(moves.afterLogin(player)));
  }

  @Test
  void aReturnToAFrozenHubGoesToAnother() {
    proxy.whereabouts.put(player, "v-arena");
    freeze("b");

    hear(transfer(player, 10, "b", "arena"));
    pass(Pings.PROMPT);

    proxy.complete(onlyConnection("v-a"));
    assertTold("You were moved to a hub.");
  }

  @Test
  void aReturnToADeadHubGoesToAnother() {
    proxy.whereabouts.put(player, "v-arena");

    hear(transfer(player, 10, "b", "arena"));
    onlyConnection("v-b").outcome().complete(Outcome.UNREACHABLE);

    onlyConnection("v-a");
  }

  @Test
  void aReturnThatTheHubRefusesIsAKick() {
    proxy.whereabouts.put(player, "v-arena");

    hear(transfer(player, 10, "a", "arena"));
    onlyConnection("v-a").outcome().complete(BANNED);
    pass(Pings.STOPPING);

    assertNoConnection();
    assertEquals(Map.of(player, "Banned"), proxy.disconnected);
  }

  @Test
  void aPlayerOnNoServerWhomNoHubTakesIsToldWhy() {
    proxy.whereabouts.put(player, "v-arena");
    commands.hub(player);
    proxy.whereabouts.remove(player);

    onlyConnection("v-a").outcome().complete(Outcome.UNREACHABLE);
    onlyConnection("v-b").outcome().complete(Outcome.UNREACHABLE);

    assertEquals(Map.of(player, "No hub can take you right now. Please try again in a moment."), proxy.disconnected);
  }

  @Test
  void aKickEndsTheMoveThatWasUnderWay() {
    proxy.whereabouts.put(player, "v-arena");
    hear(transfer(player, 10, "a", "arena"));

    kick("v-arena", null);

    assertEquals(List.of(player), proxy.aborted);
    onlyConnection("v-a");
  }

  @Test
  void hubSaysWhatIsTrueEachTime() {
    proxy.whereabouts.put(player, "v-arena");

    commands.hub(player);
    commands.hub(player);
    proxy.complete(onlyConnection("v-a"));
    commands.hub(player);

    assertTold("You are already being moved.", "You were moved to a hub.", "You are already in a hub.");
  }

  @Test
  void hubLeadsOffAFrozenHub() {
    proxy.whereabouts.put(player, "v-a");
    freeze("a");

    commands.hub(player);
    pass(Pings.PROMPT);

    onlyConnection("v-b");
  }

  @Test
  void hubThatIsRefusedLeavesThePlayerInTheGame() {
    proxy.whereabouts.put(player, "v-arena");

    commands.hub(player);
    onlyConnection("v-a").outcome().complete(BANNED);
    pass(Pings.STOPPING);

    assertTold("The hub did not let you in: Banned");
    assertEquals(Map.of(), proxy.disconnected);
  }
}
