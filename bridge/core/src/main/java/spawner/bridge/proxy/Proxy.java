package spawner.bridge.proxy;

import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import net.kyori.adventure.text.Component;

/**
 * What a {@link ProxyBridge} needs of the proxy that it runs in. Servers go by name. Any thread may
 * call these, and none may block.
 */
public interface Proxy {
  /** Replaces any server of that name. Players who are on that one stay there. */
  void register(String server, InetSocketAddress address);

  /** Players who are on the server stay there. */
  void unregister(String server);

  /** Everybody on this proxy. */
  Collection<UUID> players();

  /** How many they are. */
  int playerCount();

  /** Whether a player is among them. */
  boolean has(UUID player);

  /** Whether a player has been granted a permission. One that is not set counts as denied. */
  boolean permits(UUID player, String permission);

  /** How many players are on a server. */
  int playersOn(String server);

  /** Empty for a player who is not on this proxy, or is between servers. It names an unregistered server too. */
  Optional<String> serverOf(UUID player);

  /** Moves a player, and says nothing in chat. A move that fails may leave the player on no server; the bridge sees to that. */
  CompletionStage<Outcome> connect(UUID player, String server);

  /** Breaks off the player's connection that is under way, if there is one, so that it fails as if the server had closed it. */
  void abortConnection(UUID player);

  /** Asks a server for its status, as a client's server list does. It fails if the connection ends before the answer. */
  CompletionStage<?> ping(InetSocketAddress address);

  /** Shows a line of chat to a player, if the player is on this proxy. */
  void tell(UUID player, Component message);

  /** Takes a player off the network. */
  void disconnect(UUID player, Component reason);
}
