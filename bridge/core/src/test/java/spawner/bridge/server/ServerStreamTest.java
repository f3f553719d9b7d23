package spawner.bridge.server;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.testing.Tests.PATIENT;
import static spawner.bridge.testing.Tests.await;
import static spawner.bridge.testing.Tests.eventually;
import static spawner.bridge.testing.Tests.failureOf;
import static spawner.bridge.testing.Tests.silentLog;

import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.link.Settings;
import spawner.bridge.testing.FakeServer;
import spawner.bridge.testing.ScriptedController;
import spawner.bridge.testing.ScriptedController.Call;
import spawner.bridge.testing.ScriptedStream;

class ServerStreamTest {
  private static final String ACCEPTED = "{\"answers\":[{\"status\":202}]}";

  private final ScriptedController controller = new ScriptedController();
  private final ScriptedStream streams = new ScriptedStream(controller);
  private final Settings settings =
      Settings.of(Map.of("SPAWNER_URL", streams.url(), "SPAWNER_INSTANCE_ID", "game1", "SPAWNER_TOKEN", "token", "SPAWNER_GROUP", "duel"));
  private final FakeServer server = new FakeServer(settings, PATIENT, silentLog());
  private final ServerBridge bridge = server.bridge;
  private final UUID player = UUID.randomUUID();
  private ScriptedStream.End stream;

  ServerStreamTest() throws IOException {}

  @BeforeEach
  void beginMatch() throws Exception {
    connect(10);
  }

  @AfterEach
  void close() throws Exception {
    server.close();
    streams.close();
    controller.close();
  }

  private void connect(long version) throws IOException {
    stream = streams.next();
    stream.send(
        """
        {"assignment":{"sessionId":"s1","groupId":"duel","state":"RUNNING","revision":1,"version":%d,
         "feasibleProfiles":[],"players":[]},"fromANewerController":1}"""
            .formatted(version));
    eventually("the assignment", () -> bridge.currentAssignment().filter(a -> a.version() == version).isPresent());
  }

  private static List<String> types(List<JsonObject> reports) {
    return reports.stream().map(report -> report.get("type").getAsString()).toList();
  }

  @Test
  void reportsThatPileUpShareAMessageAndEachGetsItsOwnAnswer() throws Exception {
    bridge.playerJoined(player);
    assertFalse(stream.reports().get(0).has("retry"));
    var refused = bridge.eliminate(player);
    var finished = bridge.gameFinished(new JsonPrimitive("two\nlines"));
    stream.send(ACCEPTED);

    assertEquals(List.of("PLAYER_ELIMINATED", "GAME_FINISHED"), types(stream.reports()));
    stream.send("{\"answers\":[{\"status\":409,\"error\":\"CONFLICT\",\"message\":\"no member\"},{\"status\":202}]}");

    assertEquals("CONFLICT", failureOf(refused).code());
    await(finished);
    assertTrue(controller.reads.isEmpty() && controller.writes.isEmpty());
  }

  @Test
  void whatAStreamLeftUnansweredIsSentAgainInOrderUnderItsId() throws Exception {
    bridge.playerJoined(player);
    stream.reports();
    bridge.gameStarted();
    bridge.eliminate(player);
    bridge.playerLeft(player);
    stream.send(ACCEPTED);
    List<JsonObject> batch = stream.reports();
    stream.send("{\"answers\":[{\"status\":202},{\"status\":503,\"error\":\"UNAVAILABLE\"}]}");

    Call alone = controller.write().accept();
    assertEquals(batch.get(1).get("requestId").getAsString(), alone.header("X-Request-Id"));
    assertEquals("true", alone.header("X-Request-Retry"));
    JsonObject rest = batch.get(2);
    rest.addProperty("retry", true);
    rest.remove("age");
    List<JsonObject> again = stream.reports();
    again.forEach(report -> report.remove("age"));
    assertEquals(List.of(rest), again);

    stream.socket().close();
    assertEquals(rest.get("requestId").getAsString(), controller.write().accept().header("X-Request-Id"));
    connect(11);
  }

  @Test
  void aReportThatHadToWaitSaysHowLong() throws Exception {
    bridge.playerJoined(player);
    stream.reports();
    var late = bridge.eliminate(player);
    Thread.sleep(20);
    stream.send(ACCEPTED);

    assertTrue(stream.reports().get(0).get("age").getAsLong() >= 10);
    stream.send(ACCEPTED);
    await(late);
  }

  @Test
  void aCallOfAnotherRouteAndLargeResultsKeepTheirPlaces() throws Exception {
    bridge.playerJoined(player);
    stream.reports();
    bridge.gameFinished(new JsonPrimitive("x".repeat(100_000)));
    bridge.sendToHub(List.of(player));
    var last = bridge.eliminate(player);
    stream.send(ACCEPTED);

    assertEquals("GAME_FINISHED", controller.write().accept().type());
    assertEquals("/api/v1/instances/game1/hub-transfers", controller.write().accept().target());
    assertEquals(List.of("PLAYER_ELIMINATED"), types(stream.reports()));
    stream.send(ACCEPTED);
    await(last);
  }
}
