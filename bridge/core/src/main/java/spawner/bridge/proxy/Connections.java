package spawner.bridge.proxy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import net.kyori.adventure.text.Component;

/** Steers the connections that the bridge did not begin: logins, and those of other plugins and of the proxy's own commands. */
final class Connections {
  private static final class Visit {
    final List<String> usualServers;

    /** What is left of them to fall back on. Each gets one try, so that nobody bounces for ever. */
    volatile Queue<String> untried;

    /** What has to wait until the player is on a server, or null. */
    volatile Access.Verdict onArrival;

    /** False if the forced host, or the usual servers, start the player elsewhere. */
    volatile boolean startsInHub = true;

    Visit(List<String> usualServers) {
      this.usualServers = usualServers;
      untried = new ConcurrentLinkedQueue<>(usualServers);
    }
  }

  private final Proxy proxy;
  private final Directory directory;
  private final Access access;
  private final Moves moves;
  private final PlayerCommands commands;
  private final Chat chat;
  private final Map<UUID, Visit> visits = new ConcurrentHashMap<>();

  Connections(Proxy proxy, Directory directory, Access access, Moves moves, PlayerCommands commands, Chat chat) {
    this.proxy = proxy;
    this.directory = directory;
    this.access = access;
    this.moves = moves;
    this.commands = commands;
    this.chat = chat;
  }

  /** Takes the first of the proxy's names that admits the player, or else a hub. */
  CompletableFuture<Destination> login(Login login) {
    UUID player = login.player();
    Optional<Component> closure = directory.gate().networkClosure(player);
    if (closure.isPresent()) {
      return completedFuture(new Destination.Out(chat.text(Message.DISCONNECTED_MAINTENANCE.with(closure.get()))));
    }
    var visit = new Visit(login.usualServers());
    visit.startsInHub = startsInHub(login);
    visits.put(player, visit);
    for (String name : Stream.concat(login.forcedServers().stream(), login.usualServers().stream()).toList()) {
      Access.Verdict verdict = access.judge(player, name);
      boolean forced = login.forcedServers().contains(name);
      if (verdict instanceof Access.Admit admit) {
        if (forced && visit.onArrival instanceof Access.Refuse) {
          visit.onArrival = null; // The host had another server to offer.
        }
        return moves.afterLogin(player, admit.server());
      } else if (verdict instanceof Access.Foreign && forced) {
        return completedFuture(new Destination.Server(name, Component.empty()));
      } else if (visit.onArrival == null && (verdict instanceof Access.Queue || forced)) {
        visit.onArrival = verdict;
      }
    }
    return moves.afterLogin(player);
  }

  private boolean startsInHub(Login login) {
    return login.forcedServers().isEmpty()
        ? login.usualServers().stream().flatMap(name -> access.groupNamed(name).stream()).limit(1).allMatch(Gate.Group::isHub)
        : access.groupNamed(login.forcedServers().get(0)).filter(Gate.Group::isHub).isPresent();
  }

  /** Whether the same login, made again now, would be let in and lead to a hub. */
  boolean wouldReturnToHub(UUID player) {
    boolean startsInHub = visits.getOrDefault(player, new Visit(List.of())).startsInHub;
    return startsInHub && directory.gate().networkClosure(player).isEmpty() && access.hubs().haveRoomFor(player);
  }

  /** Returns the server to connect to instead. A player who is on none is never left so. */
  Optional<String> steer(UUID player, String name) {
    if (moves.headsFor(player, name)) {
      return Optional.of(name);
    }
    Access.Verdict verdict = access.judge(player, name);
    Optional<String> server = serverFor(name, verdict);
    if (server.isPresent()) {
      return server;
    }
    if (proxy.serverOf(player).isPresent()) {
      commands.follow(player, verdict);
      return Optional.empty();
    }
    Visit visit = visits.getOrDefault(player, new Visit(List.of()));
    visit.onArrival = verdict;
    server = moves.shelter(player).map(Backend::name).or(() -> fallBack(player, visit));
    if (server.isEmpty()) {
      moves.turnAway(player);
    }
    return server;
  }

  private Optional<String> fallBack(UUID player, Visit visit) {
    return Stream.generate(visit.untried::poll)
        .takeWhile(Objects::nonNull)
        .flatMap(name -> serverFor(name, access.judge(player, name)).stream())
        .findFirst();
  }

  private static Optional<String> serverFor(String name, Access.Verdict verdict) {
    if (verdict instanceof Access.Admit admit) {
      return Optional.of(admit.server().name());
    }
    return verdict instanceof Access.Foreign ? Optional.of(name) : Optional.empty();
  }

  void arrived(UUID player) {
    Visit visit = visits.get(player);
    if (visit == null) {
      return;
    }
    visit.untried = new ConcurrentLinkedQueue<>(visit.usualServers);
    proxy.serverOf(player).ifPresent(visit.untried::remove); // Its kick must not lead back to it.
    Access.Verdict waiting = visit.onArrival;
    visit.onArrival = null;
    if (waiting != null) {
      commands.follow(player, waiting);
    }
  }

  void forget(UUID player) {
    visits.remove(player);
  }
}
