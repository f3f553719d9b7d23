package spawner.bridge.proxy;

import net.kyori.adventure.text.Component;

/** Where the proxy is to send a player who is on no server. */
public sealed interface Destination {
  /** @param greeting to show on arrival, unless it is empty */
  record Server(String server, Component greeting) implements Destination {}

  /** No hub can take the player. Unless the proxy has a fallback of its own, it disconnects the player. */
  record NoHub(Component reason) implements Destination {}

  /** The player is out of the whole network: a hub has thrown them out, or it is in maintenance. */
  record Out(Component reason) implements Destination {}
}
