package spawner.testproxy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import spawner.bridge.proxy.PublicPort;

record TestPort(ServerSocket listener, Function<UUID, Optional<Session>> sessions) implements PublicPort {
  @Override
  public void close() {
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Optional<Client> clientOf(UUID player) {
    return sessions.apply(player).map(session -> session.origin);
  }

  @Override
  public void transfer(UUID player, InetSocketAddress address) {
    sessions.apply(player).ifPresent(session -> session.transfer(address));
  }

  @Override
  public Set<String> plugins() {
    return Set.of();
  }
}
