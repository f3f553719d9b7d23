package spawner.example;

import java.time.Duration;
import java.util.Collection;
import java.util.UUID;

/** What the game needs of the server that it runs in. Both call each other only on the game thread. */
public interface Arena {
  /** Everybody on the server. */
  Collection<UUID> players();

  /** Sends plain text to a player, who may have left. */
  void tell(UUID player, String message);

  /** Makes a spectator of a player, who may have left. */
  void spectate(UUID player);

  /** Runs a task on the game thread. */
  void after(Duration delay, Runnable task);
}
