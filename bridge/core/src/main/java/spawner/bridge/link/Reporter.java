package spawner.bridge.link;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.gson.JsonObject;
import java.util.Collection;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.logging.Logger;
import spawner.bridge.SpawnerException;

/** Speaks for an instance, be it a game server or a proxy: its readiness, heartbeats and events. */
public final class Reporter {
  private static final int HANG_STEPS = 10;

  private final String instanceId;
  private final Outbox outbox;
  private final Pace pace;
  private final Logger log;
  private Worker heart;
  private boolean stopped;

  public Reporter(String instanceId, Outbox outbox, Pace pace, Logger log) {
    this.instanceId = instanceId;
    this.outbox = outbox;
    this.pace = pace;
    this.log = log;
  }

  public static JsonObject event(String type) {
    var event = new JsonObject();
    event.addProperty("type", type);
    return event;
  }

  public static JsonObject heartbeat(Collection<UUID> players) {
    JsonObject event = event("HEARTBEAT");
    event.add("playerIds", Json.players(players));
    return event;
  }

  /**
   * Reports the instance ready, once, and begins its heartbeats.
   *
   * @param thread takes each heartbeat. On the game thread, a roster keeps its place among the joins
   *     and quits, and a server that hangs is found out.
   */
  public synchronized void ready(Executor thread, Supplier<JsonObject> heartbeat) {
    if (heart != null || stopped) {
      return;
    }
    report(event("SERVER_READY"));
    heart = Worker.repeat("heartbeat", pace, log, () -> beat(thread, heartbeat));
  }

  /** Sends an event that must not be lost. */
  public CompletableFuture<Void> report(JsonObject event) {
    return logged(event, outbox.insist(request(event)));
  }

  /** Sends an event whose loss later heartbeats would make good. */
  public void mention(JsonObject event) {
    outbox.offer(request(event)).thenAccept(reply -> logged(event, CompletableFuture.completedFuture(reply)));
  }

  public synchronized void stop() {
    stopped = true;
    if (heart != null) {
      heart.stop();
    }
  }

  private void beat(Executor thread, Supplier<JsonObject> heartbeat) throws InterruptedException {
    var taken = CompletableFuture.supplyAsync(() -> outbox.insist(request(heartbeat.get())), thread);
    if (hangs(taken)) {
      var told = outbox.insist(request(event("SERVER_HUNG")));
      taken.whenComplete((sent, failure) -> told.cancel(false)); // or an outage would deliver it once it is untrue
      log.warning("The game thread has stood still for " + pace.hang().toSeconds() + " s, so this server gets no players until it moves");
    }
    // Waiting for the answer keeps an outage from piling heartbeats up.
    await(taken.thenCompose(reply -> reply)).check();
    Thread.sleep(pace.heartbeat().toMillis());
  }

  /** Waits in steps, so that a pause of the whole process counts as one step, and not as a hang once it is over. */
  private boolean hangs(CompletableFuture<?> taken) throws InterruptedException {
    var done = new CountDownLatch(1);
    taken.whenComplete((sent, failure) -> done.countDown());
    for (int step = 0; step < HANG_STEPS; step++) {
      if (done.await(pace.hang().toNanos() / HANG_STEPS, NANOSECONDS)) {
        return false;
      }
    }
    return true;
  }

  private Request request(JsonObject event) {
    return Request.of("POST", "/instances/%s/events", instanceId).with(event);
  }

  /** Few callers look at the future of a report, so a refusal would go unseen. */
  private CompletableFuture<Void> logged(JsonObject event, CompletableFuture<Reply> reply) {
    String type = event.get("type").getAsString();
    return reply
        .thenAccept(Reply::check)
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                log.warning(type + " was not accepted: " + SpawnerException.of(failure).getMessage());
              }
            });
  }

  private static Reply await(CompletableFuture<Reply> reply) throws InterruptedException {
    try {
      return reply.get();
    } catch (ExecutionException e) {
      throw SpawnerException.of(e.getCause());
    }
  }
}
