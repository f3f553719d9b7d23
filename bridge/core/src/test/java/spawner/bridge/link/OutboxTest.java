package spawner.bridge.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.testing.Tests.HASTY;
import static spawner.bridge.testing.Tests.PATIENCE;
import static spawner.bridge.testing.Tests.PATIENT;
import static spawner.bridge.testing.Tests.await;
import static spawner.bridge.testing.Tests.failureOf;
import static spawner.bridge.testing.Tests.silentLog;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import spawner.bridge.SpawnerException;
import spawner.bridge.testing.ScriptedController;
import spawner.bridge.testing.ScriptedController.Call;

class OutboxTest {
  private final ScriptedController first = new ScriptedController();
  private final ScriptedController second = new ScriptedController();
  private Outbox outbox;

  OutboxTest() throws IOException {}

  private void open(Pace pace) {
    outbox = new Outbox(new Controllers(ScriptedController.settings(first, second), pace, silentLog()), pace, silentLog());
  }

  private static Request post(String name) {
    return Request.of("POST", "/%s", name);
  }

  @AfterEach
  void close() {
    outbox.close(Duration.ZERO).join();
    first.close();
    second.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {429, 500, 502, 503, 504})
  void retriesOnTheNextControllerUnderTheSameIdAndStaysThere(int status) throws Exception {
    open(PATIENT);
    var early = outbox.insist(post("early"));
    outbox.insist(post("late"));

    Call failed = first.write().answer(status, "away");
    Call repeated = second.write().accept();

    assertEquals(202, await(early).status());
    assertEquals("/api/v1/early", repeated.target());
    assertEquals(failed.header("X-Request-Id"), repeated.header("X-Request-Id"));
    assertNull(failed.header("X-Request-Retry"));
    assertEquals("true", repeated.header("X-Request-Retry"));
    assertEquals("/api/v1/late", second.write().target());
  }

  @Test
  void saysHowLongARequestHasWaitedButNotFromBeforeAnEarlierAsk() throws Exception {
    open(PATIENT);
    outbox.insist(post("slow"));
    outbox.insist(post("late"));
    outbox.ask(post("enqueue"), PATIENCE);
    outbox.insist(post("disconnect"));

    Call slow = first.write();
    Thread.sleep(100);
    slow.accept();
    assertTrue(Long.parseLong(first.write().accept().header("X-Request-Age")) >= 100);

    Call enqueue = first.write();
    long queued = System.nanoTime();
    enqueue.accept();
    long age = Long.parseLong(first.write().header("X-Request-Age"));
    assertTrue(age <= Duration.ofNanos(System.nanoTime() - queued).toMillis());
  }

  @Test
  void leavesAControllerThatDropsTheConnection() throws Exception {
    open(PATIENT);
    outbox.insist(post("a"));

    Call dropped = first.write();
    dropped.exchange().close();

    assertEquals(dropped.header("X-Request-Id"), second.write().header("X-Request-Id"));
  }

  @Test
  void leavesAControllerThatIsFrozen() {
    open(HASTY);
    Request request = post("a");
    outbox.insist(request);

    assertEquals(request.id().toString(), second.write().header("X-Request-Id"));
  }

  @Test
  void leavesAControllerThatFreezesHalfwayThroughItsReply() throws Exception {
    open(HASTY);
    var reply = outbox.insist(post("a"));

    first.write().begin(202, "{\"acce");

    assertEquals("/api/v1/a", second.write().target());
    assertFalse(reply.isDone());
  }

  @Test
  void aRefusalIsFinalAndSaysWhy() throws Exception {
    open(PATIENT);
    var refused = outbox.insist(post("a"));
    outbox.insist(post("b"));

    first.write().answer(409, "{\"error\":\"CONFLICT\",\"message\":\"too late\"}");

    var refusal = assertThrows(SpawnerException.class, await(refused)::check);
    assertEquals("CONFLICT: too late", refusal.code() + ": " + refusal.getMessage());
    assertEquals("/api/v1/b", first.write().target());
  }

  @Test
  void aRequestThatAlwaysBreaksTheControllerBlocksNoOther() throws Exception {
    open(PATIENT);
    var poison = outbox.insist(post("poison"));
    outbox.insist(post("sound"));

    first.write().answer(500, "");
    second.write().answer(500, "");
    first.write().answer(500, "");

    assertEquals(500, await(poison).status());
    assertEquals("/api/v1/sound", first.write().target());
  }

  @Test
  void aQuestionThatWaitedTooLongIsNeverSent() throws Exception {
    open(PATIENT);
    outbox.insist(post("stuck"));

    assertEquals(SpawnerException.UNAVAILABLE, failureOf(outbox.ask(post("stale"), Duration.ofMillis(1))).code());
    outbox.insist(post("fresh"));
    first.write().accept();

    assertEquals("/api/v1/fresh", first.write().target());
  }

  @Test
  void aFullBacklogTakesOnlyWhatMustNotBeLost() {
    open(PATIENT);
    for (int n = 0; n <= Outbox.BACKLOG_LIMIT; n++) {
      outbox.offer(post("join"));
    }

    assertTrue(outbox.offer(post("join")).isCompletedExceptionally());
    assertFalse(outbox.insist(post("results")).isDone());
  }

  @Test
  void closingSendsWhatIsLeft() throws Exception {
    open(PATIENT);
    outbox.insist(post("a"));
    var last = outbox.insist(post("b"));

    var closed = outbox.close(PATIENCE);
    first.write().accept();
    assertFalse(closed.isDone());
    first.write().accept();

    await(closed);
    assertEquals(202, await(last).status());
  }

  @Test
  void closingInAnOutageLeavesNobodyWaiting() throws Exception {
    open(PATIENT);
    var sent = outbox.insist(post("a"));
    var waiting = outbox.insist(post("b"));
    first.write();

    await(outbox.close(Duration.ZERO));

    assertEquals(SpawnerException.UNAVAILABLE, failureOf(sent).code());
    assertEquals(SpawnerException.UNAVAILABLE, failureOf(waiting).code());
    assertEquals(SpawnerException.UNAVAILABLE, failureOf(outbox.insist(post("c"))).code());
  }
}
