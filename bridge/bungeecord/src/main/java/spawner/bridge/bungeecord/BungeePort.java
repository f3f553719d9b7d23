package spawner.bridge.bungeecord;

import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import net.md_5.bungee.api.ProxyServer;
import net.md_5.bungee.api.connection.ProxiedPlayer;
import spawner.bridge.proxy.PublicPort;

/** The API says nothing of listeners, so this uses the class behind it. */
record BungeePort(ProxyServer bungee) implements PublicPort {
  void open() {
    call("startListeners");
  }

  @Override
  public void close() {
    call("stopListeners");
  }

  boolean isOpen() {
    try {
      var listeners = bungee.getClass().getDeclaredField("listeners");
      listeners.setAccessible(true);
      return !((Collection<?>) listeners.get(bungee)).isEmpty();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("this BungeeCord does not show whether it listens", e);
    }
  }

  private void call(String method) {
    try {
      bungee.getClass().getMethod(method).invoke(bungee);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("this BungeeCord cannot hand its port over", e);
    }
  }

  @Override
  public Optional<Client> clientOf(UUID player) {
    return Optional.ofNullable(bungee.getPlayer(player))
        .map(ProxiedPlayer::getPendingConnection)
        .filter(link -> link.getSocketAddress() instanceof InetSocketAddress)
        .map(link -> new Client(link.getVersion(), (InetSocketAddress) link.getSocketAddress(), link.getVirtualHost()));
  }

  @Override
  public void transfer(UUID player, InetSocketAddress address) {
    Optional.ofNullable(bungee.getPlayer(player)).ifPresent(online -> online.transfer(address.getHostString(), address.getPort()));
  }

  @Override
  public Set<String> plugins() {
    return bungee.getPluginManager().getPlugins().stream().map(plugin -> plugin.getDescription().getName()).collect(Collectors.toSet());
  }
}
