package spawner.bridge.proxy;

import java.util.List;
import java.util.UUID;

/**
 * A player who logs in, and where the proxy's own settings would send that player.
 *
 * @param forcedServers those of the forced host that the player has connected to, if any
 * @param usualServers those that the proxy tries for everybody
 */
public record Login(UUID player, String name, List<String> forcedServers, List<String> usualServers) {
  public Login(UUID player, String name) {
    this(player, name, List.of(), List.of());
  }
}
