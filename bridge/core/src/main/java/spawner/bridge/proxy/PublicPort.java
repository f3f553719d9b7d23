package spawner.bridge.proxy;

import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** What a {@link ProxyBridge} needs of a proxy that takes its port from another, and hands it on in its turn. */
public interface PublicPort {
  /** The first protocol with the Transfer packet, which is that of Minecraft 1.20.5. */
  int TRANSFER_PROTOCOL = 766;

  /**
   * How a player came in.
   *
   * @param from the player's own address
   * @param dialled the address that the player's client asked for, which may be a name
   */
  record Client(int protocol, InetSocketAddress from, InetSocketAddress dialled) {}

  /** Stops listening, and keeps the players. It may block. */
  void close();

  /** Empty for a player who has left. */
  Optional<Client> clientOf(UUID player);

  /** Tells a client to log in again at an address. */
  void transfer(UUID player, InetSocketAddress address);

  /** The names of the proxy's plugins. */
  Set<String> plugins();
}
