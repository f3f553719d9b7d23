package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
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
import java.util.Optional;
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
    eventually("the games", () -> !bridge.commands().games("").isEmpty());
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
    assertEquals(List.of("squads"), commands.games("Sq"));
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
  void connectingToAMinigameQueues() {
    commandsInTheHub();

    assertEquals(Optional.empty(), bridge.playerConnecting(player, "duel"));

    assertEquals("duel", first.write().answer(201, "{entryId:t, state:QUEUED}").json().get("groupId").getAsString());
  }

  @Test
  void reportsALoginEachArrivalAndTheDisconnect() {
    commandsInTheHub();
    bridge.playerLoggingIn(new Login(player, ".Bedrock Ben"));
    bridge.playerConnected(player);
    bridge.playerDisconnected(player);

    assertEquals("{\"name\":\".Bedrock Ben\"}", first.write().accept().body());
    assertEquals("hub", first.write().accept().json().get("instanceId").getAsString());
    assertEquals("/api/v1/proxy/players/" + player + "/disconnected?proxyId=game1", first.write().accept().target());
  }

  @Test
  void aLoginThatReachedNoServerIsNoDisconnect() {
    PlayerCommands commands = commandsInTheHub();
    bridge.playerLoggingIn(new Login(player, "Twice"));
    bridge.playerDisconnected(player);
    commands.play(player, "duel"); // It is sent after all else of this player.

    first.write().accept();
    assertEquals("/api/v1/queue/entries", first.write().answer(201, "{entryId:t, state:QUEUED}").target());
  }

  @Test
  void staffMayUseOnlyTheVerbsThatTheyWereGranted() {
    commandsInTheHub();
    assertFalse(bridge.staff().isStaff(player));
    proxy.permissions.add("spawner.staff.send");

    bridge.staff().run(player, "kick Alex");
    assertTold("/spawner send <player> <group or server>");
    assertEquals(List.of("send"), bridge.staff().suggest(player, ""));
    assertEquals(List.of("squads"), bridge.staff().suggest(player, "send Alex s"));

    bridge.staff().run(player, "send ../Alex  lobby");
    Call call = first.write().answer(409, "{error:CONFLICT, message:'the <red>player is not online'}");
    assertEquals("/api/v1/players/%2E%2E%2FAlex/send", call.target());
    assertEquals("{\"to\":\"lobby\",\"by\":\"" + player + "\"}", call.body());
    assertTold("That did not work: the <red>player is not online");
  }

  @Test
  void takesNoCommandThatAnotherPluginHas() {
    open(PATIENCE);

    List<ProxyCommand> ours = bridge.commandsBeside(Set.of("party", "hub")::contains);

    assertEquals(List.of("play", "leave", "duel", "watch", "spawner"), ours.stream().map(ProxyCommand::name).toList());
  }

  private void type(String name, String line) {
    bridge.commandsBeside(other -> !other.equals(name)).get(0).action().accept(player, line);
  }

  @Test
  void aDenialIsWordedByTheProxyAndAnUnknownOneShowsNoInternals() {
    commandsInTheHub();

    type("party", "INVITE  .Bedrock Ben");
    Call call = first.write().answer(409, "{error:CONFLICT, message:internals, denial:PARTY_FULL}");
    assertEquals("{\"player\":\".Bedrock Ben\"}", call.body());
    assertTold("The party is full.");

    type("party", "warp");
    first.write().answer(409, "{error:CONFLICT, message:internals, denial:OF_A_NEWER_CONTROLLER}");
    assertTold("Matchmaking is not available right now. Please try again in a moment.");
  }

  @Test
  void duelAcceptsOnlyAChallengeOfThatPlayerToThatGame() {
    commandsInTheHub();
    UUID alex = UUID.randomUUID();
    String profile = "{playerId:'%s', invitations:[{from:{playerId:'%s', name:Alex}, groupId:duel}]}".formatted(player, alex);

    type("duel", "alex squads");
    first.read().answer(200, profile);
    assertEquals("/api/v1/players/" + player + "/challenge", first.write().answer(200, "{groupId:squads}").target());
    assertTold("You have challenged alex to squads. They have a minute to accept.");

    type("duel", "alex");
    first.read().answer(200, profile);
    String accepted = "{'teams':[['%s'],['%s']],'duel':true,'groupId':'duel'}".formatted(alex, player);
    assertEquals(accepted.replace('\'', '"'), first.write().answer(201, "{sessionId:s}").body());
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
