package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.hub;
import static spawner.bridge.proxy.Lines.line;
import static spawner.bridge.proxy.Lines.registered;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.transfer;
import static spawner.bridge.proxy.Lines.unregistered;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import net.kyori.adventure.text.Component;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TransfersTest extends StreamRig {
  @BeforeEach
  void standInTheHub() {
    hear(snapshot(5, hub("hub", 1, 10), game("a"), game("b")));
    proxy.whereabouts.put(player, "v-hub");
  }

  @Test
  void aRepeatNeitherConnectsTwiceNorDragsThePlayerBack() {
    hear(transfer(player, 10, "a", null), transfer(player, 10, "a", null));
    proxy.complete(onlyConnection("v-a"));
    proxy.whereabouts.put(player, "v-hub");

    hear(transfer(player, 10, "a", null));

    assertNoConnection();
  }

  @Test
  void anOlderGenerationIsIgnored() {
    hear(transfer(player, 11, "b", null));
    onlyConnection("v-b").outcome().complete(Outcome.UNREACHABLE);

    hear(transfer(player, 10, "a", null));

    assertNoConnection();
  }

  @Test
  void aFailedMoveIsTriedAgainWhenItsOrderRepeats() {
    hear(transfer(player, 10, "a", null));
    onlyConnection("v-a").outcome().completeExceptionally(new IllegalStateException("refused"));
    assertNoConnection();

    hear(transfer(player, 10, "a", null));

    onlyConnection("v-a");
  }

  @Test
  void aNewerOrderFollowsTheMoveThatIsUnderWay() {
    hear(transfer(player, 10, "a", null), transfer(player, 11, "b", null));

    proxy.complete(onlyConnection("v-a"));

    onlyConnection("v-b");
  }

  @Test
  void anOrderThatExpiredWhileItWaitedIsDropped() {
    hear(transfer(player, 10, "a", null), transfer(player, 11, "b", null));
    pass(Duration.ofSeconds(20));

    proxy.complete(onlyConnection("v-a"));

    assertNoConnection();
  }

  @Test
  void aPlayerWhoHasLeftTheSourceIsAbandonedOnce() {
    proxy.whereabouts.put(player, "v-b");

    hear(transfer(player, 10, "hub", "a"), transfer(player, 10, "hub", "a"));

    assertNoConnection();
    assertEquals(List.of("c10"), abandoned.stream().map(Transfers.Order::commandId).toList());
  }

  @Test
  void aPlayerIsMovedOffASourceThatHasLeftTheRegistry() {
    proxy.whereabouts.put(player, "v-a");

    hear(unregistered(6, "a"), transfer(player, 10, "hub", "a"));

    onlyConnection("v-hub");
  }

  @Test
  void strangersAndThoseAlreadyThereAreLeftAlone() {
    hear(transfer(UUID.randomUUID(), 10, "a", "hub"), transfer(player, 11, "hub", "a"));

    assertNoConnection();
    assertEquals(List.of(), abandoned);
  }

  @Test
  void anUnknownTargetOrABadMessageSpoilsNothing() {
    hear(line("TRANSFER_PLAYERS", 0, "{expiresAt:soon}"), transfer(player, 10, "c", null));
    assertNoConnection();

    hear(registered(6, game("c")), transfer(player, 10, "c", null));

    onlyConnection("v-c");
  }

  @Test
  void aControllerThatLagsMovesNobodyUnlessItsLogBeganAgain() {
    hear(transfer(player, 900, "hub", null), snapshot(2, game("a")), transfer(player, 10, "a", null));
    assertNoConnection();

    pass(Registry.LAG_LIMIT);
    hear(transfer(player, 10, "a", null));

    onlyConnection("v-a");
  }

  @Test
  void aRefusalIsFinalAndSaidOnce() {
    hear(transfer(player, 10, "a", null));
    onlyConnection("v-a").outcome().complete(new Outcome.Refused(Component.text("You are banned")));
    pass(Pings.STOPPING);

    hear(transfer(player, 10, "a", null), line("TICKET_CLOSED", 0, "{groupId:duel, players:['" + player + "'], reason:REFUSED}"));

    assertNoConnection();
    assertTold("Match found! Sending you to duel.", "You could not join your match of duel: You are banned");
    assertEquals(1, abandoned.size());
  }

  @Test
  void aServerThatRefusesAsItStopsCostsNoTicket() {
    hear(transfer(player, 10, "a", null));
    onlyConnection("v-a").outcome().complete(new Outcome.Refused(Component.text("Server closed")));
    kill("a");
    pass(Pings.STOPPING);

    hear(transfer(player, 10, "a", null));

    onlyConnection("v-a");
    assertTold("Match found! Sending you to duel.");
    assertEquals(List.of(), abandoned);
  }

  @Test
  void aMoveToAMatchWaitsForNoPing() {
    freeze("a");

    hear(transfer(player, 10, "a", null));

    onlyConnection("v-a");
  }

  @Test
  void aMatchFollowsALoginAtOnce() {
    proxy.whereabouts.remove(player);
    moves.afterLogin(player);
    hear(transfer(player, 10, "a", null));
    proxy.whereabouts.put(player, "v-hub");
    assertNoConnection();

    moves.arrived(player);

    onlyConnection("v-a");
  }

  @Test
  void aPlayerWhomAFailedMoveLeavesOnNoServerGoesToAHub() {
    hear(transfer(player, 10, "a", null));
    proxy.whereabouts.remove(player);

    onlyConnection("v-a").outcome().complete(Outcome.UNREACHABLE);

    onlyConnection("v-hub");
  }

  @Test
  void aPartyHearsOfEveryEndButItsGame() {
    String closed = "{groupId:'100%%', players:['" + player + "'], reason:%s}";
    hear(line("TICKET_CLOSED", 0, closed.formatted("PLAYED")));
    assertTrue(proxy.chat(player).isEmpty());

    hear(line("TICKET_CLOSED", 0, closed.formatted("GROUP_DISABLED")), line("TICKET_CLOSED", 0, closed.formatted("NOVEL")));

    assertEquals(List.of("The queue for 100% has closed.", "You are no longer in the queue for 100%."), List.copyOf(proxy.chat(player)));
  }
}
