package spawner.bridge.lobby;

import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.logging.Logger;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import spawner.bridge.lobby.Figures.State;
import spawner.bridge.lobby.LobbyServer.Block;

/** An operator's menu and signs. A mistake is logged and costs only the entry that it is in, so that no typo closes a lobby. */
final class LobbyFile {
  static final int ROW = 9;
  static final int SIGN_LINES = 4;

  private static final int WORLD_LIMIT = 30_000_000;
  private static final List<String> USUAL_SIGN = List.of("<bold><name>", "<state>", "<players> playing");
  private static final List<String> USUAL_LORE = List.of("<state>", "<gray><players> playing");

  /** Its texts are MiniMessage. */
  record Entry(String to, String item, String name, List<String> lore) {}

  record Sign(String to, List<String> lines) {}

  record Opener(int slot, String item, String name) {}

  final Map<Integer, Entry> entries = new HashMap<>();
  final Map<Block, Sign> signs = new HashMap<>();
  final Map<State, String> states =
      new EnumMap<>(
          Map.of(State.OPEN, "<green>Open", State.FULL, "<gold>Full", State.PLAYING, "<gold>Playing", State.OFFLINE, "<red>Offline"));
  String title = "Play";
  Optional<Opener> opener = Optional.empty();
  int rows = 1;

  private final Path file;
  private final Predicate<String> knowsItem;
  private final Logger log;

  LobbyFile(Path file, Predicate<String> knowsItem, Logger log) {
    this.file = file;
    this.knowsItem = knowsItem;
    this.log = log;
    parse().map(root -> new Setting("the file", root)).ifPresent(root -> attempt(root, this::readAll));
  }

  private Optional<Node> parse() {
    try {
      String text = Files.exists(file) ? Files.readString(file).replaceFirst("^\uFEFF", "") : "";
      return Optional.ofNullable(new Yaml().compose(new StringReader(text)));
    } catch (CharacterCodingException e) {
      log.warning(file + " is not UTF-8, so there is no menu and no sign. Save it as UTF-8");
    } catch (IOException | YAMLException e) {
      log.warning(file + " cannot be read, so there is no menu and no sign: " + e.getMessage());
    }
    return Optional.empty();
  }

  private void attempt(Setting setting, Consumer<Setting> reader) {
    try {
      reader.accept(setting);
    } catch (IllegalArgumentException e) {
      log.warning(file + ":" + e.getMessage());
    }
  }

  private void readAll(Setting root) {
    root.find("menu").ifPresent(menu -> attempt(menu, this::readMenu));
    root.find("signs").ifPresent(list -> list.items().forEach(sign -> attempt(sign, this::readSign)));
    root.find("states").ifPresent(words -> attempt(words, this::readStates));
    root.withKeys("menu", "signs", "states");
  }

  private void readMenu(Setting menu) {
    menu.get("entries").items().forEach(entry -> attempt(entry, this::readEntry));
    menu.find("opener").ifPresent(item -> attempt(item, this::readOpener));
    title = menu.find("title").map(LobbyFile::markup).orElse(title);
    rows = menu.find("rows").map(count -> count.number(rows, 6)).orElse(rows);
    menu.withKeys("title", "rows", "opener", "entries");
  }

  private void readEntry(Setting entry) {
    entry.withKeys("slot", "to", "item", "name", "lore");
    int slot = entry.get("slot").number(0, 6 * ROW - 1);
    String name = entry.find("name").map(LobbyFile::markup).orElse("<name>");
    if (entries.putIfAbsent(slot, new Entry(target(entry), item(entry), name, lines(entry, "lore", USUAL_LORE))) != null) {
      throw entry.get("slot").mistake(slot + " is taken by an earlier entry");
    }
    rows = Math.max(rows, slot / ROW + 1);
  }

  private void readOpener(Setting item) {
    item.withKeys("slot", "item", "name");
    int slot = item.find("slot").map(number -> number.number(0, ROW - 1)).orElse(0);
    opener = Optional.of(new Opener(slot, item(item), item.find("name").map(LobbyFile::markup).orElse("Play")));
  }

  private void readSign(Setting sign) {
    sign.withKeys("at", "to", "lines");
    List<Integer> at = sign.get("at").items().stream().map(number -> number.number(-WORLD_LIMIT, WORLD_LIMIT)).toList();
    if (at.size() != 3) {
      throw sign.get("at").mistake("must be three numbers, such as [10, 64, -3]");
    }
    List<String> lines = lines(sign, "lines", USUAL_SIGN);
    if (lines.size() > SIGN_LINES) {
      throw sign.get("lines").mistake("are more than the four that a sign has");
    }
    if (signs.putIfAbsent(new Block(at.get(0), at.get(1), at.get(2)), new Sign(target(sign), lines)) != null) {
      throw sign.get("at").mistake("is the place of an earlier sign");
    }
  }

  private void readStates(Setting words) {
    states.replaceAll((state, usual) -> words.find(state.key()).map(LobbyFile::markup).orElse(usual));
    words.withKeys(states.keySet().stream().map(State::key).toArray(String[]::new));
  }

  private static String target(Setting owner) {
    Setting to = owner.get("to");
    return Lobby.nameOf(to.text()).orElseThrow(() -> to.mistake("must be the name of a group or a server, not \"" + to.text() + '"'));
  }

  private String item(Setting owner) {
    String item = owner.get("item").text().toLowerCase(Locale.ROOT).replaceFirst("^minecraft:", "");
    if (!item.matches("\\w+") || !knowsItem.test(item)) {
      throw owner.get("item").mistake('"' + item + "\" is none that this server knows. Write it like iron_sword");
    }
    return item;
  }

  private static List<String> lines(Setting owner, String key, List<String> usual) {
    return owner.find(key).map(list -> list.items().stream().map(LobbyFile::markup).toList()).orElse(usual);
  }

  private static String markup(Setting text) {
    if (text.text().indexOf('\u00A7') >= 0) {
      throw text.mistake("has a colour code with a section sign. Use a tag such as <red>");
    }
    return text.text();
  }
}
