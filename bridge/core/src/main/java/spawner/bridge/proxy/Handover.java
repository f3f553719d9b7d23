package spawner.bridge.proxy;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.logging.Logger;
import spawner.bridge.link.Pace;

/**
 * Replaces a proxy on its own host. The new one waits for the port. The old one closes it when the controller says
 * so, and then asks its players to log in again, each at a moment when that costs nothing.
 */
final class Handover {
  /**
   * The controller's answer to an offer of the port.
   *
   * @param leave this proxy is about to be stopped, and a new login may reach one on another host
   */
  record Turn(boolean close, boolean leave) {}

  interface Offer {
    Turn make(JsonObject body) throws InterruptedException;
  }

  /** Each listens on a port of its own, which it could not get in a proxy that starts beside another. */
  private static final Set<String> LISTENING_PLUGINS =
      Set.of("geyser", "geyser-bungeecord", "nuvotifier", "votifierplus", "voicechat", "plasmovoice");

  private static final Duration PROBE_PAUSE = Duration.ofMillis(10);

  /** A new proxy is cold, and Mojang is asked about each login. */
  private static final Duration TRANSFER_PAUSE = Duration.ofMillis(25);

  private static final int TRANSFERS_PER_ROUND = 200;

  private final InetSocketAddress endpoint;
  private final PublicPort port;
  private final Proxy proxy;
  private final Predicate<UUID> idleInHub;
  private final Offer offer;
  private final Pace pace;
  private final Clock clock;
  private final Logger log;
  private final Map<UUID, Long> transferredAt = new ConcurrentHashMap<>();
  private Optional<Long> closedAt = Optional.empty();

  Handover(
      InetSocketAddress endpoint,
      PublicPort port,
      Proxy proxy,
      Predicate<UUID> idleInHub,
      Offer offer,
      Pace pace,
      Clock clock,
      Logger log) {
    this.endpoint = endpoint;
    this.port = port;
    this.proxy = proxy;
    this.idleInHub = idleInHub;
    this.offer = offer;
    this.pace = pace;
    this.clock = clock;
    this.log = log;
  }

  /** Completes once nobody listens on the port. */
  CompletableFuture<Void> portFree() {
    var free = new CompletableFuture<Void>();
    probe(free);
    return free;
  }

  private void probe(CompletableFuture<Void> free) {
    if (somebodyListens()) {
      CompletableFuture.delayedExecutor(PROBE_PAUSE.toMillis(), MILLISECONDS, Runnable::run).execute(() -> probe(free));
    } else {
      free.complete(null);
    }
  }

  /** An address that is not this machine's cannot be bound either, and no wait would mend that. */
  private boolean somebodyListens() {
    return !canBind(endpoint) && canBind(new InetSocketAddress(endpoint.getAddress(), 0));
  }

  /** It never listens, so it takes no player's connection, and the other proxy notices nothing. */
  private static boolean canBind(InetSocketAddress address) {
    try (var socket = new Socket()) {
      socket.setReuseAddress(true);
      socket.bind(address);
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Whether a new proxy would work beside this one. If not, it logs why. */
  boolean possible() {
    List<String> obstacles = port.plugins().stream().filter(name -> LISTENING_PLUGINS.contains(name.toLowerCase(Locale.ROOT))).toList();
    if (!obstacles.isEmpty()) {
      log.info("This proxy will not hand its port over in a release, since these plugins have ports of their own: " + obstacles);
    }
    return obstacles.isEmpty();
  }

  /** Offers the port, and acts on the answer. Rounds must be further apart than a proxy wants two logins from one address. */
  void round() throws InterruptedException {
    var body = new JsonObject();
    // A login that began before the port closed is not yet among the players.
    body.addProperty("vacated", closedAt.filter(time -> clock.passed(pace.patience(), time)).isPresent() && proxy.players().isEmpty());
    Turn turn = offer.make(body);
    if (turn.close() && closedAt.isEmpty()) {
      port.close();
      closedAt = Optional.of(clock.nanoTime());
      log.info("A new proxy takes the port. This one keeps its players, and stops when the last has gone");
    } else if (turn.close() || turn.leave()) {
      transferSome();
    }
  }

  private void transferSome() throws InterruptedException {
    Set<InetAddress> senders = new HashSet<>();
    for (UUID player : proxy.players()) {
      Optional<PublicPort.Client> client = port.clientOf(player).filter(known -> canFollow(player, known));
      if (client.isEmpty() || transferredAt.containsKey(player) || !idleInHub.test(player)) {
        continue;
      }
      if (senders.size() == TRANSFERS_PER_ROUND || !somebodyListens()) {
        return;
      }
      if (senders.add(client.get().from().getAddress())) {
        transferredAt.put(player, clock.nanoTime());
        port.transfer(player, client.get().dialled());
        Thread.sleep(TRANSFER_PAUSE.toMillis());
      }
    }
  }

  /** Floodgate's UUIDs begin with zeros. Geyser speaks for those players in a new protocol, but follows no transfer. */
  private static boolean canFollow(UUID player, PublicPort.Client client) {
    return client.protocol() >= PublicPort.TRANSFER_PROTOCOL && player.getMostSignificantBits() != 0;
  }

  /** Forgets a player who has disconnected, and tells whether that was to log in at the new proxy. */
  boolean followed(UUID player) {
    Long time = transferredAt.remove(player);
    return time != null && !clock.passed(pace.quiet(), time);
  }
}
