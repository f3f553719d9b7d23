package spawner.bridge.velocity;

import com.velocitypowered.api.proxy.ConnectionRequestBuilder;
import com.velocitypowered.api.proxy.Player;
import com.velocitypowered.api.proxy.ProxyServer;
import com.velocitypowered.api.proxy.server.ServerInfo;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import net.kyori.adventure.text.Component;
import spawner.bridge.proxy.Outcome;
import spawner.bridge.proxy.Proxy;

record VelocityProxy(ProxyServer velocity) implements Proxy {
  @Override
  public void register(String server, InetSocketAddress address) {
    unregister(server);
    velocity.registerServer(new ServerInfo(server, address));
  }

  @Override
  public void unregister(String server) {
    velocity.getServer(server).ifPresent(known -> velocity.unregisterServer(known.getServerInfo()));
  }

  @Override
  public Collection<UUID> players() {
    return velocity.getAllPlayers().stream().map(Player::getUniqueId).toList();
  }

  @Override
  public boolean has(UUID player) {
    return velocity.getPlayer(player).isPresent();
  }

  @Override
  public int playerCount() {
    return velocity.getPlayerCount();
  }

  @Override
  public boolean permits(UUID player, String permission) {
    return velocity.getPlayer(player).filter(online -> online.hasPermission(permission)).isPresent();
  }

  @Override
  public int playersOn(String server) {
    return velocity.getServer(server).map(known -> known.getPlayersConnected().size()).orElse(0);
  }

  @Override
  public Optional<String> serverOf(UUID player) {
    return velocity.getPlayer(player).flatMap(Player::getCurrentServer).map(link -> link.getServerInfo().getName());
  }

  @Override
  public CompletionStage<Outcome> connect(UUID player, String server) {
    return velocity
        .getPlayer(player)
        .flatMap(online -> velocity.getServer(server).map(online::createConnectionRequest))
        .map(request -> request.connect().thenApply(VelocityProxy::outcome))
        .orElse(CompletableFuture.completedFuture(Outcome.UNREACHABLE));
  }

  private static Outcome outcome(ConnectionRequestBuilder.Result result) {
    return switch (result.getStatus()) {
      case SUCCESS, ALREADY_CONNECTED -> Outcome.ARRIVED;
      case SERVER_DISCONNECTED -> result.getReasonComponent().<Outcome>map(Outcome.Refused::new).orElse(Outcome.UNREACHABLE);
      default -> Outcome.NOT_TRIED;
    };
  }

  /** The API has no such call, so this uses two public methods of the classes behind it. */
  @Override
  public void abortConnection(UUID player) {
    velocity.getPlayer(player).map(online -> call(online, "getConnectionInFlight")).ifPresent(connection -> call(connection, "disconnect"));
  }

  private static Object call(Object target, String method) {
    try {
      return target.getClass().getMethod(method).invoke(target);
    } catch (ReflectiveOperationException e) {
      SpawnerPlugin.LOG.warning("This Velocity cannot break off a connection, which must time out instead: " + e);
      return null;
    }
  }

  @Override
  public CompletionStage<?> ping(InetSocketAddress address) {
    return velocity.createRawRegisteredServer(new ServerInfo("ping", address)).ping();
  }

  @Override
  public void tell(UUID player, Component message) {
    velocity.getPlayer(player).ifPresent(online -> online.sendMessage(message));
  }

  @Override
  public void disconnect(UUID player, Component reason) {
    velocity.getPlayer(player).ifPresent(online -> online.disconnect(reason));
  }
}
