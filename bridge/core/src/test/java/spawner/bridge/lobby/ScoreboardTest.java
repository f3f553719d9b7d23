package spawner.bridge.lobby;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.testing.Tests.PATIENT;
import static spawner.bridge.testing.Tests.await;
import static spawner.bridge.testing.Tests.silentLog;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.link.Controllers;
import spawner.bridge.link.Ladders;
import spawner.bridge.link.Outbox;
import spawner.bridge.testing.ScriptedController;

class ScoreboardTest {
  private static final UUID ALICE = UUID.randomUUID();

  private final ScriptedController controller = new ScriptedController();
  private final Controllers controllers = new Controllers(ScriptedController.settings(controller), PATIENT, silentLog());
  private final Ladders ladders = new Ladders(() -> new Outbox(controllers, PATIENT, silentLog()), PATIENT.patience());
  private final AtomicLong now = new AtomicLong();
  private final Scoreboard scoreboard = new Scoreboard(ladders, now::get);

  ScoreboardTest() throws IOException {}

  @AfterEach
  void close() {
    ladders.close();
    controller.close();
  }

  private List<String> show(String... requests) {
    return Stream.of(requests).map(request -> scoreboard.placeholder(Optional.of(ALICE), request).orElse("none")).toList();
  }

  /** Reads are made in order, so this also shows that no other was asked for. */
  private void answer(String target, int status, String body) throws Exception {
    var marker = ladders.outcomesOf("marker");
    assertEquals("/api/v1" + target, controller.read().answer(status, body).target());
    assertEquals("/api/v1/sessions/marker/outcomes", controller.read().answer(200, "[]").target());
    await(marker);
  }

  @Test
  void aPlayersFiguresAreReadOnceAndOutlastAFailure() throws Exception {
    String route = "/players/" + ALICE + "/standings";
    assertEquals(List.of("-", "-"), show("stat_sky_wars:rating", "rank_sky_wars:rating"));
    answer(route, 200, "{\"items\":[{\"groupId\":\"sky_wars\",\"figures\":{\"final_kills\":{\"value\":12,\"rank\":3}}}]}");
    assertEquals(
        List.of("12", "3", "-", "-", "none"),
        show("stat_sky_wars:final_kills", "rank_Sky_Wars:final_kills", "stat_sky_wars:rating", "stat_duel:wins", "stat_duel"));

    now.addAndGet(Duration.ofSeconds(30).toNanos());
    show("stat_sky_wars:final_kills");
    answer(route, 404, "");
    assertEquals(List.of("12"), show("stat_sky_wars:final_kills"));
  }

  @Test
  void allLinesOfALeaderboardShareOneRead() throws Exception {
    show("top_duel:rating:1:name", "top_duel:rating:2:value");
    answer("/groups/duel/leaderboard?by=rating&limit=100", 200, "{\"items\":[{\"name\":\"Alice\",\"value\":1600},{\"value\":1400}]}");
    assertEquals(
        List.of("Alice", "-", "1400", "-", "none"),
        show("top_duel:rating:1:name", "top_duel:rating:2:name", "top_duel:rating:2:value", "top_duel:rating:3:name", "top_duel:rating:0:name"));
  }
}
