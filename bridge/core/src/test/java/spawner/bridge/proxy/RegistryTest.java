package spawner.bridge.proxy;

import static java.net.InetSocketAddress.createUnresolved;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.line;
import static spawner.bridge.proxy.Lines.registered;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.unregistered;

import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import spawner.bridge.SpawnerException;

class RegistryTest extends StreamRig {
  private void assertServers(String... names) {
    assertEquals(Set.of(names), proxy.servers.keySet());
  }

  @Test
  void removingAServerSparesTheNewerOneAtItsAddress() {
    hear(snapshot(1, game("old", "127.0.0.1:20000")), registered(2, game("new", "127.0.0.1:20000")), unregistered(3, "old"));

    assertEquals(Map.of("v-new", createUnresolved("127.0.0.1", 20000)), proxy.servers);
  }

  @Test
  void aLateRemovalDoesNotUndoANewerAddition() {
    hear(snapshot(1, game("a")), unregistered(2, "a"), registered(3, game("a")), unregistered(2, "a"));

    assertServers("v-a");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{instanceId:bad, name:v, groupId:g}",
        "{instanceId:bad, name:v, groupId:g, endpoint:''}",
        "{instanceId:bad, name:v, groupId:g, endpoint:'127.0.0.1'}",
        "{instanceId:bad, name:v, groupId:g, endpoint:'127.0.0.1:99999'}",
        "{instanceId:bad, name:v, groupId:g, endpoint:'127.0.0.1:1', playerCount:many}",
        "{name:v, groupId:g, endpoint:'127.0.0.1:1'}",
        "null"
      })
  void aBadEntryIsSkippedAndItsNeighboursAreNot(String bad) {
    hear(snapshot(1, game("a"), bad, game("b")), registered(2, bad), registered(3, game("c")));

    assertServers("v-a", "v-b", "v-c");
  }

  @Test
  void aBadUpdateLeavesTheServerAsItWas() {
    hear(snapshot(1, game("a")), line("SERVER_UPDATED", 2, game("a", "")));

    assertServers("v-a");
  }

  @Test
  void aResyncRemovesGhostsButNotTheOperatorsOwnServers() {
    proxy.register("build", createUnresolved("127.0.0.1", 1));

    hear(snapshot(1, game("ghost"), game("kept")), snapshot(9, game("kept"), game("fresh")));

    assertServers("build", "v-kept", "v-fresh");
  }

  @Test
  void aServerThatTheProxyRefusesKeepsOutNoOther() {
    hear(snapshot(1, game("refused"), game("b")), unregistered(2, "refused"));

    assertServers("v-b");
  }

  @Test
  void followsAChangeOfAddress() {
    hear(snapshot(1, game("a")), line("SERVER_UPDATED", 2, game("a", "[::1]:25565")));

    assertEquals(Map.of("v-a", createUnresolved("::1", 25565)), proxy.servers);
  }

  @Test
  void anOlderSnapshotWaitsUntilItsStreamHasCaughtUp() {
    hear(snapshot(1, game("gone")), unregistered(2, "gone"), registered(3, game("brief")), unregistered(4, "brief"), registered(5, game("a")));

    hear(snapshot(1, game("gone")));
    assertServers("v-a");
    hear(unregistered(2, "gone"), registered(3, game("brief")));
    assertServers("v-a");
    hear(unregistered(4, "brief"), registered(5, game("a")), registered(6, game("b")));
    assertServers("v-a", "v-b");
  }

  @Test
  void aRegistryThatStaysOlderIsFollowedInTheEnd() {
    hear(snapshot(500, game("lost")), snapshot(2, game("restored")));
    pass(Registry.LAG_LIMIT.minusMillis(1));
    hear(":");
    assertServers("v-lost");

    pass(Registry.LAG_LIMIT);
    hear(":", registered(3, game("a")));

    assertServers("v-restored", "v-a");
  }

  @Test
  void whatCannotBeFollowedEndsTheStreamAndKeepsTheServers() {
    hear(snapshot(1, game("a")), line("FROM_A_NEWER_CONTROLLER", 0, "1"), "", "retry: 5");

    assertThrows(SpawnerException.class, () -> hear(unregistered(3, "a")));
    assertThrows(SpawnerException.class, () -> hear("data: {\"schemaVersion\":2,\"ty"));
    assertThrows(SpawnerException.class, () -> hear(line("REGISTRY_SNAPSHOT", 5, "{revision:5}")));
    assertThrows(SpawnerException.class, () -> hear(snapshot(5).replace("schemaVersion:2", "schemaVersion:3")));
    assertServers("v-a");
  }
}
