package spawner.bridge.link;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeoutException;
import java.util.logging.Logger;
import spawner.bridge.SpawnerException;

/** Sends requests in the order they were handed in. Handing one in never blocks. */
public final class Outbox {
  static final int BACKLOG_LIMIT = 10_000;

  private static final int BATCH_LIMIT = 64;

  /** A way to send some requests together. What it leaves unanswered is sent again. */
  public interface Express {
    Express NONE =
        new Express() {
          @Override
          public boolean takes(Request request) {
            return false;
          }

          @Override
          public List<Reply> send(List<Held> requests) {
            return List.of();
          }
        };

    boolean takes(Request request);

    /** Makes one attempt, and returns the replies to the first few requests, or to all. */
    List<Reply> send(List<Held> requests) throws InterruptedException;
  }

  /** A request, and how long ago it was handed in. */
  public record Held(Request request, Duration age) {}

  private record Letter(Request request, long handedIn, CompletableFuture<Reply> reply) {
    Letter again() {
      return new Letter(request.again(), handedIn, reply);
    }

    Held held() {
      return new Held(request, Duration.ofNanos(System.nanoTime() - handedIn));
    }
  }

  private final BlockingDeque<Letter> backlog = new LinkedBlockingDeque<>();
  private final Express express;
  private final Controllers controllers;
  private final Logger log;
  private final Worker worker;
  private CompletableFuture<Reply> last = CompletableFuture.completedFuture(null);
  private boolean closed;
  private volatile long lastAsked = System.nanoTime();

  public Outbox(Controllers controllers, Pace pace, Logger log) {
    this(controllers, Express.NONE, pace, log);
  }

  public Outbox(Controllers controllers, Express express, Pace pace, Logger log) {
    this.controllers = controllers;
    this.express = express;
    this.log = log;
    worker = Worker.repeat("outbox", pace, log, this::sendNext);
  }

  /** Retries a request until it is answered, however long the backlog. */
  public synchronized CompletableFuture<Reply> insist(Request request) {
    if (closed) {
      return CompletableFuture.failedFuture(unavailable("the bridge has been closed"));
    }
    last = new CompletableFuture<>();
    backlog.add(new Letter(request, System.nanoTime(), last));
    return last;
  }

  /** Like {@link #insist}, but fails at once if a long outage has filled the backlog. */
  public CompletableFuture<Reply> offer(Request request) {
    if (backlog.size() >= BACKLOG_LIMIT) {
      return CompletableFuture.failedFuture(unavailable(BACKLOG_LIMIT + " requests are already waiting for a controller"));
    }
    return insist(request);
  }

  /** Like {@link #offer}, but gives up in time, so that nobody is queued long after asking. */
  public CompletableFuture<Reply> ask(Request request, Duration patience) {
    return offer(request.until(Optional.of(Instant.now().plus(patience))))
        .orTimeout(patience.toNanos(), NANOSECONDS)
        .exceptionally(
            failure -> {
              throw failure instanceof TimeoutException
                  ? unavailable("no controller answered " + request + " in time")
                  : SpawnerException.of(failure);
            })
        .whenComplete((reply, failure) -> lastAsked = System.nanoTime());
  }

  /** Takes no more requests, and sends those that it has until the limit has passed. */
  public synchronized CompletableFuture<Void> close(Duration limit) {
    closed = true;
    return last.handle((reply, failure) -> null)
        .completeOnTimeout(null, limit.toNanos(), NANOSECONDS)
        .thenRun(this::abandon);
  }

  private void abandon() {
    worker.stop();
    long unsent = backlog.stream().filter(letter -> letter.reply().completeExceptionally(unsent(letter))).count();
    if (unsent > 0) {
      log.warning(unsent + " requests never reached a controller");
    }
  }

  private void sendNext() throws InterruptedException {
    Letter letter = backlog.take();
    if (express.takes(letter.request()) && !letter.reply().isDone()) {
      sendBatch(letter);
    } else {
      sendAlone(letter);
    }
  }

  /** The first letter that gets no final answer goes on alone, which waits out any outage. */
  private void sendBatch(Letter first) throws InterruptedException {
    var batch = new ArrayDeque<>(List.of(first));
    while (batch.size() < BATCH_LIMIT && !backlog.isEmpty() && express.takes(backlog.getFirst().request())) {
      Optional.of(backlog.remove()).filter(letter -> !letter.reply().isDone()).ifPresent(batch::add);
    }
    try {
      express.send(batch.stream().map(Letter::held).toList()).stream()
          .takeWhile(reply -> !reply.worthRetrying() && reply.status() != 500)
          .forEach(reply -> batch.remove().reply().complete(reply));
    } catch (InterruptedException e) {
      batch.forEach(letter -> letter.reply().completeExceptionally(unsent(letter)));
      throw e;
    } finally {
      batch.descendingIterator().forEachRemaining(letter -> backlog.addFirst(letter.again()));
    }
    if (!batch.isEmpty()) {
      sendAlone(backlog.remove());
    }
  }

  private void sendAlone(Letter letter) throws InterruptedException {
    // A disconnect must not seem older than an enqueue that was handed in before it, and has only now arrived.
    long since = letter.handedIn() + Math.max(0, lastAsked - letter.handedIn());
    try {
      letter.reply().complete(controllers.call(letter.request(), Duration.ZERO, since, () -> !letter.reply().isDone()));
    } catch (RuntimeException e) {
      letter.reply().completeExceptionally(e);
    } catch (InterruptedException e) {
      letter.reply().completeExceptionally(unsent(letter));
      throw e;
    }
  }

  private static SpawnerException unsent(Letter letter) {
    return unavailable("the bridge was closed before a controller answered " + letter.request());
  }

  private static SpawnerException unavailable(String why) {
    return new SpawnerException(SpawnerException.UNAVAILABLE, why);
  }
}
