package spawner.bridge.proxy;

import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * The network's groups and servers, whose names it registers with the proxy. Names and addresses pass from one
 * server to the next, so only an instance ID says which is meant. Only the stream's thread registers, and any may read.
 */
final class Directory {
  /** The address of a group's name. {@link Connections} leads every player elsewhere, and nothing listens there. */
  private static final InetSocketAddress NOWHERE = InetSocketAddress.createUnresolved("127.0.0.1", 0);

  private final Proxy proxy;
  private final Logger log;
  private final Map<String, Backend> servers = new ConcurrentHashMap<>();
  private final Map<String, Backend> hubs = new ConcurrentHashMap<>();
  private final Map<String, Map<String, Backend>> byGroup = new ConcurrentHashMap<>();
  private final Map<String, InetSocketAddress> registered = new HashMap<>();

  /** It keeps a server that has left the registry while players are on it, until another takes its name. */
  private final Map<String, Backend> byName = new ConcurrentHashMap<>();

  /** The server that each player last reached. */
  private final Map<UUID, Backend> seats = new ConcurrentHashMap<>();

  private volatile Gate gate = Gate.UNKNOWN;
  private volatile int networkPlayers;

  Directory(Proxy proxy, Logger log) {
    this.proxy = proxy;
    this.log = log;
  }

  Optional<Backend> find(String instanceId) {
    return Optional.ofNullable(servers.get(instanceId));
  }

  Collection<Backend> hubs() {
    return hubs.values();
  }

  Collection<Backend> serversOf(String groupId) {
    return byGroup.getOrDefault(groupId, Map.of()).values();
  }

  /** Proxies take names in any case. */
  Optional<Backend> named(String name) {
    return Optional.ofNullable(byName.get(name.toLowerCase(Locale.ROOT)));
  }

  boolean lists(Backend server) {
    return servers.containsKey(server.instanceId());
  }

  /** Empty for a player who is between servers, or on one that is not Spawner's. */
  Optional<Backend> serverOf(UUID player) {
    return proxy.serverOf(player).flatMap(name -> serverOf(player, name));
  }

  /** The server that the player knows by that name, which may since have passed to another. */
  Optional<Backend> serverOf(UUID player, String name) {
    return Optional.ofNullable(seats.get(player)).filter(seat -> seat.name().equals(name)).or(() -> named(name));
  }

  /** Notes which server the player has just reached. */
  Optional<Backend> seat(UUID player) {
    return Optional.ofNullable(seats.compute(player, (same, last) -> proxy.serverOf(player).flatMap(this::named).orElse(null)));
  }

  void unseat(UUID player) {
    seats.remove(player);
  }

  /** Forgets the servers that have left the registry, except those with these IDs. */
  synchronized void keepUnlisted(Set<String> instanceIds) {
    byName.values().removeIf(server -> !lists(server) && !instanceIds.contains(server.instanceId()));
  }

  Gate gate() {
    return gate;
  }

  synchronized void setGate(Gate next) {
    Set<String> before = gate.groups().keySet();
    gate = next;
    before.forEach(this::show);
    next.groups().keySet().forEach(this::show);
  }

  int networkPlayers() {
    return networkPlayers;
  }

  void setNetworkPlayers(int count) {
    networkPlayers = count;
  }

  void replaceAll(Map<String, Backend> wanted) {
    wanted.values().forEach(this::put);
    servers.keySet().stream().filter(id -> !wanted.containsKey(id)).toList().forEach(this::remove);
  }

  synchronized void put(Backend server) {
    if (!register(server.name(), server.address())) {
      return;
    }
    servers.put(server.instanceId(), server);
    byName.put(server.name(), server);
    byGroup.computeIfAbsent(server.groupId(), group -> new ConcurrentHashMap<>()).put(server.instanceId(), server);
    if (server.isHub()) {
      hubs.put(server.instanceId(), server);
    }
  }

  synchronized void remove(String instanceId) {
    hubs.remove(instanceId);
    Backend known = servers.remove(instanceId);
    if (known != null) {
      byGroup.get(known.groupId()).remove(instanceId);
      show(known.name());
    }
  }

  /** Leaves a name to the server that has it now, or else to its group. */
  private void show(String name) {
    if (named(name).filter(this::lists).isPresent()) {
      return;
    }
    if (gate.groups().containsKey(name)) {
      register(name, NOWHERE);
    } else if (registered.remove(name) != null) {
      proxy.unregister(name);
    }
  }

  private boolean register(String name, InetSocketAddress address) {
    try {
      if (!address.equals(registered.get(name))) {
        proxy.register(name, address);
        registered.put(name, address);
      }
      return true;
    } catch (RuntimeException e) {
      log.log(Level.WARNING, "The proxy refused the server " + name, e);
      return false;
    }
  }
}
