package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.proxy.Lines.game;
import static spawner.bridge.proxy.Lines.hub;
import static spawner.bridge.proxy.Lines.snapshot;
import static spawner.bridge.proxy.Lines.unregistered;
import static spawner.bridge.testing.Tests.newPlayers;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class HubsTest extends StreamRig {
  private Optional<String> choose(UUID whose) {
    return hubs.choose(whose, hub -> true).map(Backend::name);
  }

  private Optional<String> chooseAfterKick(UUID whose, String server) {
    hubs.avoid(whose, directory.named(server).orElseThrow());
    return choose(whose);
  }

  @Test
  void aBurstOfLoginsFillsTheEmptiestHubsAndNoMore() {
    hear(snapshot(1, hub("a", 2, 3), hub("b", 0, 3), hub("full", 1, 1), game("arena")));

    List<String> choices = newPlayers(5).stream().map(login -> choose(login).orElse("none")).toList();

    assertEquals(List.of("v-b", "v-b", "v-a", "v-b", "none"), choices);
  }

  @Test
  void countsItsOwnPlayersBeforeTheRegistryDoes() {
    hear(snapshot(1, hub("a", 0, 9), hub("b", 1, 9)));
    newPlayers(2).forEach(other -> proxy.whereabouts.put(other, "v-a"));

    assertEquals(Optional.of("v-b"), choose(player));
  }

  @Test
  void aPlaceIsHeldOnlyForSomebodyWhoMayStillCome() {
    hear(snapshot(1, hub("a", 0, 1)));
    choose(player);
    assertEquals(Optional.of("v-a"), choose(player));
    hubs.forget(player);
    assertEquals(Optional.of("v-a"), choose(UUID.randomUUID()));
    assertEquals(Optional.empty(), choose(player));

    pass(Hubs.MEMORY);

    assertEquals(Optional.of("v-a"), choose(player));
  }

  @Test
  void aPlayerWhomEveryHubKicksDoesNotBounceForEver() {
    hear(snapshot(1, hub("a", 0, 9), hub("b", 5, 9)));

    assertEquals(Optional.of("v-b"), chooseAfterKick(player, "v-a"));
    hubs.stopExpecting(player);
    assertEquals(Optional.empty(), chooseAfterKick(player, "v-b"));

    pass(Hubs.MEMORY);
    assertEquals(Optional.of("v-a"), chooseAfterKick(player, "v-b"));
  }

  @Test
  void aHubThatDrainsIsNotChosen() {
    hear(snapshot(1, hub("a", 0, 9), hub("b", 5, 9)), unregistered(2, "a"));

    assertEquals(Optional.of("v-b"), choose(player));
  }
}
