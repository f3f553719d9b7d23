package spawner.bridge;

import com.google.gson.JsonElement;
import java.util.Collection;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/**
 * What a game's plugin can ask of Spawner.
 *
 * <p>Every method returns at once, and any thread may call it. Calls reach the controller in the
 * order they were made. Listeners run and futures complete on the game thread, so never wait for
 * one there. A future fails with a {@link SpawnerException}.
 *
 * <p>The steps of a game and moves to a hub are retried for as long as the server lives. Calls on the
 * queue are given up after 30 seconds. So are reads of ratings, which keep no order with the other calls.
 */
public interface Spawner extends Matchmaking, Ratings {
  /** The ID of this server. */
  String instanceId();

  /** The group that this server belongs to. */
  String groupId();

  /**
   * Keeps players away until some work is done, such as loading a map. Call it while your plugin is
   * being enabled. If the work fails, the server never becomes ready and is replaced.
   */
  void readyAfter(CompletionStage<?> preparation);

  /** The newest known state of this server's match. It changes only on the game thread. */
  Optional<Assignment> currentAssignment();

  /**
   * Calls the listener with the current assignment, if any, and then with each newer one. Changes
   * in quick succession may arrive as one.
   */
  Subscription onAssignment(Consumer<Assignment> listener);

  /**
   * Closes the match to backfill, and leaves behind those who have yet to arrive.
   *
   * @return the assignment after that, which may hold players who came at the last moment
   */
  CompletableFuture<Assignment> gameStarting();

  /** Says that play has begun. */
  CompletableFuture<Void> gameStarted();

  /** Frees a player of a started game to queue again, without leaving this server. */
  CompletableFuture<Void> eliminate(UUID player);

  /**
   * Ends the match. Players stay until {@link #sendToHub}, and the server stops once it is empty.
   *
   * @param results up to 512 KiB, kept with the match's history
   */
  default CompletableFuture<Void> gameFinished(JsonElement results) {
    return gameFinished(results, Score.NONE);
  }

  /** Ends the match, and has it count for ratings, statistics and leaderboards. */
  CompletableFuture<Void> gameFinished(JsonElement results, Score score);

  /** Calls the match off, and sends everybody to a hub. The reason is cut to 512 characters. */
  CompletableFuture<Void> gameCancelled(String reason);

  /** Sends players from this server to a hub, together if one has room for all. */
  CompletableFuture<HubTransfer> sendToHub(Collection<UUID> players);

  /**
   * The newest counts of players, which are about a second old. The first call begins to follow them, and
   * returns {@link Counts#NONE}. While no controller answers, the last ones stay.
   */
  Counts counts();

  /** Calls the listener with the counts once they are known, and then whenever they change. */
  Subscription onCounts(Consumer<Counts> listener);

  /**
   * Adds a server, or all those of a group, to {@link Counts#servers} from now on.
   *
   * @return false if 256 other names have been added already
   */
  boolean countServers(String name);

  /** A listener's registration. */
  interface Subscription {
    /** Stops further calls. */
    void cancel();
  }
}
