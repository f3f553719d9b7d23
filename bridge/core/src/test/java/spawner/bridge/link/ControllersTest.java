package spawner.bridge.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.testing.Tests.PATIENT;
import static spawner.bridge.testing.Tests.await;
import static spawner.bridge.testing.Tests.silentLog;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import spawner.bridge.testing.ScriptedController;

class ControllersTest {
  private static CompletableFuture<Reply> begin(Controllers controllers, Request request, Duration wait) {
    var reply = new CompletableFuture<Reply>();
    new Thread(
            () -> {
              try {
                reply.complete(controllers.call(request, wait, System.nanoTime(), () -> true));
              } catch (InterruptedException e) {
                reply.completeExceptionally(e);
              }
            })
        .start();
    return reply;
  }

  @Test
  void aHeldReadMovesOnAsSoonAsAnotherCallGetsNoAnswer() throws Exception {
    try (var first = new ScriptedController();
        var second = new ScriptedController()) {
      var controllers = new Controllers(ScriptedController.settings(first, second), PATIENT, silentLog());
      var read = begin(controllers, Request.of("GET", "/news"), Duration.ofHours(1));
      first.read();

      var write = begin(controllers, Request.of("POST", "/heartbeat"), Duration.ZERO);
      first.write().exchange().close();
      second.write().accept();
      second.read().answer(200, "{}");

      assertEquals(202, await(write).status());
      assertEquals(200, await(read).status());
    }
  }
}
