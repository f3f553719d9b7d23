package spawner.bridge.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.testing.Tests.PATIENT;
import static spawner.bridge.testing.Tests.await;
import static spawner.bridge.testing.Tests.awaitValue;
import static spawner.bridge.testing.Tests.eventually;
import static spawner.bridge.testing.Tests.failureOf;
import static spawner.bridge.testing.Tests.newPlayers;
import static spawner.bridge.testing.Tests.next;
import static spawner.bridge.testing.Tests.silentLog;

import com.google.gson.JsonParser;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.Assignment;
import spawner.bridge.Assignment.State;
import spawner.bridge.Spawner;
import spawner.bridge.SpawnerException;
import spawner.bridge.Teams;
import spawner.bridge.Ticket;
import spawner.bridge.link.Settings;
import spawner.bridge.proxy.Messages;
import spawner.bridge.proxy.PlayerCommands;
import spawner.bridge.proxy.ProxyBridge;
import spawner.bridge.testing.FakeProxy;
import spawner.bridge.testing.FakeServer;

/**
 * Plays on a real Spawner, which {@code go test ./e2e -run Java} provides; its name keeps other test
 * runs from picking it up. The group {@code squads} has two teams of three, and starts from one in each.
 */
class WholeMatch {
  private final Network network = new Network();
  private final PlayerCommands commands = network.bridge.commands();
  private final List<UUID> players = newPlayers(4);
  private final UUID first = players.get(0);
  private final UUID second = players.get(1);
  private final List<UUID> pair = players.subList(2, 4);
  private FakeServer lobby;

  @AfterEach
  void close() {
    network.close();
  }

  @Test
  void playersQueuePlayAndReturnThroughTwoCrashesOfTheController() throws Exception {
    lobby = network.boot("lobby");
    players.forEach(network::login);
    network.awaitOn(lobby, players);
    FakeServer arena = network.boot("squads");

    queueAndLeave();
    gatherWithBackfill(arena);
    playToTheEnd(arena);
    cancelInTheLobby(network.boot("squads"));
    walkOutAndDisconnect(network.boot("squads"));
    lobby.awaitHeartbeat();
  }

  @Test
  void aControllerWithAnotherKeyIsNotTrusted() {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.put("SPAWNER_PIN", "sha256//" + "A".repeat(43) + "=");
    BlockingQueue<String> complaints = new LinkedBlockingQueue<>();
    Logger log = silentLog();
    log.setFilter(entry -> complaints.add(entry.getMessage()));
    variables.compute("SPAWNER_URL", (name, urls) -> urls.substring(urls.indexOf(',') + 1));

    var misled = new ProxyBridge(Settings.of(variables), new FakeProxy(), Messages.defaults(), PATIENT, log);
    String complaint = next(complaints);
    misled.close();

    assertTrue(complaint.contains("not the pinned controller: its key is " + System.getenv("SPAWNER_PIN")), complaint);
  }

  private void queueAndLeave() throws Exception {
    assertEquals(List.of("squads"), commands.games("sq"));
    commands.leave(first);
    assertTold(first, "You are not in a queue.");
    commands.play(first, "chess");
    assertTold(first, "There is no game called chess. Choose one of: squads");

    for (String party : List.of("a/b %2F+?#\u00fc", "..")) {
      String id = await(lobby.bridge.enqueue("squads", party, List.of(first)));
      var waiting = new Ticket.Wait("MORE_PLAYERS", "needs 1 more player");
      assertEquals(Optional.of(new Ticket(id, "squads", party, List.of(first), 1, waiting)), await(lobby.bridge.ticketOf(first)));
      commands.play(first, "squads");
      assertTold(first, "You are already in the queue for squads. Use /leave first.");
      commands.leave(first);
      assertTold(first, "You have left the queue for squads.");
    }
  }

  private void gatherWithBackfill(FakeServer arena) throws Exception {
    play(first, second);
    Teams early = Teams.none().fit(assignmentWith(arena, 2)).orElseThrow();
    assertNotEquals(early.teamOf(first), early.teamOf(second));
    assertFalse(await(arena.bridge.leave("squads", first.toString())), "it is too late to leave");
    assertEquals(SpawnerException.CONFLICT, failureOf(arena.bridge.gameStarted()).code());

    network.controller("kill");
    var ticket = lobby.bridge.enqueue("squads", "friends", pair);
    network.controller("start");

    Assignment full = assignmentWith(arena, 4);
    assertEquals(await(ticket), full.players().get(3).ticketId());
    assertTrue(full.lockEligible());
    Teams teams = early.fit(full, List.of(1, 3)).orElseThrow();
    assertEquals(early.teamOf(first), teams.teamOf(first));
    assertEquals(teams.teamOf(pair.get(0)), teams.teamOf(pair.get(1)));
    assertEquals(Set.copyOf(players), Set.copyOf(arena.players()));
  }

  private void playToTheEnd(FakeServer arena) throws Exception {
    Spawner game = arena.bridge;
    Assignment locked = await(game.gameStarting());
    assertEquals(State.STARTING, locked.state());
    assertFalse(locked.acceptingTickets());
    await(game.gameStarted());
    game.eliminate(second);
    assertEquals(Optional.empty(), await(game.ticketOf(second)), "an eliminated player is free to queue");
    assignmentWith(arena, 3);

    network.controller("kill");
    var finished = game.gameFinished(JsonParser.parseString("{\"winner\":\"<r\u00f8d>\",\"mvp\":null}"));
    var sent = game.sendToHub(players);
    assertEquals(State.RUNNING, game.currentAssignment().orElseThrow().state(), "the game goes on without a controller");
    network.controller("start");

    await(finished);
    assertEquals(players, await(sent).acceptedPlayers());
    network.awaitOn(lobby, players);
    eventually("the proxy to drop the arena", () -> !network.lists(arena));
  }

  private void cancelInTheLobby(FakeServer arena) throws Exception {
    play(first, second);
    assignmentWith(arena, 2);

    await(arena.bridge.gameCancelled("the map is broken"));

    assertTold(first, "Your match of squads was cancelled.");
    assertTold(second, "Your match of squads was cancelled.");
    network.awaitOn(lobby, players);
  }

  private void walkOutAndDisconnect(FakeServer arena) throws Exception {
    play(first, second);
    assignmentWith(arena, 2);
    commands.leave(first);
    assertTold(first, "You already have a match of squads. Once there, use /hub to leave it.");
    await(arena.bridge.gameStarting());

    commands.hub(first);
    network.awaitOn(lobby, List.of(first));
    assertEquals(second, assignmentWith(arena, 1).connected().get(0).playerId());
    commands.hub(first);
    assertTold(first, "You are already in a hub.");

    await(network.bridge.matchmaking().enqueue("squads", "friends", pair));
    network.logout(pair.get(0));
    assertTold(pair.get(1), "You are out of the queue for squads, because one of your party left.");
  }

  private void play(UUID... solos) {
    for (UUID player : solos) {
      commands.play(player, "squads");
    }
  }

  /** Passes over other lines: how many a waiting player gets depends on how long the wait is. */
  private void assertTold(UUID player, String message) {
    eventually('"' + message + '"', () -> message.equals(network.chat(player).poll()));
  }

  private static Assignment assignmentWith(FakeServer arena, int connected) {
    return awaitValue(
        connected + " connected players",
        () -> arena.bridge.currentAssignment().filter(assignment -> assignment.connectedPlayerCount() == connected));
  }
}
