package spawner.bridge.proxy;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiConsumer;
import spawner.bridge.link.Request;

/** Tells the controller who is where, by name, so that no game server needs a bridge for that. */
final class Presence {
  private static final class Visit {
    final String name;
    boolean arrived;
    Optional<Backend> server = Optional.empty();
    Optional<Long> rescuedAt = Optional.empty();

    Visit(String name) {
      this.name = name;
    }
  }

  /** How long a move may outlast the last round that found the player's server frozen. */
  private static final Duration RESCUE = Duration.ofSeconds(5);

  private boolean stopping;
  private final Clock clock;
  private final String proxyId;
  private final BiConsumer<UUID, Request> send;
  private final Map<UUID, Visit> visits = new HashMap<>();

  /** @param send keeps each player's requests in order, and does not block */
  Presence(String proxyId, BiConsumer<UUID, Request> send, Clock clock) {
    this.proxyId = proxyId;
    this.clock = clock;
    this.send = send;
  }

  synchronized void loggedIn(UUID player, String name) {
    var visit = new Visit(name);
    visits.put(player, visit);
    report(player, visit);
  }

  synchronized void arrived(UUID player, Optional<Backend> server) {
    Visit visit = visits.get(player);
    if (visit != null) { // A proxy may tell of an arrival after the disconnect.
      visit.arrived = true;
      visit.server = server;
      report(player, visit);
    }
  }

  /** A login that reached no server may have been a second one, of a player who plays on at another proxy. */
  synchronized void left(UUID player) {
    Visit visit = visits.remove(player);
    if (visit != null && visit.arrived) {
      String path = "/proxy/players/%s/disconnected?proxyId=%s" + (stopping ? "&stopping=true" : "") + excuse(visit);
      send.accept(player, Request.of("POST", path, player, proxyId));
    }
  }

  /** For a player whose server has stopped answering. The controller may still hear that server, and would blame the player. */
  synchronized void rescuing(UUID player) {
    Visit visit = visits.get(player);
    if (visit != null) {
      visit.rescuedAt = Optional.of(clock.nanoTime());
    }
  }

  private String excuse(Visit visit) {
    boolean rescued = visit.rescuedAt.filter(time -> !clock.passed(RESCUE, time)).isPresent();
    visit.rescuedAt = Optional.empty();
    return rescued ? "&rescued=true" : "";
  }

  synchronized void stopping() {
    stopping = true;
  }

  /** For a player who goes on at another proxy. */
  synchronized void forget(UUID player) {
    visits.remove(player);
  }

  /** Empty while nobody is here. */
  synchronized Optional<Request> roster() {
    var servers = new JsonObject();
    var elsewhere = new JsonArray();
    visits.forEach(
        (player, visit) -> {
          if (visit.arrived) {
            visit.server.map(server -> playersOf(servers, server)).orElse(elsewhere).add(player.toString());
          }
        });
    var body = new JsonObject();
    body.add("servers", servers);
    body.add("elsewhere", elsewhere);
    boolean empty = servers.size() == 0 && elsewhere.isEmpty();
    return empty ? Optional.empty() : Optional.of(Request.of("PUT", "/proxy/players?proxyId=%s", proxyId).with(body));
  }

  private static JsonArray playersOf(JsonObject servers, Backend server) {
    return servers.asMap().computeIfAbsent(server.instanceId(), id -> new JsonArray()).getAsJsonArray();
  }

  private void report(UUID player, Visit visit) {
    var body = new JsonObject();
    body.addProperty("name", visit.name);
    visit.server.ifPresent(server -> body.addProperty("instanceId", server.instanceId()));
    send.accept(player, Request.of("POST", "/proxy/players/%s/connected?proxyId=%s" + excuse(visit), player, proxyId).with(body));
  }
}
