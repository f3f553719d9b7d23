package spawner.bridge.velocity;

import com.velocitypowered.api.proxy.Player;
import com.velocitypowered.api.proxy.ProxyServer;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import spawner.bridge.proxy.PublicPort;

record VelocityPort(ProxyServer velocity) implements PublicPort {
  @Override
  public void close() {
    velocity.closeListeners();
  }

  @Override
  public Optional<Client> clientOf(UUID player) {
    return velocity.getPlayer(player).flatMap(VelocityPort::clientOf);
  }

  private static Optional<Client> clientOf(Player player) {
    int protocol = player.getProtocolVersion().getProtocol();
    return player.getVirtualHost().map(dialled -> new Client(protocol, player.getRemoteAddress(), dialled));
  }

  @Override
  public void transfer(UUID player, InetSocketAddress address) {
    velocity.getPlayer(player).ifPresent(online -> online.transferToHost(address));
  }

  @Override
  public Set<String> plugins() {
    return velocity.getPluginManager().getPlugins().stream().map(plugin -> plugin.getDescription().getId()).collect(Collectors.toSet());
  }
}
