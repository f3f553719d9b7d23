package spawner.bridge.minestom;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/**
 * Where a server listens and whom it admits. Minestom has no settings of its own, so these come from
 * Paper's files, which Spawner's configurators write.
 */
record Entrance(InetSocketAddress address, Identity identity, int maximumPlayers) {
  private static final String PAPER_FILE = "config/paper-global.yml";
  private static final String GUARD_FILE = "plugins/BungeeGuard/config.yml";

  /** Who says what a player's name is. */
  sealed interface Identity {}

  record Mojang() implements Identity {}

  record Velocity(String secret) implements Identity {
    @Override
    public String toString() {
      return "Velocity";
    }
  }

  /** Agents look for this class by name, to tell that a server checks the token. */
  record BungeeGuard(Set<String> tokens) implements Identity {
    @Override
    public String toString() {
      return "BungeeGuard";
    }
  }

  record Unchecked() implements Identity {}

  /** @throws IllegalArgumentException if the files are malformed, or would let strangers in under any name */
  static Entrance read(Path directory, String usualPort) throws IOException {
    var properties = new Properties();
    properties.load(new StringReader(text(directory.resolve("server.properties"))));
    String host = properties.getProperty("server-ip", "").strip();
    int port = number(properties, "server-port", usualPort);
    var address = host.isEmpty() ? new InetSocketAddress(port) : new InetSocketAddress(host, port);
    if (address.isUnresolved()) {
      throw new IllegalArgumentException("server-ip in server.properties is no known address: \"" + host + '"');
    }
    int maximumPlayers = number(properties, "max-players", String.valueOf(Integer.MAX_VALUE));

    Map<?, ?> velocity = section(section(yaml(directory, PAPER_FILE), "proxies"), "velocity");
    if (Boolean.TRUE.equals(velocity.get("enabled"))) {
      String secret = Objects.toString(velocity.get("secret"), "");
      if (secret.isBlank()) {
        throw new IllegalArgumentException("proxies.velocity.secret in " + PAPER_FILE + " is empty");
      }
      return new Entrance(address, new Velocity(secret), maximumPlayers);
    }
    if (Boolean.TRUE.equals(section(yaml(directory, "spigot.yml"), "settings").get("bungeecord"))
        && yaml(directory, GUARD_FILE) instanceof Map<?, ?> guard
        && guard.get("allowed-tokens") instanceof List<?> tokens
        && !tokens.isEmpty()) {
      return new Entrance(address, new BungeeGuard(Set.copyOf(tokens.stream().map(String::valueOf).toList())), maximumPlayers);
    }
    if (!properties.getProperty("online-mode", "true").strip().equalsIgnoreCase("false")) {
      return new Entrance(address, new Mojang(), maximumPlayers);
    }
    if (!address.getAddress().isLoopbackAddress()) {
      throw new IllegalArgumentException(
          "online-mode=false would let anybody in under any name. "
              + "Give the variant `configurator: paper_velocity`, or set server-ip=127.0.0.1 for a test on this machine");
    }
    return new Entrance(address, new Unchecked(), maximumPlayers);
  }

  private static int number(Properties properties, String name, String usual) {
    String text = properties.getProperty(name, usual).strip();
    try {
      return Integer.parseInt(text);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(name + " in server.properties must be a number, not \"" + text + '"', e);
    }
  }

  private static Object yaml(Path directory, String file) throws IOException {
    try {
      return new Yaml(new SafeConstructor(new LoaderOptions())).load(text(directory.resolve(file)));
    } catch (MarkedYAMLException e) {
      // Its own message quotes the line, which may hold the secret.
      throw new IllegalArgumentException(file + ":" + (e.getProblemMark().getLine() + 1) + ": " + e.getProblem());
    }
  }

  private static Map<?, ?> section(Object parent, String name) {
    return parent instanceof Map<?, ?> map && map.get(name) instanceof Map<?, ?> child ? child : Map.of();
  }

  /** Takes any encoding, since a message of the day in Latin-1 is no reason to stay down. */
  private static String text(Path file) throws IOException {
    return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8).replaceFirst("^\uFEFF", "") : "";
  }
}
