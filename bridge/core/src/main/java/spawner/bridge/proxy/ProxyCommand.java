package spawner.bridge.proxy;

import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A command for a proxy to register.
 *
 * @param action takes the player, and what follows the name
 * @param suggestions completes the last word of that
 */
public record ProxyCommand(
    String name, Predicate<UUID> openTo, BiConsumer<UUID, String> action, BiFunction<UUID, String, List<String>> suggestions) {

  /** One that is open to everybody. */
  ProxyCommand(String name, BiConsumer<UUID, String> action, Function<String, List<String>> suggestions) {
    this(name, player -> true, action, (player, typed) -> suggestions.apply(typed));
  }

  /** Whether a server that has a command of this name should get it. The ways into and out of a game are the same everywhere. */
  public boolean yieldsToServer() {
    return List.of("party", "duel", "watch").contains(name);
  }
}
