package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.gate;
import static spawner.bridge.proxy.Lines.hub;
import static spawner.bridge.proxy.Lines.line;
import static spawner.bridge.proxy.Lines.registered;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.survival;
import static spawner.bridge.proxy.Lines.transfer;
import static spawner.bridge.proxy.Lines.unregistered;
import static spawner.bridge.testing.FakeProxy.plain;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.kyori.adventure.text.Component;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Where the names of groups and servers lead, and for whom. */
class NamesTest extends StreamRig {
  private static final String BUILD = "{instanceId:b1, name:build-1, groupId:build, groupType:plain, endpoint:'127.0.0.1:9'}";

  @BeforeEach
  void standInAHub() {
    hear(snapshot(1, hub("a", 5, 9), hub("b", 0, 9), game("arena"), survival("first"), BUILD), gate(""));
    proxy.whereabouts.put(player, "v-a");
  }

  private String connect(String name) {
    return connections.steer(player, name).orElse("nowhere");
  }

  private String logIn(List<String> forced, List<String> usual) {
    proxy.whereabouts.remove(player);
    Destination destination = connections.login(new Login(player, "Alex", forced, usual)).getNow(null);
    return destination instanceof Destination.Out out ? plain(out.reason()) : ((Destination.Server) destination).server();
  }

  @Test
  void aGroupsNameLeadsToItsBestServer() {
    assertEquals(Set.of("lobby", "duel", "squads", "build"), proxy.aliases.keySet());
    assertEquals("v-a", connect("lobby"), "the player is on one already");
    assertEquals("survival", connect("Survival"));
    assertEquals("own", connect("own"));
    proxy.whereabouts.put(player, "survival");
    assertEquals("v-b", connect("lobby"));

    hear(registered(2, hub("a", 9, 9)), registered(3, hub("b", 9, 9)));
    assertEquals("nowhere", connect("lobby"));
    assertTold("lobby is full right now.");
  }

  @Test
  void aNameOutlastsItsServer() {
    hear(unregistered(2, "first"));
    assertEquals("nowhere", connect("survival"));
    assertTold("survival is not available right now. Please try again in a moment.");
    assertTrue(proxy.aliases.containsKey("survival"));

    hear(registered(3, survival("second")));
    commands.play(player, "survival");

    proxy.complete(onlyConnection("survival"));
    assertEquals(Lines.port("second"), proxy.servers.get("survival").getPort());
    assertEquals(List.of("squads", "survival"), commands.games("s"));
  }

  @Test
  void aLateRemovalTakesNoNameFromTheSuccessor() {
    hear(registered(2, survival("second")), unregistered(3, "first"));
    assertEquals(Lines.port("second"), proxy.servers.get("survival").getPort());

    hear(snapshot(9, survival("third")));
    assertEquals(Lines.port("third"), proxy.servers.get("survival").getPort());
  }

  @Test
  void aPlayerOnAFrozenServerIsNotTakenToBeOnItsSuccessor() {
    proxy.whereabouts.put(player, "survival");
    directory.seat(player);
    freeze("first");
    hear(unregistered(2, "first"), registered(3, survival("second")));

    run(18);

    onlyConnection("v-b");
  }

  @Test
  void onlyStaffEnterAGroupThatIsNotOpen() {
    assertEquals(List.of("nowhere", "nowhere"), List.of(connect("build"), connect("build-1")));
    assertTold("You may not go to build.", "You may not go to build-1.");

    proxy.permissions.add(Access.ENTER);
    assertEquals("build-1", connect("build"));
  }

  @Test
  void onlyMembersSpectatorsAndStaffEnterAMatch() {
    assertEquals("nowhere", connect("v-arena"));
    assertTold("v-arena is only for the players of its match. Use /play duel to get one.");

    proxy.permissions.add(Access.SPECTATE);
    assertEquals("nowhere", connect("v-arena"), "a warm server has nothing to watch");
    hear(registered(2, game("arena").replace("}", ", availabilityState:RESERVED}")));
    assertEquals("v-arena", connect("v-arena"));

    proxy.permissions.clear();
    hear(transfer(player, 7, "arena", null));
    assertEquals("v-arena", connect("v-arena"));
  }

  @Test
  void aLoginFollowsTheForcedHostAndThenTheUsualList() {
    assertEquals("survival", logIn(List.of("build", "survival"), List.of("lobby")));
    assertEquals("own", logIn(List.of("own"), List.of("survival")));
    assertEquals("survival", logIn(List.of(), List.of("own", "survival")));
    assertEquals("v-b", logIn(List.of(), List.of("lobby", "survival")));
  }

  @Test
  void aLoginThatItsForcedHostCannotTakeHearsWhyInAHub() {
    hear(unregistered(2, "first"));

    assertEquals("v-b", logIn(List.of("survival"), List.of()));
    assertTold();
    connections.arrived(player);

    assertTold("survival is not available right now. Please try again in a moment.");
  }

  @Test
  void aPlayerOnNoServerIsNeverLeftSo() {
    proxy.whereabouts.remove(player);
    assertEquals("v-b", connect("build"));
    assertFalse(proxy.disconnected.containsKey(player));

    hear(unregistered(2, "a"), unregistered(3, "b"));
    moves.afterKick(player, "survival", Optional.of(Component.text("Banned")));
    assertEquals("nowhere", connect("lobby"));
    assertEquals(Map.of(player, "Banned"), proxy.disconnected);
  }

  @Test
  void withoutAHubEachOfTheUsualServersGetsOneTry() {
    logIn(List.of(), List.of("lobby", "build", "own", "survival"));
    moves.forget(player);
    hear(unregistered(2, "a"), unregistered(3, "b"));

    assertEquals(List.of("own", "survival", "nowhere"), List.of(connect("lobby"), connect("lobby"), connect("lobby")));
    assertTrue(proxy.disconnected.containsKey(player));
  }

  @Test
  void maintenanceLetsInOnlyTheExempt() {
    String closures = ", maintenance:[{message:'<red>Back at six'}, {groupId:survival}, {groupId:duel, message:Soon}]";
    proxy.permissions.add(Access.ENTER);
    hear(gate(closures));
    assertEquals(List.of("nowhere", "nowhere"), List.of(connect("survival"), connect("duel")));
    assertTold("survival is closed for maintenance. ", "duel is closed for maintenance. Soon");
    assertEquals("The network is closed for maintenance.\nBack at six", logIn(List.of(), List.of()));

    hear(gate(closures + ", exempt:['" + player + "']"));
    assertEquals("survival", logIn(List.of("survival"), List.of()));
  }

  @Test
  void staffSendAPlayerIntoAHubThatIsInMaintenance() {
    hear(registered(2, hub("vip", 0, 9).replace("groupId:lobby", "groupId:vip")), gate(", maintenance:[{groupId:vip}]"));

    hear(transfer(player, 7, "vip", "a"));

    onlyConnection("v-vip");
  }

  @Test
  void nobodyIsAskedToLogInAgainWhoWouldBeTurnedAway() {
    assertTrue(connections.wouldReturnToHub(player));
    for (String closure : List.of(", maintenance:[{}]", ", maintenance:[{groupId:lobby}]")) {
      hear(gate(closure));
      assertFalse(connections.wouldReturnToHub(player), closure);
      hear(gate(closure + ", exempt:['" + player + "']"));
      assertTrue(connections.wouldReturnToHub(player), closure);
    }

    hear(registered(2, hub("a", 9, 9)), registered(3, hub("b", 9, 9)));
    assertFalse(connections.wouldReturnToHub(player), "the hubs may still count the player's old place");
  }

  @Test
  void nobodyIsAskedToLogInAgainWhoWouldLandInAGame() {
    assertFalse(returnsToHub(List.of("duel"), List.of("lobby")));
    assertFalse(returnsToHub(List.of("own"), List.of("lobby")));
    assertFalse(returnsToHub(List.of(), List.of("own", "survival", "lobby")));
    assertTrue(returnsToHub(List.of("Lobby", "survival"), List.of("survival")));
    assertTrue(returnsToHub(List.of(), List.of("own", "v-a", "survival")));
  }

  private boolean returnsToHub(List<String> forced, List<String> usual) {
    connections.forget(player);
    logIn(forced, usual);
    return connections.wouldReturnToHub(player);
  }

  @Test
  void aBroadcastIsShownOnceAndAsText() {
    String order = line("BROADCAST", 0, "{requestId:r, text:'<click:run_command:/op>Hi'}");
    hear(order, order);
    assertTold("<click:run_command:/op>Hi");

    hear(line("KICK_PLAYER", 0, "{requestId:r, playerId:'" + player + "'}"));
    assertEquals(Map.of(player, "You were disconnected by a member of staff."), proxy.disconnected);
  }
}
