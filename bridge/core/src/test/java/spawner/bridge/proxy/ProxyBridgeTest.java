package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.hub;
import static spawner.bridge.proxy.Lines.registered;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.transfer;
import static spawner.bridge.testing.Tests.PATIENCE;
import static spawner.bridge.testing.Tests.eventually;
import static spawner.bridge.testing.Tests.next;
import static spawner.bridge.testing.Tests.silentLog;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import net.kyori.adventure.text.Component;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.link.Pace;
import spawner.bridge.testing.FakeProxy;
import spawner.bridge.testing.ScriptedController;
import spawner.bridge.testing.ScriptedController.Call;

class ProxyBridgeTest {
  private final ScriptedController first = new ScriptedController();
  private final ScriptedController second = new ScriptedController();
  private final FakeProxy proxy = new FakeProxy();
  private final UUID player = UUID.randomUUID();
  private Duration command = PATIENCE;
  private ProxyBridge bridge;

  ProxyBridgeTest() throws IOException {}

  private void open(Duration quiet) {
    var pace = new Pace(PATIENCE, quiet, Duration.ZERO, PATIENCE, command, PATIENCE, PATIENCE);
    bridge = new ProxyBridge(ScriptedController.settings(first, second), proxy, Messages.defaults(), pace, silentLog());
  }

  @AfterEach
  void close() {
    bridge.close();
    first.close();
    second.close();
  }

  private static Call stream(ScriptedController controller, String... lines) {
    return controller.read().begin(200, String.join("\n\n", lines) + "\n\n");
  }

  private void awaitServers(String... names) {
    eventually("the servers " + List.of(names), () -> proxy.servers.keySet().equals(Set.of(names)));
  }

  @Test
  void aStreamThatFreezesIsTakenUpAtTheNextController() throws Exception {
    open(Duration.ofMillis(100));
    stream(first, snapshot(1, game("ghost")));

    stream(second, snapshot(2, game("a")));

    awaitServers("v-a");
  }

  @Test
  void everyKindOfBreakLeadsToAResync() throws Exception {
    open(PATIENCE);
    stream(first, snapshot(1, game("a")), registered(3, game("afterAGap")));
    stream(first, snapshot(4, game("b"))).exchange().close();
    second.read().answer(503, "");
    first.read().answer(401, "{\"error\":\"UNAUTHORIZED\"}");
    assertEquals(Set.of("v-b"), proxy.servers.keySet());

    stream(first, snapshot(5, game("c")));

    awaitServers("v-c");
  }

  @Test
  void readsAStreamOfAnyLength() throws Exception {
    open(PATIENCE);
    Call stream = stream(first, snapshot(1));
    for (int revision = 2; revision < 1000; revision++) {
      stream.send(registered(revision, game("a")) + "\n\n");
    }
    stream.send(registered(1000, game("last")) + "\n\n");

    awaitServers("v-a", "v-last");
  }

  @Test
  void aProxyThatSpawnerStartedIsReadyOnceItKnowsTheServers() throws Exception {
    open(PATIENCE);
    proxy.whereabouts.put(player, "v-a");
    bridge.listening();
    bridge.listening();
    assertNull(first.writes.poll(100, TimeUnit.MILLISECONDS));

    assertEquals("Bearer token", stream(first, snapshot(1)).header("Authorization"));

    assertEquals("SERVER_READY", first.write().accept().type());
    assertEquals("{\"type\":\"HEARTBEAT\",\"playerIds\":[\"" + player + "\"]}", first.write().accept().body());
  }

  @Test
  void tellsTheControllerOfAMoveThatItGivesUp() throws Exception {
    open(PATIENCE);
    proxy.whereabouts.put(player, "elsewhere");

    stream(first, snapshot(1, hub("hub", 0, 9)), transfer(player, 7, "hub", "a"));

    Call call = first.write().accept();
    assertEquals("/api/v1/proxies/game1/transfers/c7/players/" + player + "/abandon", call.target());
    assertEquals("{\"generation\":7}", call.body());
  }

  private PlayerCommands commandsInTheHub() {
    open(PATIENCE);
    proxy.whereabouts.put(player, "v-hub");
    stream(first, snapshot(1, hub("hub", 1, 9)));
    eventually("the games", () -> !bridge.commands().minigames("").isEmpty());
    return bridge.commands();
  }

  private void assertTold(String message) {
    assertEquals(message, next(proxy.chat(player)));
  }

  @Test
  void aCommandThatFailsShowsThePlayerNoInternals() {
    commandsInTheHub().play(player, "duel");
    first.write().answer(403, "{\"error\":\"FORBIDDEN\",\"message\":\"the token is dead\"}");

    assertTold("Matchmaking is not available right now. Please try again in a moment.");
  }

  @Test
  void playListsTheGamesEvenIfNoneHasAServer() {
    PlayerCommands commands = commandsInTheHub();

    commands.play(player, "");
    commands.play(player, "<red>chess");

    assertTold("Choose a game with /play: duel, squads");
    assertTold("There is no game called <red>chess. Choose one of: duel, squads");
    assertEquals(List.of("squads"), commands.minigames("Sq"));
  }

  @Test
  void playTakesANameInAnyCase() {
    commandsInTheHub().play(player, "Duel");

    assertEquals("duel", first.write().answer(201, "{entryId:t, state:QUEUED}").json().get("groupId").getAsString());
    assertTold("You are in the queue for duel. Use /leave to leave it.");
  }

  @Test
  void playInAMatchSaysSo() {
    commandsInTheHub().play(player, "duel");
    first.write().answer(201, "{entryId:t, state:SELECTED}");

    assertTold("You already have a match of duel. Once there, use /hub to leave it.");
  }

  @Test
  void playIsAnsweredThoughTheControllerIsFrozen() {
    command = Duration.ofMillis(1);

    commandsInTheHub().play(player, "duel");

    assertTold("Matchmaking is not available right now. Please try again in a moment.");
    assertTrue(Pace.USUAL.command().compareTo(Duration.ofSeconds(2)) < 0);
  }

  @Test
  void aRequestCarriesItsDeadlineUnlessTheClocksDiffer() {
    PlayerCommands commands = commandsInTheHub();
    long earliest = System.currentTimeMillis() + command.toMillis();
    commands.play(player, "duel");
    long latest = System.currentTimeMillis() + command.toMillis();

    long deadline = Long.parseLong(first.write().answer(408, "{error:DEADLINE_PASSED}").header("X-Request-Deadline"));

    assertTrue(earliest <= deadline && deadline <= latest);
    assertNull(first.write().answer(201, "{entryId:t, state:QUEUED}").header("X-Request-Deadline"));
    assertTold("You are in the queue for duel. Use /leave to leave it.");
  }

  @Test
  void tellsTheControllerOfARefusal() {
    open(PATIENCE);
    proxy.whereabouts.put(player, "v-hub");
    stream(first, snapshot(1, game("a")), transfer(player, 7, "a", null));

    next(proxy.connections).outcome().complete(new Outcome.Refused(Component.text("banned")));

    assertEquals("{\"generation\":7,\"refused\":true}", first.write().accept().body());
  }
}
