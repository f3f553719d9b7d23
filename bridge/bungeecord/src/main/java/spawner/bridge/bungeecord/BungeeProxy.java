package spawner.bridge.bungeecord;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.serializer.gson.GsonComponentSerializer;
import net.md_5.bungee.api.ProxyServer;
import net.md_5.bungee.api.ServerConnectRequest;
import net.md_5.bungee.api.chat.BaseComponent;
import net.md_5.bungee.api.config.ServerInfo;
import net.md_5.bungee.api.connection.ProxiedPlayer;
import net.md_5.bungee.api.connection.Server;
import net.md_5.bungee.api.event.ServerConnectEvent;
import net.md_5.bungee.chat.ComponentSerializer;
import spawner.bridge.proxy.Outcome;
import spawner.bridge.proxy.Proxy;

final class BungeeProxy implements Proxy {
  /** BungeeCord says nothing of a server that hangs up on a ping. Another must fit in before the server counts as frozen. */
  private static final Duration PING_LIMIT = Duration.ofSeconds(3);

  private final ProxyServer bungee;

  /** BungeeCord tells only whether a server picks up. Its events tell the rest, which ends these. */
  private final Map<UUID, CompletableFuture<Outcome>> connecting = new ConcurrentHashMap<>();

  BungeeProxy(ProxyServer bungee) {
    this.bungee = bungee;
    // The configurator gives port 0 to names that are only there so that BungeeCord starts.
    bungee.getServers().values().removeIf(server -> server.getSocketAddress() instanceof InetSocketAddress at && at.getPort() == 0);
  }

  static BaseComponent text(Component text) {
    return ComponentSerializer.deserialize(GsonComponentSerializer.gson().serialize(text));
  }

  static Component text(BaseComponent text) {
    return GsonComponentSerializer.gson().deserialize(ComponentSerializer.toString(text));
  }

  @Override
  public synchronized void register(String server, InetSocketAddress address) {
    bungee.getServers().put(server, bungee.constructServerInfo(server, address, "", false));
  }

  @Override
  public synchronized void unregister(String server) {
    bungee.getServers().remove(server);
  }

  /** BungeeCord's map of servers is not safe for several threads. */
  synchronized Optional<ServerInfo> server(String name) {
    return Optional.ofNullable(bungee.getServerInfo(name));
  }

  @Override
  public Collection<UUID> players() {
    return bungee.getPlayers().stream().map(ProxiedPlayer::getUniqueId).toList();
  }

  @Override
  public int playerCount() {
    return bungee.getOnlineCount();
  }

  @Override
  public boolean has(UUID player) {
    return online(player).isPresent();
  }

  @Override
  public boolean permits(UUID player, String permission) {
    return online(player).filter(online -> online.hasPermission(permission)).isPresent();
  }

  @Override
  public int playersOn(String server) {
    return server(server).map(known -> known.getPlayers().size()).orElse(0);
  }

  @Override
  public Optional<String> serverOf(UUID player) {
    return online(player).map(ProxiedPlayer::getServer).filter(Server::isConnected).map(link -> link.getInfo().getName());
  }

  @Override
  public CompletionStage<Outcome> connect(UUID player, String server) {
    Optional<ProxiedPlayer> online = online(player);
    Optional<ServerInfo> target = server(server);
    if (online.isEmpty() || target.isEmpty()) {
      return CompletableFuture.completedFuture(Outcome.UNREACHABLE);
    }
    var outcome = new CompletableFuture<Outcome>();
    if (connecting.putIfAbsent(player, outcome) != null) {
      return CompletableFuture.completedFuture(Outcome.NOT_TRIED);
    }
    var request = ServerConnectRequest.builder().target(target.get()).reason(ServerConnectEvent.Reason.PLUGIN).retry(false);
    online.get().connect(request.callback((result, failure) -> outcomeOf(player, result).ifPresent(outcome::complete)).build());
    return outcome
        .completeOnTimeout(Outcome.UNREACHABLE, timeout(), MILLISECONDS)
        .whenComplete((result, failure) -> connecting.remove(player, outcome));
  }

  @SuppressWarnings("deprecation") // The API has no other way to its settings.
  private int timeout() {
    return bungee.getConfig().getTimeout();
  }

  private Optional<Outcome> outcomeOf(UUID player, ServerConnectRequest.Result result) {
    return switch (result) {
      case SUCCESS -> Optional.empty();
      case FAIL -> Optional.of(Outcome.UNREACHABLE);
      case ALREADY_CONNECTED -> Optional.of(serverOf(player).isPresent() ? Outcome.ARRIVED : Outcome.UNREACHABLE);
      default -> Optional.of(Outcome.NOT_TRIED);
    };
  }

  /** Tells whether the bridge had asked for the connection that has ended. */
  boolean conclude(UUID player, Outcome outcome) {
    return Optional.ofNullable(connecting.get(player)).map(open -> open.complete(outcome)).orElse(false);
  }

  /** BungeeCord cannot break a connection off, but lets another begin beside it. */
  @Override
  public void abortConnection(UUID player) {
    conclude(player, Outcome.UNREACHABLE);
  }

  @Override
  public CompletionStage<?> ping(InetSocketAddress address) {
    var answered = new CompletableFuture<Void>();
    bungee
        .constructServerInfo("ping", address, "", false)
        .ping(
            (status, failure) -> {
              if (failure == null) {
                answered.complete(null);
              } else {
                answered.completeExceptionally(failure);
              }
            });
    return answered.orTimeout(PING_LIMIT.toMillis(), MILLISECONDS);
  }

  @Override
  public void tell(UUID player, Component message) {
    online(player).ifPresent(online -> online.sendMessage(text(message)));
  }

  @Override
  public void disconnect(UUID player, Component reason) {
    online(player).ifPresent(online -> online.disconnect(text(reason)));
  }

  private Optional<ProxiedPlayer> online(UUID player) {
    return Optional.ofNullable(bungee.getPlayer(player));
  }
}
