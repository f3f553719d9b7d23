package spawner.bridge.proxy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Learns by pings which servers are frozen, with no controller. A frozen server accepts a connection and
 * then says nothing. One that ends a ping at once is dead, or has its status turned off: a login will tell which.
 */
final class Pings {
  /** A server that takes longer gets no players until it has answered. */
  static final Duration PROMPT = Duration.ofSeconds(1);

  /** Longer than a server takes from kicking its players to closing its port. */
  static final Duration STOPPING = Duration.ofSeconds(1);

  /** @param silentSince when the first of an unbroken run of unanswered pings was sent */
  private record Ping(long sentAt, long silentSince, CompletableFuture<Result> result) {
    boolean unanswered() {
      return result.getNow(Result.UNANSWERED) == Result.UNANSWERED;
    }
  }

  private enum Result {
    ANSWERED,
    ENDED_AT_ONCE,
    UNANSWERED
  }

  private final Proxy proxy;
  private final Clock clock;
  private final Map<String, Ping> latest = new ConcurrentHashMap<>();

  Pings(Proxy proxy, Clock clock) {
    this.proxy = proxy;
    this.clock = clock;
  }

  boolean silentFor(Duration span, Backend server) {
    Ping ping = latest.get(server.instanceId());
    return ping != null && ping.unanswered() && clock.passed(span, ping.silentSince());
  }

  void sendEvery(Duration interval, Backend server) {
    Ping ping = latest.get(server.instanceId());
    if (ping == null || clock.passed(interval, ping.sentAt())) {
      send(server);
    }
  }

  /** Asks anew, since a proxy waits half a minute for a server that has frozen since the last ping. */
  CompletableFuture<Boolean> awake(Backend server) {
    return resultWithin(PROMPT, server).thenApply(result -> result != Result.UNANSWERED);
  }

  /** Tells a server that meant to be rid of one player from one that is stopping, which kicks with a reason too. */
  CompletableFuture<Boolean> livesOn(Backend server) {
    return answers(server).thenCompose(yes -> yes ? clock.after(STOPPING, server).thenCompose(this::answers) : completedFuture(false));
  }

  void keep(Set<String> instanceIds) {
    latest.entrySet().removeIf(entry -> !instanceIds.contains(entry.getKey()) && entry.getValue().result().isDone());
  }

  private CompletableFuture<Boolean> answers(Backend server) {
    return resultWithin(PROMPT.multipliedBy(3), server).thenApply(result -> result == Result.ANSWERED);
  }

  private CompletableFuture<Result> resultWithin(Duration limit, Backend server) {
    return send(server).applyToEither(clock.after(limit, Result.UNANSWERED), result -> result);
  }

  /** Callers share a ping that is under way, so a burst of logins costs few. */
  private CompletableFuture<Result> send(Backend server) {
    long now = clock.nanoTime();
    var result = new CompletableFuture<Result>();
    Ping ping =
        latest.compute(
            server.instanceId(),
            (id, last) ->
                last != null && !last.result().isDone()
                    ? last
                    : new Ping(now, last != null && last.unanswered() ? last.silentSince() : now, result));
    if (ping.result() == result) {
      completedFuture(server.address())
          .thenCompose(proxy::ping)
          .handle((status, failure) -> failure == null ? Result.ANSWERED : ended(now))
          .thenAccept(result::complete);
    }
    return ping.result();
  }

  private Result ended(long sentAt) {
    return clock.passed(PROMPT, sentAt) ? Result.UNANSWERED : Result.ENDED_AT_ONCE;
  }
}
