package spawner.bridge.testing;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.logging.Logger;
import java.util.stream.Stream;
import spawner.bridge.SpawnerException;
import spawner.bridge.link.Pace;

/** Waiting, for tests. A passing test waits out none of these limits. */
public final class Tests {
  public static final Duration PATIENCE = Duration.ofMinutes(1);

  /** Never gives up on a slow machine. */
  public static final Pace PATIENT =
      new Pace(PATIENCE, PATIENCE, Duration.ofMillis(40), PATIENCE, PATIENCE, Duration.ofMillis(20), PATIENCE);

  /** Soon gives up on a silent controller, and now and then on a slow one. */
  public static final Pace HASTY =
      new Pace(Duration.ofMillis(400), Duration.ofMillis(100), Duration.ofMillis(40), PATIENCE, PATIENCE, Duration.ofMillis(20), PATIENCE);

  private Tests() {}

  public static Logger silentLog() {
    Logger log = Logger.getAnonymousLogger();
    log.setUseParentHandlers(false);
    return log;
  }

  public static List<UUID> newPlayers(int count) {
    return Stream.generate(UUID::randomUUID).limit(count).toList();
  }

  public static <T> T await(Future<T> future) throws Exception {
    return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  public static SpawnerException failureOf(Future<?> future) {
    return (SpawnerException) assertThrows(ExecutionException.class, () -> await(future)).getCause();
  }

  public static <T> T next(BlockingQueue<T> queue) {
    return awaitValue("the next item", () -> Optional.ofNullable(queue.poll()));
  }

  public static void eventually(String what, BooleanSupplier holds) {
    awaitValue(what, () -> Optional.of(holds.getAsBoolean()).filter(held -> held));
  }

  public static <T> T awaitValue(String what, Supplier<Optional<T>> source) {
    for (long began = System.nanoTime(); System.nanoTime() - began < PATIENCE.toNanos(); LockSupport.parkNanos(5_000_000)) {
      Optional<T> value = source.get();
      if (value.isPresent()) {
        return value.get();
      }
    }
    return fail("waited in vain for " + what);
  }
}
