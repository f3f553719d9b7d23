package spawner.bridge.proxy;

import com.google.gson.JsonElement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.logging.Logger;
import spawner.bridge.SpawnerException;
import spawner.bridge.link.Json;

/** Acts on the lines of the proxy stream. It throws when only a new snapshot can help. */
final class Envelopes implements Consumer<String> {
  private static final String DATA = "data:";
  private static final int SCHEMA_VERSION = 2;

  private record Envelope(int schemaVersion, String type, String occurredAt, long registryRevision, JsonElement payload) {}

  private record Snapshot(long revision, List<JsonElement> servers, Gate.Json gate, int playerCount) {
    Snapshot {
      Objects.requireNonNull(servers, "it has no servers");
      Objects.requireNonNull(gate, "it has no gate, so the controller is older than this bridge");
    }
  }

  private record Unregistration(String instanceId, boolean silent) {}

  private record Count(int playerCount) {}

  private record Wait(String groupId, List<UUID> players, String reason) {}

  private record Transfer(
      String commandId,
      String instanceId,
      Map<UUID, Long> playerGenerations,
      String expiresAt,
      String sessionId,
      boolean rejoin,
      String sourceInstanceId) {}

  /** Completes with the first snapshot. */
  final CompletableFuture<Void> synced = new CompletableFuture<>();

  private final Directory directory;
  private final Registry registry;
  private final Transfers transfers;
  private final Waits waits;
  private final Rescue rescue;
  private final StaffOrders orders;
  private final PartyNews news;
  private final Logger log;

  Envelopes(
      Directory directory, Registry registry, Transfers transfers, Waits waits, Rescue rescue,
      StaffOrders orders, PartyNews news, Logger log) {
    this.directory = directory;
    this.registry = registry;
    this.transfers = transfers;
    this.waits = waits;
    this.rescue = rescue;
    this.orders = orders;
    this.news = news;
    this.log = log;
  }

  @Override
  public void accept(String line) {
    if (line.startsWith(DATA)) {
      open(Json.read(line.substring(DATA.length()), Envelope.class));
    }
    registry.catchUp(); // on keep-alives too, since it may only be waiting for time to pass
  }

  private void open(Envelope envelope) {
    if (envelope.schemaVersion() != SCHEMA_VERSION) {
      throw new SpawnerException(
          SpawnerException.BAD_REPLY,
          "the controller's stream has version " + envelope.schemaVersion() + ", and this bridge reads " + SCHEMA_VERSION);
    }
    JsonElement payload = envelope.payload();
    switch (String.valueOf(envelope.type())) {
      case "REGISTRY_SNAPSHOT" -> {
        Snapshot snapshot = Json.read(payload, Snapshot.class);
        registry.snapshot(snapshot.revision(), snapshot.servers());
        directory.setGate(new Gate(snapshot.gate()));
        directory.setNetworkPlayers(snapshot.playerCount());
        synced.complete(null);
      }
      case "SERVER_REGISTERED", "SERVER_UPDATED" -> registry.put(envelope.registryRevision(), payload);
      case "SERVER_UNREGISTERED" -> unregister(envelope.registryRevision(), Json.read(payload, Unregistration.class));
      case "GATE_CHANGED" -> directory.setGate(new Gate(Json.read(payload, Gate.Json.class)));
      case "PLAYERS_COUNTED" -> directory.setNetworkPlayers(Json.read(payload, Count.class).playerCount());
      case "KICK_PLAYER" -> orders.kick(Json.read(payload, StaffOrders.Order.class));
      case "BROADCAST" -> orders.broadcast(Json.read(payload, StaffOrders.Order.class));
      case "TRANSFER_PLAYERS" -> ifCurrent(envelope, () -> transfer(Json.read(payload, Transfer.class), envelope.occurredAt()));
      case "TICKET_CLOSED" -> ifCurrent(envelope, () -> announce(Json.read(payload, ClosedTicket.class)));
      case "PLAYERS_WAITING" -> ifCurrent(envelope, () -> announce(Json.read(payload, Wait.class)));
      case "PARTY_CHANGED" -> ifCurrent(envelope, () -> news.announce(Json.read(payload, PartyNews.Item.class)));
      default -> log.fine(() -> "Skipped a message of the unknown type " + envelope.type());
    }
  }

  /** A controller that lags tells old news. A bad message is skipped, as a new stream would repeat it. */
  private void ifCurrent(Envelope envelope, Runnable action) {
    if (!registry.catchUp()) {
      return;
    }
    try {
      action.run();
    } catch (RuntimeException e) {
      log.warning("Skipped a " + envelope.type() + " message: " + e);
    }
  }

  private void unregister(long revision, Unregistration gone) {
    Optional<Backend> server = directory.find(gone.instanceId());
    registry.remove(revision, gone.instanceId());
    if (gone.silent()) {
      server.ifPresent(rescue::fellSilent);
    }
  }

  private void transfer(Transfer transfer, String sentAt) {
    Duration timeLeft = Duration.between(Instant.parse(sentAt), Instant.parse(transfer.expiresAt()));
    String target = transfer.instanceId();
    Optional<Message> call =
        Optional.ofNullable(transfer.sessionId()).map(match -> transfer.rejoin() ? Message.MATCH_REJOINING : Message.MATCH_FOUND);
    transfer
        .playerGenerations()
        .forEach(
            (player, generation) ->
                transfers.order(
                    new Transfers.Order(transfer.commandId(), player, generation, target, call, transfer.sourceInstanceId(), timeLeft)));
  }

  private void announce(ClosedTicket ticket) {
    ticket.players().forEach(player -> waits.closed(player, ticket.message()));
  }

  private void announce(Wait wait) {
    for (UUID player : wait.players()) {
      switch (wait.reason()) {
        case "QUEUED" -> waits.queued(player, wait.groupId());
        case "RETURNED" -> waits.returned(player, wait.groupId());
        case "SERVER_STARTING" -> waits.matched(player, wait.groupId(), Message.MATCH_STARTING);
        case "PLAYER_MISSING" -> waits.matched(player, wait.groupId(), Message.MATCH_SHORT);
        case "NO_HUB" -> waits.lacksHub(player);
        default -> log.fine(() -> "Skipped a wait for the unknown reason " + wait.reason());
      }
    }
  }
}
