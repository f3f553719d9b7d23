package spawner.bridge.server;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.testing.Tests.PATIENT;
import static spawner.bridge.testing.Tests.await;
import static spawner.bridge.testing.Tests.failureOf;
import static spawner.bridge.testing.Tests.next;
import static spawner.bridge.testing.Tests.silentLog;

import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.Assignment;
import spawner.bridge.SpawnerException;
import spawner.bridge.testing.FakeServer;
import spawner.bridge.testing.ScriptedController;
import spawner.bridge.testing.ScriptedController.Call;

class ServerBridgeTest {
  private static final String NO_ASSIGNMENT = "{\"error\":\"NO_ASSIGNMENT\",\"message\":\"none\"}";

  private final ScriptedController controller = new ScriptedController();
  private final FakeServer server = new FakeServer(ScriptedController.settings(controller), PATIENT, silentLog());
  private final ServerBridge bridge = server.bridge;
  private final UUID player = UUID.randomUUID();

  ServerBridgeTest() throws IOException {}

  /** Lets every request succeed, so that closing waits for none. */
  @AfterEach
  void close() throws Exception {
    var closed = CompletableFuture.runAsync(server::close);
    while (!closed.isDone()) {
      Call call = controller.writes.poll(5, TimeUnit.MILLISECONDS);
      if (call != null) {
        call.accept();
      }
    }
    controller.close();
  }

  private static String assignment(String state, int revision, long version) {
    return """
        {"sessionId":"s1","groupId":"duel","state":"%s","revision":%d,"version":%d,
         "feasibleProfiles":[],"recommendedProfile":null,"players":[],"fromANewerController":1}"""
        .formatted(state, revision, version);
  }

  /** Answers the pending read, and returns once the game thread has dealt with the answer. */
  private Call serve(int status, String body) throws Exception {
    controller.read().answer(status, body);
    Call following = controller.read();
    controller.reads.add(following);
    return server.inTick(() -> following);
  }

  private void beginMatch() throws Exception {
    serve(200, assignment("WAITING", 1, 10));
  }

  @Test
  void anOldAssignmentThatArrivesLateChangesNothing() throws Exception {
    BlockingQueue<Assignment> heard = new LinkedBlockingQueue<>();
    bridge.onAssignment(heard::add);

    serve(200, assignment("RUNNING", 3, 20));
    Call afterOld = serve(200, assignment("WAITING", 3, 15));
    serve(200, assignment("TRANSFERRING", 1, 11));
    serve(404, NO_ASSIGNMENT);

    assertEquals(20, bridge.currentAssignment().orElseThrow().version());
    assertTrue(afterOld.target().contains("after=15&"), "it waits on the version that the controller has");
    serve(200, assignment("FINISHED", 3, 21));
    assertEquals(List.of(20L, 21L), heard.stream().map(Assignment::version).toList());
  }

  @Test
  void aMatchThatMayStillMoveElsewhereIsNotShown() throws Exception {
    serve(200, assignment("WAITING_FOR_INSTANCE", 1, 5));

    assertTrue(bridge.currentAssignment().isEmpty());
    assertEquals(SpawnerException.NO_ASSIGNMENT, failureOf(bridge.gameStarted()).code());
  }

  @Test
  void keepsReadingAfterAReplyThatMakesNoSense() throws Exception {
    serve(200, "<html>");
    serve(200, assignment("PAUSED", 1, 5));
    serve(401, "{\"error\":\"UNAUTHORIZED\"}");
    serve(200, assignment("WAITING", 1, 6));

    assertEquals(List.of(), bridge.currentAssignment().orElseThrow().recommendedProfile());
  }

  @Test
  void listenersRunOnTheGameThreadWhateverAnotherDoes() throws Exception {
    beginMatch();
    BlockingQueue<String> calls = new LinkedBlockingQueue<>();
    bridge.onAssignment(assignment -> List.of().get(1));
    var subscription = bridge.onAssignment(assignment -> calls.add(Thread.currentThread().getName() + assignment.version()));
    assertEquals(FakeServer.GAME_THREAD + 10, next(calls));

    serve(200, assignment("STARTING", 1, 11));
    subscription.cancel();
    serve(200, assignment("RUNNING", 1, 12));

    assertEquals(List.of(FakeServer.GAME_THREAD + 11), List.copyOf(calls));
  }

  @Test
  void anOutageHoldsUpNoCallAndReordersNoEvent() throws Exception {
    beginMatch();
    server.join(player);
    Call frozen = controller.write();
    CompletableFuture<String> finishedOn =
        server.inTick(
            () -> {
              bridge.gameStarted();
              bridge.eliminate(player);
              bridge.playerLeft(player);
              return bridge.gameFinished(new JsonPrimitive(1)).thenApply(done -> Thread.currentThread().getName());
            });

    frozen.answer(503, "");
    List<String> types = new ArrayList<>();
    while (types.size() < 5) {
      types.add(controller.write().accept().type());
    }

    assertEquals(List.of("PLAYER_JOINED", "GAME_STARTED", "PLAYER_ELIMINATED", "PLAYER_LEFT", "GAME_FINISHED"), types);
    assertEquals(FakeServer.GAME_THREAD, await(finishedOn));
  }

  @Test
  void startingYieldsTheAssignmentAfterTheLock() throws Exception {
    beginMatch();
    CompletableFuture<Assignment> locked = bridge.gameStarting();
    assertEquals("s1", controller.write().accept().json().get("sessionId").getAsString());

    serve(200, assignment("WAITING", 2, 11));
    assertFalse(locked.isDone());
    serve(200, assignment("STARTING", 2, 12));

    assertEquals(12, await(locked).version());
  }

  @Test
  void aLongReasonIsCutBetweenCharacters() throws Exception {
    beginMatch();
    String sword = Character.toString(0x1F5E1);

    bridge.gameCancelled("a" + sword.repeat(600));

    assertEquals("a" + sword.repeat(511), controller.write().accept().json().get("reason").getAsString());
  }

  @Test
  void isReadyOnlyAfterThePluginsPreparations() throws Exception {
    var map = new CompletableFuture<Void>();
    bridge.readyAfter(map);
    bridge.loaded();
    bridge.playerJoined(player);
    assertEquals("PLAYER_JOINED", controller.write().accept().type());

    map.complete(null);

    assertEquals("SERVER_READY", controller.write().accept().type());
    assertThrows(IllegalStateException.class, () -> bridge.readyAfter(map));
  }

  @Test
  void heartbeatsCarryTheRosterAndATpsThatWillBeAccepted() throws Exception {
    server.tps = new GameServer.Tps(2500, Double.NaN, 19.5);
    server.join(player);
    server.execute(bridge::loaded);
    controller.write().accept();
    controller.write().accept();

    String expected = "{type:HEARTBEAT, playerIds:['%s'], tps:{oneMinute:100, fiveMinutes:0, fifteenMinutes:19.5}}".formatted(player);
    assertEquals(JsonParser.parseString(expected), controller.write().answer(409, "").json());
    assertEquals("HEARTBEAT", controller.write().accept().type());
  }

  @Test
  void aServerWhoseGameThreadHangsFallsSilent() throws Exception {
    var thaw = new CompletableFuture<Void>();
    server.execute(thaw::join);
    bridge.loaded();
    assertEquals("SERVER_READY", controller.write().accept().type());

    assertNull(controller.writes.poll(10 * PATIENT.heartbeat().toMillis(), TimeUnit.MILLISECONDS));
    thaw.complete(null);

    assertEquals("HEARTBEAT", controller.write().accept().type());
  }
}
