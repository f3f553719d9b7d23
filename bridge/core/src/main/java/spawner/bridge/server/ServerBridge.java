package spawner.bridge.server;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import spawner.bridge.Assignment;
import spawner.bridge.Counts;
import spawner.bridge.HubTransfer;
import spawner.bridge.Score;
import spawner.bridge.Spawner;
import spawner.bridge.SpawnerException;
import spawner.bridge.Terms;
import spawner.bridge.Ticket;
import spawner.bridge.link.Controllers;
import spawner.bridge.link.Json;
import spawner.bridge.link.Ladders;
import spawner.bridge.link.Outbox;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Queues;
import spawner.bridge.link.Reporter;
import spawner.bridge.link.Request;
import spawner.bridge.link.ServerStream;
import spawner.bridge.link.Settings;
import spawner.bridge.link.Worker;

/** Connects a game server to Spawner. An adapter tells it of the server's start and its players. */
public final class ServerBridge implements Spawner, AutoCloseable {
  private static final int REASON_LIMIT = 512;

  private final String instanceId;
  private final String groupId;
  private final GameServer server;
  private final Pace pace;
  private final Logger log;
  private final Outbox outbox;
  private final Reporter reporter;
  private final Queues queues;
  private final Ladders ladders;
  private final Assignments assignments;
  private final Worker reader;
  private final LiveCounts counts;

  private CompletableFuture<Void> prepared = CompletableFuture.completedFuture(null);
  private boolean loaded;

  /** @throws IllegalArgumentException unless Spawner started this server */
  public ServerBridge(Settings settings, GameServer server, Pace pace, Logger log) {
    instanceId = settings.required("SPAWNER_INSTANCE_ID");
    groupId = settings.required("SPAWNER_GROUP");
    this.server = server;
    this.pace = pace;
    this.log = log;
    var controllers = new Controllers(settings, pace, log);
    var stream = new ServerStream(instanceId, controllers, pace);
    outbox = new Outbox(controllers, stream, pace, log);
    reporter = new Reporter(instanceId, outbox, pace, log);
    queues = new Queues(party -> outbox, pace.patience());
    ladders = new Ladders(() -> new Outbox(controllers, pace, log), pace.patience());
    assignments = new Assignments(server, log);
    counts = new LiveCounts(controllers, server, pace, log);
    var poll = new AssignmentPoll(instanceId, controllers, pace, assignments::offer);
    reader = Worker.repeat("assignment reader", pace, log, () -> stream.follow(assignments::offer, poll));
  }

  /** Says that the worlds and all plugins are loaded. The server is ready once their preparations end. */
  public synchronized void loaded() {
    loaded = true;
    prepared.whenComplete(
        (done, failure) -> {
          if (failure == null) {
            reporter.ready(server, this::heartbeat);
          } else {
            log.log(Level.SEVERE, "This server will not become ready, because a plugin's preparation failed", failure);
          }
        });
  }

  public void playerJoined(UUID player) {
    reporter.mention(about(player, "PLAYER_JOINED"));
  }

  public void playerLeft(UUID player) {
    reporter.mention(about(player, "PLAYER_LEFT"));
  }

  /** Waits a few seconds at most for unsent reports, such as a game's results. */
  @Override
  public void close() {
    reader.stop();
    counts.close();
    ladders.close();
    reporter.stop();
    outbox.close(pace.reply()).join();
  }

  @Override
  public String instanceId() {
    return instanceId;
  }

  @Override
  public String groupId() {
    return groupId;
  }

  @Override
  public synchronized void readyAfter(CompletionStage<?> preparation) {
    if (loaded) {
      throw new IllegalStateException("the server has already loaded; call readyAfter while your plugin is being enabled");
    }
    prepared = prepared.runAfterBoth(preparation, () -> {});
  }

  @Override
  public Optional<Assignment> currentAssignment() {
    return assignments.current();
  }

  @Override
  public Subscription onAssignment(Consumer<Assignment> listener) {
    return assignments.listen(listener);
  }

  @Override
  public CompletableFuture<Assignment> gameStarting() {
    return step(Reporter.event("GAME_STARTING"))
        .thenCompose(done -> assignments.first(assignment -> !assignment.state().inLobby()));
  }

  @Override
  public CompletableFuture<Void> gameStarted() {
    return step(Reporter.event("GAME_STARTED"));
  }

  @Override
  public CompletableFuture<Void> eliminate(UUID player) {
    return step(about(player, "PLAYER_ELIMINATED"));
  }

  @Override
  public CompletableFuture<Void> gameFinished(JsonElement results, Score score) {
    JsonObject event = Reporter.event("GAME_FINISHED");
    event.add("results", results);
    if (!score.equals(Score.NONE)) {
      Json.fieldsOf(score).entrySet().forEach(field -> event.add(field.getKey(), field.getValue()));
    }
    return step(event);
  }

  @Override
  public CompletableFuture<Void> gameCancelled(String reason) {
    int[] kept = reason.codePoints().limit(REASON_LIMIT).toArray();
    JsonObject event = Reporter.event("GAME_CANCELLED");
    event.addProperty("reason", new String(kept, 0, kept.length));
    return step(event);
  }

  @Override
  public CompletableFuture<HubTransfer> sendToHub(Collection<UUID> players) {
    if (players.isEmpty()) {
      return onGameThread(CompletableFuture.completedFuture(new HubTransfer(List.of(), List.of())));
    }
    var body = new JsonObject();
    body.add("playerIds", Json.players(players));
    var request = Request.of("POST", "/instances/%s/hub-transfers", instanceId).with(body);
    return onGameThread(outbox.insist(request).thenApply(reply -> reply.as(HubTransfer.class)));
  }

  @Override
  public Counts counts() {
    return counts.current();
  }

  @Override
  public Subscription onCounts(Consumer<Counts> listener) {
    return counts.listen(listener);
  }

  @Override
  public boolean countServers(String name) {
    return counts.add(name);
  }

  @Override
  public CompletableFuture<String> enqueue(String groupId, String partyId, Collection<UUID> players, Terms terms) {
    return onGameThread(queues.enqueue(groupId, partyId, players, terms));
  }

  @Override
  public CompletableFuture<Boolean> leave(String groupId, String partyId) {
    return onGameThread(queues.leave(groupId, partyId));
  }

  @Override
  public CompletableFuture<Optional<Ticket>> ticketOf(UUID player) {
    return onGameThread(queues.ticketOf(player));
  }

  @Override
  public CompletableFuture<List<Ranked>> leaderboard(String groupId, String by, int limit) {
    return onGameThread(ladders.leaderboard(groupId, by, limit));
  }

  @Override
  public CompletableFuture<List<Standing>> standingsOf(UUID player) {
    return onGameThread(ladders.standingsOf(player));
  }

  @Override
  public CompletableFuture<List<Outcome>> outcomesOf(String sessionId) {
    return onGameThread(ladders.outcomesOf(sessionId));
  }

  private CompletableFuture<Void> step(JsonObject event) {
    Optional<Assignment> assignment = currentAssignment();
    if (assignment.isEmpty()) {
      String problem = event.get("type").getAsString() + " needs a match, and this server has not been given one";
      log.warning(problem);
      return onGameThread(CompletableFuture.failedFuture(new SpawnerException(SpawnerException.NO_ASSIGNMENT, problem)));
    }
    event.addProperty("sessionId", assignment.get().sessionId());
    return onGameThread(reporter.report(event));
  }

  private JsonObject heartbeat() {
    GameServer.Tps measured = server.tps();
    var tps = new JsonObject();
    tps.addProperty("oneMinute", plausible(measured.oneMinute()));
    tps.addProperty("fiveMinutes", plausible(measured.fiveMinutes()));
    tps.addProperty("fifteenMinutes", plausible(measured.fifteenMinutes()));
    JsonObject event = Reporter.heartbeat(server.players());
    event.add("tps", tps);
    return event;
  }

  /** A sprinting server passes 100, for which the controller would refuse the whole heartbeat. */
  private static double plausible(double tps) {
    return tps > 0 ? Math.min(tps, 100) : 0;
  }

  private static JsonObject about(UUID player, String type) {
    JsonObject event = Reporter.event(type);
    event.addProperty("playerId", player.toString());
    return event;
  }

  private <T> CompletableFuture<T> onGameThread(CompletableFuture<T> future) {
    return future.whenCompleteAsync((value, failure) -> {}, server);
  }
}
