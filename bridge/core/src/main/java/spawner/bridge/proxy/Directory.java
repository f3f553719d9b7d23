package spawner.bridge.proxy;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * The games, and the servers that the bridge has registered with the proxy, by instance ID: an address
 * may pass to a new server before the old one is removed. Only the stream's thread registers, and any may read.
 */
final class Directory {
  private final Proxy proxy;
  private final Logger log;
  private final Map<String, Backend> servers = new ConcurrentHashMap<>();
  private final Map<String, Backend> hubs = new ConcurrentHashMap<>();

  /** It keeps a server that has left the registry while players are on it. */
  private final Map<String, Backend> byName = new ConcurrentHashMap<>();

  private volatile List<String> games = List.of();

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

  Optional<Backend> named(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  boolean lists(Backend server) {
    return servers.containsKey(server.instanceId());
  }

  /** Forgets the servers that have left the registry, except these. */
  synchronized void keepUnlisted(Set<String> names) {
    byName.values().removeIf(server -> !lists(server) && !names.contains(server.name()));
  }

  List<String> games() {
    return games;
  }

  void setGames(List<String> groupIds) {
    games = List.copyOf(groupIds);
  }

  void replaceAll(Map<String, Backend> wanted) {
    wanted.values().forEach(this::put);
    servers.keySet().stream().filter(id -> !wanted.containsKey(id)).toList().forEach(this::remove);
  }

  synchronized void put(Backend server) {
    Backend known = servers.get(server.instanceId());
    if (known == null || !known.endpoint().equals(server.endpoint())) {
      remove(server.instanceId());
      try {
        proxy.register(server.name(), server.address());
      } catch (RuntimeException e) {
        log.log(Level.WARNING, "The proxy refused the server " + server.name(), e);
        return;
      }
    }
    servers.put(server.instanceId(), server);
    byName.put(server.name(), server);
    if (server.isHub()) {
      hubs.put(server.instanceId(), server);
    }
  }

  void remove(String instanceId) {
    hubs.remove(instanceId);
    Backend known = servers.remove(instanceId);
    if (known != null) {
      proxy.unregister(known.name());
    }
  }
}
