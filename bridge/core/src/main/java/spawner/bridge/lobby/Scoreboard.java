package spawner.bridge.lobby;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import spawner.bridge.Ratings;

/** The placeholders of ratings and statistics. One must answer at once, so it shows what was last read. Any thread may ask. */
final class Scoreboard {
  /** Stands for a figure that a player lacks, or that is still being read. */
  private static final String UNKNOWN = "-";

  private static final int PLACES = 100;
  private static final int KEPT = 4096;
  private static final String BOARD = "_(?<group>[a-z0-9._-]{1,100}):(?<by>[a-z][a-z0-9_]{0,31})";
  private static final Pattern OWN = Pattern.compile("(?<kind>stat|rank)" + BOARD);
  private static final Pattern TOP = Pattern.compile("top" + BOARD + ":(?<place>[1-9][0-9]?|100):(?<part>name|value)");

  private record Board(String group, String by) {}

  private final LongSupplier nanoTime;
  private final Recent<UUID, Ratings.Standing> standings;
  private final Recent<Board, Ratings.Ranked> boards;

  Scoreboard(Ratings ratings, LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    standings = new Recent<>(Duration.ofSeconds(30), ratings::standingsOf);
    boards = new Recent<>(Duration.ofSeconds(10), board -> ratings.leaderboard(board.group(), board.by(), PLACES));
  }

  /** Is empty for a request of another kind. */
  Optional<String> placeholder(Optional<UUID> player, String request) {
    Matcher own = OWN.matcher(request.toLowerCase(Locale.ROOT));
    Matcher top = TOP.matcher(request.toLowerCase(Locale.ROOT));
    if (own.matches()) {
      return Optional.of(player.flatMap(id -> figureOf(id, own)).orElse(UNKNOWN));
    }
    return top.matches() ? Optional.of(lineOf(top).orElse(UNKNOWN)) : Optional.empty();
  }

  /** Whoever comes back may have played meanwhile. */
  void forget(UUID player) {
    standings.forget(player);
  }

  private Optional<String> figureOf(UUID player, Matcher request) {
    return standings.of(player).stream()
        .filter(standing -> standing.groupId().equals(request.group("group")))
        .findFirst()
        .map(standing -> standing.figures().get(request.group("by")))
        .map(figure -> String.valueOf(request.group("kind").equals("rank") ? figure.rank() : figure.value()));
  }

  private Optional<String> lineOf(Matcher request) {
    return boards.of(new Board(request.group("group"), request.group("by"))).stream()
        .skip(Integer.parseInt(request.group("place")) - 1)
        .findFirst()
        .map(line -> request.group("part").equals("name") ? Objects.requireNonNullElse(line.name(), UNKNOWN) : String.valueOf(line.value()));
  }

  /** Lists that are read again in the background once they are old. A read that fails leaves the last list. */
  private final class Recent<K, T> {
    private final class Kept {
      private volatile List<T> items = List.of();
      private long askedAt = nanoTime.getAsLong() - lifetime.toNanos();
    }

    private final Duration lifetime;
    private final Function<K, CompletableFuture<List<T>>> read;
    private final Map<K, Kept> kept = new LinkedHashMap<>(16, 0.75f, true);

    Recent(Duration lifetime, Function<K, CompletableFuture<List<T>>> read) {
      this.lifetime = lifetime;
      this.read = read;
    }

    synchronized List<T> of(K key) {
      Kept known = kept.computeIfAbsent(key, unused -> new Kept());
      if (kept.size() > KEPT) {
        kept.remove(kept.keySet().iterator().next());
      }
      if (nanoTime.getAsLong() - known.askedAt >= lifetime.toNanos()) {
        known.askedAt = nanoTime.getAsLong();
        read.apply(key).thenAccept(items -> known.items = items);
      }
      return known.items;
    }

    synchronized void forget(K key) {
      kept.remove(key);
    }
  }
}
