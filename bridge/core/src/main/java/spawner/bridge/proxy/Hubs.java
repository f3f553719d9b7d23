package spawner.bridge.proxy;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/**
 * Chooses the emptiest hub, or other server of a group, with room. It counts players who are still on their way, so that a burst
 * of logins spreads out, and avoids servers that have just failed a player, so that nobody bounces
 * between two for ever.
 */
final class Hubs {
  /** Longer than a proxy waits for a server that does not answer. */
  static final Duration MEMORY = Duration.ofSeconds(45);

  private static final class Search {
    final Set<String> avoided = new HashSet<>();
    String headingTo;
    long at;
  }

  private record Candidate(Backend hub, int load) {}

  private final Proxy proxy;
  private final Directory directory;
  private final LongSupplier nanoTime;
  private final Map<UUID, Search> oldestFirst = new LinkedHashMap<>();
  private final Map<String, Integer> expected = new HashMap<>();

  Hubs(Proxy proxy, Directory directory, LongSupplier nanoTime) {
    this.proxy = proxy;
    this.directory = directory;
    this.nanoTime = nanoTime;
  }

  Optional<Backend> choose(UUID player, Predicate<Backend> usable) {
    return choose(player, directory.hubs(), usable);
  }

  /** Holds a place for the player, in place of any that was held before. */
  synchronized Optional<Backend> choose(UUID player, Collection<Backend> servers, Predicate<Backend> usable) {
    Search search = renew(player);
    Optional<Backend> choice =
        servers.stream()
            .filter(hub -> isOpenTo(player, hub) && !search.avoided.contains(hub.instanceId()) && usable.test(hub))
            .map(hub -> new Candidate(hub, load(hub)))
            .filter(candidate -> candidate.hub().hasRoomBeside(candidate.load()))
            .min(Comparator.comparingInt(Candidate::load).thenComparing(candidate -> candidate.hub().instanceId()))
            .map(Candidate::hub);
    search.headingTo = choice.map(Backend::instanceId).orElse(null);
    choice.ifPresent(hub -> expected.merge(hub.instanceId(), 1, Integer::sum));
    return choice;
  }

  boolean isOpenTo(UUID player, Backend hub) {
    return !hub.reserved() && directory.gate().closure(hub.groupId(), player).isEmpty();
  }

  /** It holds no place. */
  boolean haveRoomFor(UUID player) {
    return directory.hubs().stream().anyMatch(hub -> isOpenTo(player, hub) && !isFull(hub));
  }

  synchronized void avoid(UUID player, Backend server) {
    renew(player).avoided.add(server.instanceId());
  }

  boolean isFull(Backend hub) {
    return !hub.hasRoomBeside(present(hub));
  }

  /** The player has arrived somewhere, or will not. */
  synchronized void stopExpecting(UUID player) {
    Optional.ofNullable(oldestFirst.get(player)).ifPresent(this::release);
  }

  synchronized void forget(UUID player) {
    stopExpecting(player);
    oldestFirst.remove(player);
  }

  private int load(Backend hub) {
    return present(hub) + expected.getOrDefault(hub.instanceId(), 0);
  }

  /** The registry counts every proxy's players, and this proxy knows its own sooner. */
  private int present(Backend hub) {
    return Math.max(hub.playerCount(), proxy.playersOn(hub.name()));
  }

  private Search renew(UUID player) {
    long now = nanoTime.getAsLong();
    for (var searches = oldestFirst.values().iterator(); searches.hasNext(); searches.remove()) {
      Search oldest = searches.next();
      if (now - oldest.at < MEMORY.toNanos()) {
        break;
      }
      release(oldest);
    }
    Search search = Optional.ofNullable(oldestFirst.remove(player)).orElseGet(Search::new);
    release(search);
    search.at = now;
    oldestFirst.put(player, search);
    return search;
  }

  private void release(Search search) {
    expected.computeIfPresent(search.headingTo, (hub, count) -> count > 1 ? count - 1 : null);
    search.headingTo = null;
  }
}
