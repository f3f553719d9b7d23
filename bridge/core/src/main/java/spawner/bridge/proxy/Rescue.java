package spawner.bridge.proxy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Logger;

/** Takes players off frozen servers. After 30 s of silence a proxy would throw them off the network, and ask no plugin. */
final class Rescue {
  /** How often a server is pinged, and how long it may leave that unanswered. */
  record Watch(Duration interval, Duration limit) {}

  static final Watch HUB = new Watch(Duration.ofSeconds(2), Duration.ofSeconds(5));

  /** Leaving a game costs a player more than changing hubs does. */
  static final Watch GAME = new Watch(Duration.ofSeconds(5), Duration.ofSeconds(12));

  /** A longer gap between two rounds means that this proxy stood still. It is then given as long to read the answers to its pings. */
  private static final Duration STALL = Duration.ofSeconds(2);

  private final Proxy proxy;
  private final Directory directory;
  private final Pings pings;
  private final Moves moves;
  private final Presence presence;
  private final Clock clock;
  private final Logger log;
  private final Set<String> silentHubs = ConcurrentHashMap.newKeySet();
  private Set<String> frozen = Set.of();
  private long lastRound;
  private long steadySince;

  Rescue(Proxy proxy, Directory directory, Pings pings, Moves moves, Presence presence, Clock clock, Logger log) {
    this.proxy = proxy;
    this.directory = directory;
    this.pings = pings;
    this.moves = moves;
    this.presence = presence;
    this.clock = clock;
    this.log = log;
    lastRound = clock.nanoTime();
    steadySince = lastRound;
  }

  /** A server whose game thread hangs still answers pings, but the controller calls it silent. That alone ends no game. */
  void fellSilent(Backend server) {
    if (server.isHub()) {
      silentHubs.add(server.instanceId());
    }
  }

  void round() {
    if (clock.passed(STALL, lastRound)) {
      steadySince = clock.nanoTime();
    }
    lastRound = clock.nanoTime();

    Map<String, Backend> watched = new HashMap<>();
    Map<String, List<UUID>> occupants = new HashMap<>();
    for (UUID player : proxy.players()) {
      directory
          .serverOf(player)
          .ifPresent(
              server -> {
                watched.put(server.instanceId(), server);
                occupants.computeIfAbsent(server.instanceId(), id -> new ArrayList<>()).add(player);
              });
    }
    Map<UUID, Backend> targets = moves.targets();
    targets.values().forEach(server -> watched.put(server.instanceId(), server));
    directory.hubs().forEach(hub -> watched.put(hub.instanceId(), hub));
    directory.keepUnlisted(watched.keySet());
    pings.keep(watched.keySet());
    silentHubs.removeIf(id -> !watched.containsKey(id) || directory.find(id).isPresent());

    frozen = findFrozen(watched.values());
    targets.forEach(
        (player, server) -> {
          if (frozen.contains(server.instanceId())) {
            proxy.abortConnection(player);
          }
        });
    for (String server : frozen) {
      for (UUID player : occupants.getOrDefault(server, List.of())) {
        presence.rescuing(player);
        moves.sendToHub(player, null, Message.MOVED_SERVER_LOST);
      }
    }
  }

  private Set<String> findFrozen(Collection<Backend> watched) {
    Set<String> found = new HashSet<>();
    for (Backend server : watched) {
      Watch watch = server.isHub() ? HUB : GAME;
      pings.sendEvery(watch.interval(), server);
      if (pings.silentFor(watch.limit(), server) && steady() || silentHubs.contains(server.instanceId())) {
        found.add(server.instanceId());
        if (!frozen.contains(server.instanceId())) {
          log.warning(server.name() + " has stopped answering, so its players are moved to hubs");
        }
      }
    }
    return found;
  }

  /** A stall may also fall within a round. */
  private boolean steady() {
    return clock.passed(STALL, steadySince) && !clock.passed(STALL, lastRound);
  }
}
