package spawner.bridge;

import java.util.Collection;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** The minigames' queues, which servers and proxies alike can use. */
public interface Matchmaking {
  /**
   * Queues a party, which will play in one team. A repeat returns the same ticket.
   *
   * @param partyId any name of 1 to 128 characters
   * @return the ID of the ticket
   */
  default CompletableFuture<String> enqueue(String groupId, String partyId, Collection<UUID> players) {
    return enqueue(groupId, partyId, players, Terms.ANY);
  }

  /** Queues a party for some maps only, or at ratings of your own. A repeat keeps the terms that the ticket has. */
  CompletableFuture<String> enqueue(String groupId, String partyId, Collection<UUID> players, Terms terms);

  /**
   * Takes a party out of a queue.
   *
   * @return false only if it is too late, because the party is being sent to its game
   */
  CompletableFuture<Boolean> leave(String groupId, String partyId);

  /** The ticket of a player who is queued or in a match. */
  CompletableFuture<Optional<Ticket>> ticketOf(UUID player);
}
