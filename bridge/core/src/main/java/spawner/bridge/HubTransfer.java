package spawner.bridge;

import java.util.List;
import java.util.UUID;

/**
 * The answer to {@link Spawner#sendToHub}.
 *
 * @param acceptedPlayers will be moved, but may not have arrived yet
 * @param rejectedPlayers are not on this server, or are on a hub and no other has room
 */
public record HubTransfer(List<UUID> acceptedPlayers, List<UUID> rejectedPlayers) {
  public HubTransfer {
    acceptedPlayers = List.copyOf(acceptedPlayers);
    rejectedPlayers = List.copyOf(rejectedPlayers);
  }
}
