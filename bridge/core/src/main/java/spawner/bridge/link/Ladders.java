package spawner.bridge.link;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import spawner.bridge.Ratings;

/** The routes of ratings. They have an outbox of their own, so that no read holds up a step of a game. */
public final class Ladders implements Ratings {
  private record Leaderboard(List<Ranked> items) {}

  private record Standings(List<Standing> items) {}

  private final Supplier<Outbox> open;
  private final Duration patience;
  private Outbox outbox;

  /** @param open is called at the first read, so that a server which makes none has no thread for them */
  public Ladders(Supplier<Outbox> open, Duration patience) {
    this.open = open;
    this.patience = patience;
  }

  @Override
  public CompletableFuture<List<Ranked>> leaderboard(String groupId, String by, int limit) {
    return ask(Request.of("GET", "/groups/%s/leaderboard?by=%s&limit=%s", groupId, by, limit))
        .thenApply(reply -> List.copyOf(reply.as(Leaderboard.class).items()));
  }

  @Override
  public CompletableFuture<List<Standing>> standingsOf(UUID player) {
    return ask(Request.of("GET", "/players/%s/standings", player)).thenApply(reply -> List.copyOf(reply.as(Standings.class).items()));
  }

  @Override
  public CompletableFuture<List<Outcome>> outcomesOf(String sessionId) {
    return ask(Request.of("GET", "/sessions/%s/outcomes", sessionId))
        .thenApply(reply -> reply.refusedWith("NOT_FOUND") ? List.of() : List.of(reply.as(Outcome[].class)));
  }

  public synchronized void close() {
    if (outbox != null) {
      outbox.close(Duration.ZERO);
    }
  }

  private synchronized CompletableFuture<Reply> ask(Request request) {
    if (outbox == null) {
      outbox = open.get();
    }
    return outbox.ask(request, patience);
  }
}
