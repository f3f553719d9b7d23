package spawner.bridge.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.testing.Tests.PATIENCE;
import static spawner.bridge.testing.Tests.eventually;
import static spawner.bridge.testing.Tests.next;
import static spawner.bridge.testing.Tests.silentLog;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.testing.ScriptedController;

class ReporterTest {
  private static final Pace PACE = new Pace(PATIENCE, PATIENCE, Duration.ZERO, PATIENCE, PATIENCE, PATIENCE, Duration.ofMillis(20));

  private final ScriptedController controller = new ScriptedController();
  private final Logger log = silentLog();
  private final Outbox outbox = new Outbox(new Controllers(ScriptedController.settings(controller), PACE, log), PACE, log);
  private final Reporter reporter = new Reporter("hub", outbox, PACE, log);
  private final BlockingQueue<Runnable> gameThread = new LinkedBlockingQueue<>();

  ReporterTest() throws IOException {}

  @AfterEach
  void close() {
    reporter.stop();
    outbox.close(Duration.ZERO).join();
    controller.close();
  }

  @Test
  void aGameThreadThatTakesNoHeartbeatIsReported() throws Exception {
    reporter.ready(gameThread::add, () -> Reporter.heartbeat(List.of()));
    assertEquals("SERVER_READY", controller.write().accept().type());
    assertEquals("SERVER_HUNG", controller.write().accept().type());

    next(gameThread).run();

    assertEquals("HEARTBEAT", controller.write().accept().type());
  }

  @Test
  void aHangThatEndsBeforeAControllerAnswersIsNotReported() throws Exception {
    var noticed = new AtomicBoolean();
    log.setFilter(warning -> !noticed.getAndSet(true));
    reporter.ready(gameThread::add, () -> Reporter.heartbeat(List.of()));
    var unanswered = controller.write();
    eventually("the hang to be noticed", noticed::get);

    next(gameThread).run();
    unanswered.accept();

    assertEquals("HEARTBEAT", controller.write().accept().type());
  }
}
