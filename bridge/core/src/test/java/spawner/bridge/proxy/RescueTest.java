package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.hub;
import static spawner.bridge.proxy.Lines.line;
import static spawner.bridge.proxy.Lines.registered;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.transfer;
import static spawner.bridge.proxy.Lines.unregistered;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.testing.FakeProxy.Connection;

class RescueTest extends StreamRig {
  @BeforeEach
  void standInOneOfTwoHubs() {
    hear(snapshot(1, hub("a", 1, 9), hub("b", 5, 9), game("arena")));
    proxy.whereabouts.put(player, "v-a");
    run(1);
  }

  @Test
  void aFrozenHubIsEmptiedWithNoWordFromAController() {
    freeze("a");
    run(8);

    proxy.complete(onlyConnection("v-b"));
    assertTold("Your server went away, so you were moved to a hub.");
  }

  @Test
  void theControllerLearnsWhichMoveWasARescue() {
    presence.loggedIn(player, "Alex");
    freeze("a");
    run(8);
    proxy.complete(onlyConnection("v-b"));
    presence.arrived(player, directory.seat(player));
    presence.left(player);

    assertEquals(List.of(false, true, false), reported.stream().map(path -> path.endsWith("&rescued=true")).toList());
  }

  @Test
  void aShortPauseMovesNobody() {
    freeze("a");
    run(5);
    thaw("a");
    run(30);

    assertNoConnection();
  }

  @Test
  void aProxyThatStoodStillWithAPingUnderWayBlamesNoServer() {
    freeze("a");
    run(2);
    pass(Duration.ofSeconds(20));
    run(2);
    thaw("a");
    run(30);

    assertNoConnection();
  }

  @Test
  void aHubThatIsStillFrozenAfterTheProxyStoodStillIsEmptied() {
    freeze("a");
    run(2);
    pass(Duration.ofSeconds(20));
    run(3);

    onlyConnection("v-b");
  }

  @Test
  void aFrozenGameIsGivenLongerEvenAfterItLeftTheRegistry() {
    proxy.whereabouts.put(player, "v-arena");
    hear(unregistered(2, "arena"));
    freeze("arena");
    run(12);
    assertNoConnection();

    run(6);

    onlyConnection("v-a");
  }

  @Test
  void playersStayUntilAHubHasRoom() {
    hear(registered(2, hub("b", 9, 9)));
    freeze("a");
    run(15);
    assertNoConnection();

    hear(registered(3, hub("c", 0, 9)));
    run(1);

    onlyConnection("v-c");
  }

  @Test
  void aConnectionToAHubThatFreezesMidwayIsBrokenOffForAnother() {
    proxy.whereabouts.put(player, "v-arena");
    hear(transfer(player, 10, "a", "arena"));
    proxy.whereabouts.remove(player);
    freeze("a");

    run(7);

    assertEquals(List.of("v-a", "v-b"), proxy.connections.stream().map(Connection::server).toList());
  }

  @Test
  void soIsALogin() {
    proxy.whereabouts.remove(player);
    moves.afterLogin(player);
    freeze("a");

    run(7);

    assertEquals(List.of(player), proxy.aborted);
  }

  @Test
  void aFrozenGameIsNotTriedAgainUntilItAnswers() {
    freeze("arena");
    hear(transfer(player, 10, "arena", null));
    run(13);
    onlyConnection("v-arena");

    hear(transfer(player, 10, "arena", null));
    assertNoConnection();
    thaw("arena");
    hear(transfer(player, 10, "arena", null));

    onlyConnection("v-arena");
  }

  @Test
  void aHubThatAnswersPingsButSendsNoHeartbeatsIsEmptiedToo() {
    hear(line("SERVER_UNREGISTERED", 2, "{instanceId:a, silent:true}"));
    run(1);

    onlyConnection("v-b");
  }

  @Test
  void silenceEndsNoGameAndADrainIsNoSilence() {
    hear(unregistered(2, "a"));
    run(1);
    proxy.whereabouts.put(player, "v-arena");
    hear(line("SERVER_UNREGISTERED", 3, "{instanceId:arena, silent:true}"));
    run(30);

    assertNoConnection();
  }
}
