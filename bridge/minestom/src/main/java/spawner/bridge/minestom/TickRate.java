package spawner.bridge.minestom;

import java.time.Duration;

/** Ticks per second, averaged so that a tick's weight fades over a span. Minestom does not count them. */
final class TickRate {
  private final double seconds;
  private double average = 20;

  TickRate(Duration span) {
    seconds = span.toSeconds();
  }

  void tick(Duration sinceLast) {
    average = average * Math.exp(-sinceLast.toNanos() / 1e9 / seconds) + 1 / seconds;
  }

  double average() {
    return average;
  }
}
