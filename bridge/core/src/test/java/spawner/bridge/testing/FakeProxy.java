package spawner.bridge.testing;

import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.TextComponent;
import spawner.bridge.proxy.Outcome;
import spawner.bridge.proxy.Proxy;

/** Stands for Velocity. The test decides how each connection ends. */
public class FakeProxy implements Proxy {
  public record Connection(UUID player, String server, CompletableFuture<Outcome> outcome) {}

  public final Map<String, InetSocketAddress> servers = new ConcurrentHashMap<>();

  /** The names that are registered with no address to speak of. */
  public final Map<String, InetSocketAddress> aliases = new ConcurrentHashMap<>();

  /** What every player has been granted. */
  public final List<String> permissions = new CopyOnWriteArrayList<>();

  public final Map<UUID, String> whereabouts = new ConcurrentHashMap<>();
  public final BlockingQueue<Connection> connections = new LinkedBlockingQueue<>();
  public final Map<UUID, String> disconnected = new ConcurrentHashMap<>();
  public final List<UUID> aborted = new CopyOnWriteArrayList<>();

  /** By port, how pings end. Those to any other port are answered. */
  public final Map<Integer, CompletableFuture<Void>> pings = new ConcurrentHashMap<>();

  private final Map<UUID, BlockingQueue<String>> chats = new ConcurrentHashMap<>();

  public BlockingQueue<String> chat(UUID player) {
    return chats.computeIfAbsent(player, unused -> new LinkedBlockingQueue<>());
  }

  public void complete(Connection connection) {
    whereabouts.put(connection.player(), connection.server());
    connection.outcome().complete(Outcome.ARRIVED);
  }

  @Override
  public void register(String server, InetSocketAddress address) {
    if (server.endsWith("refused")) {
      throw new IllegalArgumentException(server + " is no name for this proxy");
    }
    (address.getPort() == 0 ? servers : aliases).remove(server);
    (address.getPort() == 0 ? aliases : servers).put(server, address);
  }

  @Override
  public void unregister(String server) {
    servers.remove(server);
    aliases.remove(server);
  }

  @Override
  public Collection<UUID> players() {
    return List.copyOf(whereabouts.keySet());
  }

  @Override
  public boolean has(UUID player) {
    return whereabouts.containsKey(player);
  }

  @Override
  public int playerCount() {
    return whereabouts.size();
  }

  @Override
  public boolean permits(UUID player, String permission) {
    return permissions.contains(permission);
  }

  @Override
  public int playersOn(String server) {
    return Collections.frequency(whereabouts.values(), server);
  }

  @Override
  public Optional<String> serverOf(UUID player) {
    return Optional.ofNullable(whereabouts.get(player));
  }

  @Override
  public CompletionStage<Outcome> connect(UUID player, String server) {
    var connection = new Connection(player, server, new CompletableFuture<>());
    connections.add(connection);
    return connection.outcome();
  }

  @Override
  public void tell(UUID player, Component message) {
    chat(player).add(plain(message));
  }

  @Override
  public void abortConnection(UUID player) {
    aborted.add(player);
    connections.stream().filter(open -> open.player().equals(player)).forEach(open -> open.outcome().complete(Outcome.UNREACHABLE));
  }

  @Override
  public CompletionStage<?> ping(InetSocketAddress address) {
    return pings.getOrDefault(address.getPort(), CompletableFuture.completedFuture(null));
  }

  @Override
  public void disconnect(UUID player, Component reason) {
    whereabouts.remove(player);
    disconnected.put(player, plain(reason));
  }

  public static String plain(Component component) {
    String own = component instanceof TextComponent text ? text.content() : "";
    return component.children().stream().map(FakeProxy::plain).reduce(own, String::concat);
  }
}
