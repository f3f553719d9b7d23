package spawner.bridge.lobby;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.logging.Logger;
import net.kyori.adventure.text.Component;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import spawner.bridge.Counts;
import spawner.bridge.Spawner;
import spawner.bridge.lobby.LobbyServer.Block;
import spawner.bridge.testing.FakeProxy;
import spawner.bridge.testing.Tests;

class LobbyTest {
  private static final UUID ALICE = UUID.randomUUID();

  @TempDir Path directory;
  private final List<String> warnings = new ArrayList<>();
  private final List<String> signs = new ArrayList<>();
  private final List<String> sent = new ArrayList<>();
  private final Set<Object> counted = new HashSet<>();
  private Counts counts = Counts.NONE;
  private Consumer<Counts> listener;

  @SuppressWarnings("unchecked")
  private Object answer(String method, Object[] arguments) {
    switch (method) {
      case "onCounts" -> listener = (Consumer<Counts>) arguments[0];
      case "tellProxy" -> sent.add(new String((byte[]) arguments[1], UTF_8).replaceAll("\\p{Cntrl}+", " ").strip());
      default -> {}
    }
    return switch (method) {
      case "counts" -> counts;
      case "countServers" -> counted.add(arguments[0]);
      case "knowsItem" -> arguments[0].equals("stone");
      case "showOnSign" -> signs.add(String.join("|", ((List<Component>) arguments[1]).stream().map(FakeProxy::plain).toList()));
      case "playerNamed" -> Optional.of(ALICE).filter(player -> arguments[0].equals("Alice"));
      default -> null;
    };
  }

  private Lobby open(String file) throws IOException {
    Object both =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Spawner.class, LobbyServer.class},
            (self, method, arguments) -> answer(method.getName(), arguments));
    Logger log = Tests.silentLog();
    log.setFilter(line -> warnings.add(line.getMessage()));
    return new Lobby((Spawner) both, (LobbyServer) both, Files.writeString(directory.resolve("lobby.yml"), file), log);
  }

  private void count(int inHub) {
    var duel = new Counts.Group("sky_wars", "minigame", true, 4, 6, 1, 3, Map.of("RUNNING", 1, "WAITING", 1));
    var hubs = new Counts.Group("lobby", "hub", true, inHub, 20, 0, 2, Map.of());
    counts = new Counts(4 + inHub, List.of(duel, hubs), List.of(new Counts.Server("lobby-2", "lobby", inHub, 10, null)));
    Optional.ofNullable(listener).ifPresent(own -> own.accept(counts));
  }

  @Test
  void aSignIsWrittenWhenItsFiguresChangeOrItsChunkLoads() throws IOException {
    Lobby lobby = open("\uFEFFsigns:\r\n  - {at: [-1, 64, 17], to: Lobby-2}\r\nstates: {full: <red>Plein}\r\n");
    count(9);
    count(9);
    count(10);
    lobby.chunkLoaded(0, 1);
    lobby.chunkLoaded(-1, 1);
    String full = "lobby-2|Plein|10 playing|";
    assertEquals(List.of("lobby-2|Offline|0 playing|", "lobby-2|Open|9 playing|", full, full), signs);
    assertEquals(Set.of("lobby-2"), counted);

    assertFalse(lobby.blockClicked(ALICE, new Block(0, 64, 17)));
    assertTrue(lobby.blockClicked(ALICE, new Block(-1, 64, 17)));
    assertEquals(List.of("Connect lobby-2"), sent);
  }

  @ParameterizedTest
  @CsvSource({
    "players, 7", "players_sky_wars, 4", "queued_Sky_Wars, 1", "matches_sky_wars, 2", "places_lobby-2, 10", "servers_lobby, 2",
    "state_lobby, Open", "state_nowhere, Offline", "players_nowhere, 0", "colour_lobby,", "queued,", "players_<red>,"
  })
  void placeholders(String request, String value) throws IOException {
    count(3);
    assertEquals(Optional.ofNullable(value), open("").placeholder(request));
  }

  @Test
  void onlyATrustedSenderConnectsAnotherPlayer() throws IOException {
    Lobby lobby = open("");
    for (String wrong : List.of("", "duel", "duel Bob", "du/el Alice", "duel Alice Bob")) {
      assertTrue(lobby.connectCommand(Optional.empty(), true, Arrays.asList(wrong.split(" "))).isPresent(), wrong);
    }
    assertTrue(lobby.connectCommand(Optional.of(UUID.randomUUID()), false, List.of("duel", "Alice")).isPresent());
    assertEquals(Optional.empty(), lobby.connectCommand(Optional.empty(), true, List.of("Duel", "Alice")));
    assertEquals(List.of("Connect duel"), sent);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          menu: {entries: [{slot: 54, to: a, item: stone}]}      | :2: slot must be a whole number from 0 to 53, not "54"
          menu: {entries: [{slot: 1, to: a, itme: stone}]}       | :2: entries has no key "itme"
          menu: {entries: [{slot: 1, item: stone}]}              | :2: entries needs "to"
          menu: {rows: 1, entries: {slot: 9, to: a, item: stone}} | :2: rows must be a whole number from 2 to 6
          states: {open: §aOpen}                                 | :2: open has a colour code
          sings: []                                              | :2: the file has no key "sings"
          """)
  void aMistakeIsNamedAndCostsNothingElse(String mistake, String warning) throws IOException {
    Lobby lobby = open("signs: [{at: [1, 2, 3], to: duel}]\n" + mistake);
    assertEquals(1, warnings.size(), warnings::toString);
    assertTrue(warnings.get(0).contains(warning), warnings.get(0));
    assertTrue(lobby.isSign(new Block(1, 2, 3)));
  }
}
