package spawner.bridge.lobby;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.format.TextDecoration;
import net.kyori.adventure.text.minimessage.MiniMessage;
import net.kyori.adventure.text.minimessage.tag.resolver.Placeholder;
import net.kyori.adventure.text.minimessage.tag.resolver.TagResolver;
import spawner.bridge.Counts;
import spawner.bridge.Spawner;
import spawner.bridge.lobby.LobbyServer.Block;
import spawner.bridge.lobby.LobbyServer.Icon;

/**
 * A lobby's menu, signs, commands and placeholders. It asks the proxy to connect a player, as any other plugin could,
 * so the proxy decides who may go where. Call it on the game thread, unless a method says otherwise.
 */
public final class Lobby {
  /** Where the operator's file is, in a server's directory. */
  public static final Path FILE = Path.of("plugins", "Spawner", "lobby.yml");

  /** Velocity listens there too. */
  public static final String PROXY_CHANNEL = "bungeecord:main";

  private static final MiniMessage MINI_MESSAGE = MiniMessage.miniMessage();
  private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9._-]{0,99}");

  /** A client repeats a click while the button is down, and once for each hand. */
  private static final Duration CLICK_PAUSE = Duration.ofMillis(500);

  private record Click(String to, long at) {}

  private final Spawner spawner;
  private final LobbyServer server;
  private final Logger log;
  private final LobbyFile file;
  private final Scoreboard scoreboard;
  private final Map<String, Figures> shown = new HashMap<>();
  private final Map<UUID, Click> clicks = new HashMap<>();
  private final Set<Block> missing = new HashSet<>();

  public Lobby(Spawner spawner, LobbyServer server, Path path, Logger log) {
    this.spawner = spawner;
    this.server = server;
    this.log = log;
    scoreboard = new Scoreboard(spawner, System::nanoTime);
    file = new LobbyFile(path, server::knowsItem, log);
    Stream.concat(file.entries.values().stream().map(LobbyFile.Entry::to), file.signs.values().stream().map(LobbyFile.Sign::to))
        .forEach(name -> shown.put(name, null));
    if (hasMenu()) {
      server.createMenu(MINI_MESSAGE.deserialize(file.title), file.rows);
    }
    if (!shown.isEmpty()) {
      show(Counts.NONE);
      spawner.onCounts(this::show);
    }
  }

  static Optional<String> nameOf(String typed) {
    return Optional.of(typed.toLowerCase(Locale.ROOT)).filter(NAME.asMatchPredicate());
  }

  public void playerJoined(UUID player) {
    file.opener.ifPresent(opener -> server.give(player, opener.slot(), new Icon(opener.item(), upright(opener.name()), List.of())));
  }

  public void playerLeft(UUID player) {
    clicks.remove(player);
    scoreboard.forget(player);
  }

  /** A sign in it has the text that the map was saved with. */
  public void chunkLoaded(int x, int z) {
    file.signs.keySet().stream().filter(block -> block.x() >> 4 == x && block.z() >> 4 == z).forEach(this::showSign);
  }

  /** Tells whether the block is a join sign, in which case the click must do nothing else. */
  public boolean blockClicked(UUID player, Block block) {
    Optional.ofNullable(file.signs.get(block)).ifPresent(sign -> connect(player, sign.to()));
    return isSign(block);
  }

  /** Any thread may ask. */
  public boolean isSign(Block block) {
    return file.signs.containsKey(block);
  }

  public void slotClicked(UUID player, int slot) {
    LobbyFile.Entry entry = file.entries.get(slot);
    if (entry != null) {
      server.closeMenu(player);
      connect(player, entry.to());
    }
  }

  /**
   * Runs {@code /connect <name> [player]}, and returns what was wrong with it.
   *
   * @param sender empty for the console
   * @param trusted whether the sender may name another player
   */
  public Optional<String> connectCommand(Optional<UUID> sender, boolean trusted, List<String> words) {
    Optional<String> name = words.stream().findFirst().flatMap(Lobby::nameOf);
    Optional<UUID> player = name.flatMap(known -> subject(sender, trusted, words.subList(1, words.size())));
    player.ifPresent(own -> connect(own, name.get()));
    return player.isPresent() ? Optional.empty() : Optional.of(usage("connect <group or server>", trusted));
  }

  /** Runs {@code /selector [player]}, as {@link #connectCommand} does its own. */
  public Optional<String> selectorCommand(Optional<UUID> sender, boolean trusted, List<String> words) {
    if (!hasMenu()) {
      return Optional.of("This server has no menu.");
    }
    Optional<UUID> player = subject(sender, trusted, words);
    player.ifPresent(server::openMenu);
    return player.isPresent() ? Optional.empty() : Optional.of(usage("selector", trusted));
  }

  /** Also answers those of ratings, such as {@code stat_duel:rating}, for the player who is shown it. Any thread may ask. */
  public Optional<String> placeholder(Optional<UUID> player, String request) {
    return scoreboard.placeholder(player, request).or(() -> placeholder(request));
  }

  /** Answers {@code players}, or a figure and a name such as {@code queued_duel}. Any thread may ask. */
  public Optional<String> placeholder(String request) {
    if (request.equals("players")) {
      return Optional.of(String.valueOf(spawner.counts().players()));
    }
    String[] parts = request.split("_", 2);
    return nameOf(parts.length == 2 ? parts[1] : "").map(name -> figuresOf(spawner.counts(), name)).flatMap(of -> figure(of, parts[0]));
  }

  private Optional<String> figure(Figures figures, String kind) {
    if (kind.equals("state")) {
      return Optional.of(MINI_MESSAGE.stripTags(file.states.get(figures.state())));
    }
    return Optional.ofNullable(figures.numbers().get(kind)).map(String::valueOf);
  }

  /** Only the counts tell a server's name from a group's, so a server is asked for once they have come. */
  private Figures figuresOf(Counts counts, String name) {
    if (counts.group(name).isEmpty() && counts.group(name.replaceFirst("-\\d+$", "")).isPresent()) {
      spawner.countServers(name);
    }
    return Figures.of(counts, name);
  }

  private boolean hasMenu() {
    return !file.entries.isEmpty();
  }

  private Optional<UUID> subject(Optional<UUID> sender, boolean trusted, List<String> words) {
    return words.isEmpty() ? sender : trusted && words.size() == 1 ? server.playerNamed(words.get(0)) : Optional.empty();
  }

  private static String usage(String command, boolean trusted) {
    return "Use /" + command + (trusted ? " [player on this server]" : "");
  }

  private void connect(UUID player, String name) {
    Click last = clicks.put(player, new Click(name, System.nanoTime()));
    if (last != null && last.to().equals(name) && System.nanoTime() - last.at() < CLICK_PAUSE.toNanos()) {
      clicks.put(player, last);
      return;
    }
    var message = new ByteArrayOutputStream();
    try (var fields = new DataOutputStream(message)) {
      fields.writeUTF("Connect");
      fields.writeUTF(name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.tellProxy(player, message.toByteArray());
  }

  private void show(Counts counts) {
    Set<String> changed = new HashSet<>();
    for (Map.Entry<String, Figures> known : shown.entrySet()) {
      Figures now = figuresOf(counts, known.getKey());
      if (!now.equals(known.setValue(now))) {
        changed.add(known.getKey());
      }
    }
    file.entries.keySet().stream().filter(slot -> changed.contains(file.entries.get(slot).to())).forEach(this::showEntry);
    file.signs.keySet().stream().filter(block -> changed.contains(file.signs.get(block).to())).forEach(this::showSign);
  }

  private void showEntry(int slot) {
    LobbyFile.Entry entry = file.entries.get(slot);
    TagResolver values = valuesOf(entry.to());
    List<Component> lore = entry.lore().stream().map(line -> upright(line, values)).toList();
    server.showInMenu(slot, new Icon(entry.item(), upright(entry.name(), values), lore));
  }

  private void showSign(Block block) {
    LobbyFile.Sign sign = file.signs.get(block);
    TagResolver values = valuesOf(sign.to());
    Stream<String> lines = Stream.concat(sign.lines().stream(), Collections.nCopies(LobbyFile.SIGN_LINES, "").stream());
    if (!server.showOnSign(block, lines.limit(LobbyFile.SIGN_LINES).map(line -> MINI_MESSAGE.deserialize(line, values)).toList())
        && missing.add(block)) {
      log.warning("There is no sign at %d, %d, %d, where %s has one to %s".formatted(block.x(), block.y(), block.z(), FILE, sign.to()));
    }
  }

  private TagResolver valuesOf(String name) {
    Figures figures = shown.get(name);
    TagResolver.Builder values = TagResolver.builder().resolver(Placeholder.unparsed("name", name));
    values.resolver(Placeholder.component("state", MINI_MESSAGE.deserialize(file.states.get(figures.state()))));
    figures.numbers().forEach((key, number) -> values.resolver(Placeholder.unparsed(key, number.toString())));
    return values.build();
  }

  /** A client slants an item's texts unless it is told not to. */
  private static Component upright(String text, TagResolver... values) {
    return MINI_MESSAGE.deserialize(text, values).decorationIfAbsent(TextDecoration.ITALIC, TextDecoration.State.FALSE);
  }
}
