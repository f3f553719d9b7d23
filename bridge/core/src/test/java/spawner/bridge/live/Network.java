package spawner.bridge.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.testing.Tests.PATIENCE;
import static spawner.bridge.testing.Tests.await;
import static spawner.bridge.testing.Tests.awaitValue;
import static spawner.bridge.testing.Tests.eventually;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Logger;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Settings;
import spawner.bridge.proxy.Destination;
import spawner.bridge.proxy.Login;
import spawner.bridge.proxy.Messages;
import spawner.bridge.proxy.Outcome;
import spawner.bridge.proxy.ProxyBridge;
import spawner.bridge.testing.FakeProxy;
import spawner.bridge.testing.FakeServer;

/**
 * A proxy and game servers with real bridges, on the Spawner that {@code e2e/java_test.go} runs. The
 * processes that Spawner starts only write their environment to a directory; the servers here take
 * their places.
 */
final class Network extends FakeProxy implements AutoCloseable {
  /** The usual pace, but for the patience that a restart on a busy machine may need. */
  private static final Pace PACE =
      new Pace(Pace.USUAL.reply(), Pace.USUAL.quiet(), Duration.ofMillis(500), PATIENCE, PATIENCE, Duration.ofMillis(250), PATIENCE);

  private static final Logger LOG = Logger.getLogger("bridge");

  final ProxyBridge bridge;

  private final Path environments = Path.of(System.getenv("SERVER_ENVIRONMENTS"));
  private final BufferedReader harness = new BufferedReader(new InputStreamReader(System.in, UTF_8));
  private final Map<Integer, FakeServer> byPort = new ConcurrentHashMap<>();
  private final Map<UUID, FakeServer> hosts = new ConcurrentHashMap<>();

  Network() {
    bridge = new ProxyBridge(Settings.of(System.getenv()), this, Messages.defaults(), PACE, LOG);
  }

  /** Has the harness {@code kill} or {@code start} the controller, and waits until it has. */
  void controller(String verb) throws IOException {
    System.out.println("controller: " + verb);
    assertEquals("done", harness.readLine());
  }

  /** Loads the next server that Spawner starts for a group, and waits until the proxy knows it. */
  FakeServer boot(String group) {
    Map<String, String> environment = awaitValue("a server of " + group, () -> takeEnvironment(group));
    var server = new FakeServer(Settings.of(environment), PACE, LOG);
    byPort.put(Integer.valueOf(environment.get("SPAWNER_PORT")), server);
    server.bridge.loaded();
    eventually("the proxy to register " + group, () -> lists(server));
    return server;
  }

  boolean lists(FakeServer server) {
    return servers.values().stream().anyMatch(address -> byPort.get(address.getPort()) == server);
  }

  void login(UUID player) {
    connect(player, ((Destination.Server) bridge.playerLoggingIn(new Login(player, player.toString().substring(0, 8))).join()).server());
  }

  void logout(UUID player) {
    whereabouts.remove(player);
    hosts.remove(player).quit(player);
    bridge.playerDisconnected(player);
  }

  /** Waits until the players are on the server, and the controller has heard so. */
  void awaitOn(FakeServer server, Collection<UUID> players) throws Exception {
    eventually(players + " on " + server.bridge.groupId(), () -> server.players().containsAll(players));
    await(server.inTick(() -> server.bridge.ticketOf(UUID.randomUUID()))); // It is sent after the joins.
  }

  @Override
  public CompletionStage<Outcome> connect(UUID player, String server) {
    FakeServer target = byPort.get(servers.get(server).getPort());
    whereabouts.put(player, server);
    Optional.ofNullable(hosts.put(player, target)).ifPresent(source -> source.quit(player));
    target.join(player);
    return CompletableFuture.supplyAsync(
        () -> {
          bridge.playerConnected(player);
          return Outcome.ARRIVED;
        });
  }

  @Override
  public void close() {
    bridge.close();
    byPort.values().forEach(FakeServer::close);
  }

  private Optional<Map<String, String>> takeEnvironment(String group) {
    try (var files = Files.newDirectoryStream(environments, "[!.]*")) {
      for (Path file : files) {
        Map<String, String> environment = new HashMap<>();
        Files.readAllLines(file).stream().map(line -> line.split("=", 2)).forEach(pair -> environment.put(pair[0], pair[1]));
        if (group.equals(environment.get("SPAWNER_GROUP"))) {
          Files.delete(file);
          return Optional.of(environment);
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
