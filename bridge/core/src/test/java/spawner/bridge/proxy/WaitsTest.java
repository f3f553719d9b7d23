package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.transfer;
import static spawner.bridge.proxy.Lines.waiting;

import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.Ticket;
import spawner.bridge.link.Queues.Standing;

class WaitsTest extends StreamRig {
  private static final String QUEUED = "You are in the queue for duel. Use /leave to leave it.";
  private static final String FOUND = "Match found! Sending you to duel.";
  private static final String RETURNED = "Your match of duel could not start. You are back in the queue, in your old place.";

  @BeforeEach
  void logIn() {
    hear(snapshot(1, game("arena")));
    proxy.whereabouts.put(player, "lobby");
  }

  private void answerNextRead(int place, int missing, String cause) {
    run(20);
    reads.remove().complete(Optional.of(new Standing("duel", place, missing, cause == null ? null : new Ticket.Wait(cause, ""))));
  }

  @Test
  void aPlayerHearsThePlaceAndTheReasonWheneverEitherChanges() {
    hear(waiting(player, "QUEUED"));
    answerNextRead(3, 2, "MORE_PLAYERS");
    answerNextRead(3, 2, "MORE_PLAYERS");
    answerNextRead(3, 1, "MORE_PLAYERS");
    answerNextRead(1, 0, "COMPATIBLE_PARTIES");
    answerNextRead(1, 0, "GROUP_MAXIMUM_REACHED");

    assertTold(
        QUEUED,
        "You are number 3 in the queue for duel, which needs 2 more players.",
        "You are number 3 in the queue for duel, which needs 1 more player.",
        "You are number 1 in the queue for duel, which needs players who make the teams even.",
        "You are number 1 in the queue for duel, which is waiting for a free server.");
  }

  @Test
  void theQueueIsAnnouncedOnceWhetherTheReplyOrTheStreamIsFirst() {
    waits.asking(player, "duel").run();
    hear(waiting(player, "QUEUED"));
    assertTold(QUEUED);

    waits.forget(player);
    Runnable reply = waits.asking(player, "duel");
    hear(waiting(player, "QUEUED"));
    reply.run();
    assertTold(QUEUED);
  }

  @Test
  void nothingIsSaidOfTheQueueAfterTheMatchIsFound() {
    hear(waiting(player, "QUEUED"));
    run(1);
    Runnable reply = waits.asking(player, "duel");
    hear(transfer(player, 10, "arena", null));

    reply.run();
    answerNextRead(1, 1, "MORE_PLAYERS");

    assertTold(QUEUED, FOUND);
  }

  @Test
  void eachTurnIsSaid() {
    hear(waiting(player, "SERVER_STARTING"), waiting(player, "PLAYER_MISSING"), waiting(player, "RETURNED"), waiting(player, "NO_HUB"));

    assertTold(
        "Match found! A server for duel is starting.",
        "Your match of duel has lost a player, and is waiting for another. Use /hub to leave it.",
        RETURNED,
        "No hub has room right now. You will be moved as soon as one does.");
  }

  @Test
  void aTicketWhoseAnswerWasLostIsNotKeptSecret() {
    waits.asking(player, "duel");

    answerNextRead(1, 1, "MORE_PLAYERS");

    assertTold(QUEUED);
  }

  @Test
  void readsMakeUpForWhatTheStreamMissed() {
    hear(transfer(player, 10, "arena", null));
    answerNextRead(1, 1, "MORE_PLAYERS");
    run(1);
    reads.remove().completeExceptionally(new IllegalStateException("no controller"));
    run(5);
    reads.remove().complete(Optional.empty());

    assertTold(
        FOUND, RETURNED, "Matchmaking is paused for a moment. You keep your place for duel.", "You are no longer in the queue for duel.");
  }

  @Test
  void nothingIsReadForAStartedGameOrAnotherProxysPlayer() {
    hear(transfer(player, 10, "arena", null), waiting(UUID.randomUUID(), "QUEUED"));
    answerNextRead(0, 0, null);

    run(60);

    assertEquals(0, reads.size());
  }
}
