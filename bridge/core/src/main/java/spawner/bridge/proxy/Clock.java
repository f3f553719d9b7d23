package spawner.bridge.proxy;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Time, which tests move by hand. */
interface Clock {
  Clock SYSTEM =
      new Clock() {
        @Override
        public long nanoTime() {
          return System.nanoTime();
        }

        @Override
        public <T> CompletableFuture<T> after(Duration delay, T value) {
          return new CompletableFuture<T>().completeOnTimeout(value, delay.toNanos(), NANOSECONDS);
        }
      };

  long nanoTime();

  <T> CompletableFuture<T> after(Duration delay, T value);

  default boolean passed(Duration span, long since) {
    return nanoTime() - since >= span.toNanos();
  }
}
