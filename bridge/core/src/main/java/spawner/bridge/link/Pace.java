package spawner.bridge.link;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * How long a bridge waits for things.
 *
 * @param reply for an answer, before it tries the next controller
 * @param quiet for news; a controller's stream says something at least this often
 * @param longestPause between two attempts
 * @param patience before it gives up a plugin's call on the queue
 * @param command before it tells a player that a command has failed
 * @param heartbeat between two heartbeats
 * @param hang for the game thread to take a heartbeat, before it reports that the server hangs
 */
public record Pace(
    Duration reply, Duration quiet, Duration longestPause, Duration patience, Duration command, Duration heartbeat, Duration hang) {
  /** The pace that suits the controller's default timeouts. */
  public static final Pace USUAL =
      new Pace(
          Duration.ofSeconds(7),
          Duration.ofSeconds(10),
          Duration.ofSeconds(2),
          Duration.ofSeconds(30),
          Duration.ofMillis(1700),
          Duration.ofSeconds(5),
          Duration.ofSeconds(10));

  /** How long a controller may hold a read. It stays below the minute at which reverse proxies tend to give up. */
  public Duration hold() {
    return quiet.multipliedBy(9).dividedBy(2);
  }

  /** Sleeps longer after each failure, and unevenly, so that a fleet does not return all at once. */
  public void pause(int failures) throws InterruptedException {
    long ceiling = Math.max(2, longestPause.toMillis() >> Math.max(0, 6 - failures));
    Thread.sleep(ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling));
  }
}
