package spawner.bridge.proxy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import net.kyori.adventure.text.Component;

/** Takes players from server to server, one move at a time for each, and leaves nobody on none. Its futures never fail. */
final class Moves {
  /** How long a player who is on no server waits for a hub that is slow to answer. A client gives up after 30 s. */
  static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final Duration RETRY = Duration.ofMillis(250);

  private static final class Move {
    final UUID player;

    /** After a login or a kick the proxy connects the player itself, and the move ends with the arrival. */
    final boolean byProxy;

    final CompletableFuture<Void> ended = new CompletableFuture<>();
    volatile Backend target;
    volatile Component greeting = Component.empty();

    /** Why the player is disconnected, should the proxy's own fallback lead nowhere either. */
    volatile Component farewell;

    Move(UUID player, boolean byProxy) {
      this.player = player;
      this.byProxy = byProxy;
    }
  }

  private final Proxy proxy;
  private final Directory directory;
  private final Hubs hubs;
  private final Pings pings;
  private final Chat chat;
  private final Clock clock;
  private final Map<UUID, Move> moves = new ConcurrentHashMap<>();

  Moves(Proxy proxy, Directory directory, Hubs hubs, Pings pings, Chat chat, Clock clock) {
    this.proxy = proxy;
    this.directory = directory;
    this.hubs = hubs;
    this.pings = pings;
    this.chat = chat;
    this.clock = clock;
  }

  boolean underWay(UUID player) {
    return moves.containsKey(player);
  }

  boolean headsFor(UUID player, String server) {
    return targetOf(player).filter(target -> target.name().equals(server)).isPresent();
  }

  private Optional<Backend> targetOf(UUID player) {
    return Optional.ofNullable(moves.get(player)).map(move -> move.target);
  }

  CompletableFuture<Void> endOf(UUID player) {
    return Optional.ofNullable(moves.get(player)).map(move -> move.ended).orElse(completedFuture(null));
  }

  /** The server that each moving player is connecting to. */
  Map<UUID, Backend> targets() {
    Map<UUID, Backend> targets = new HashMap<>();
    moves.forEach((player, move) -> Optional.ofNullable(move.target).ifPresent(target -> targets.put(player, target)));
    return targets;
  }

  /** Connects at once, with no ping, since players wait for this. */
  CompletableFuture<Outcome> toServer(UUID player, Backend server) {
    if (pings.silentFor(Rescue.GAME.limit(), server)) {
      return completedFuture(Outcome.UNREACHABLE);
    }
    return run(player, move -> connect(move, server).thenCompose(outcome -> shelterIfStranded(move, outcome)));
  }

  /** False for a hub that is held or in maintenance, where only staff's orders lead. */
  boolean isOpenHub(UUID player, Backend server) {
    return server.isHub() && hubs.isOpenTo(player, server);
  }

  /** For a player who asked, and may stay if no hub will do. */
  CompletableFuture<Outcome> toHub(UUID player) {
    return run(player, move -> tryHubs(move, hub -> true));
  }

  /**
   * For a player who cannot stay, so that a hub's refusal counts as its kick.
   *
   * @param preferred the hub to try first, or null
   */
  CompletableFuture<Outcome> sendToHub(UUID player, Backend preferred, Message greeting) {
    return run(
        player,
        move ->
            tryHubs(move, hub -> preferred == null || hub.isSame(preferred))
                .thenApply(outcome -> conclude(move, outcome, greeting)));
  }

  CompletableFuture<Destination> afterLogin(UUID player) {
    return destination(takeOver(player), hub -> true, Component.empty());
  }

  CompletableFuture<Destination> afterLogin(UUID player, Backend wanted) {
    Move move = takeOver(player);
    if (wanted.isHub()) {
      return destination(move, wanted::isSame, Component.empty());
    }
    move.target = wanted;
    return completedFuture(new Destination.Server(wanted.name(), Component.empty()));
  }

  /** Finds a place at once for a player who is on no server. */
  Optional<Backend> shelter(UUID player) {
    return targetOf(player).or(() -> hubs.choose(player, hub -> true));
  }

  /** Disconnects a player for whom there is no place. */
  void turnAway(UUID player) {
    Optional<Component> farewell = Optional.ofNullable(moves.get(player)).map(move -> move.farewell);
    proxy.disconnect(player, farewell.orElseGet(() -> chat.text(Message.DISCONNECTED_NO_HUB.with())));
  }

  CompletableFuture<Destination> afterKick(UUID player, String server, Optional<Component> reason) {
    Optional<Move> login = Optional.ofNullable(moves.get(player)).filter(move -> move.byProxy);
    Optional<Backend> from = targetOf(player).filter(target -> target.name().equals(server)).or(() -> directory.serverOf(player, server));
    Move move = takeOver(player);
    from.ifPresent(failed -> hubs.avoid(player, failed));
    Optional<Backend> hub = from.filter(Backend::isHub);
    Component lost = login.map(failed -> failed.greeting).orElseGet(() -> chat.text(Message.MOVED_SERVER_LOST.with()));
    if (reason.isEmpty()) {
      return destination(move, any -> true, lost);
    }
    if (hub.isEmpty()) {
      Component screen = chat.text(Message.DISCONNECTED_KICKED.with(reason.get()));
      move.farewell = screen;
      return destination(move, any -> true, chat.text(Message.MOVED_KICKED.with(reason.get())))
          .thenApply(found -> found instanceof Destination.NoHub ? new Destination.NoHub(screen) : found);
    }
    return meantIt(hub.get(), login.isPresent())
        .thenCompose(
            meant ->
                meant
                    ? completedFuture(new Destination.Out(chat.text(Message.DISCONNECTED_KICKED.with(reason.get()))))
                    : destination(move, any -> true, lost));
  }

  void arrived(UUID player) {
    Move move = moves.get(player);
    if (move == null) {
      hubs.stopExpecting(player);
    } else if (move.byProxy) {
      end(move);
    }
  }

  void forget(UUID player) {
    Optional.ofNullable(moves.get(player)).ifPresent(this::end);
    hubs.forget(player);
  }

  private CompletableFuture<Outcome> run(UUID player, Function<Move, CompletableFuture<Outcome>> steps) {
    var move = new Move(player, false);
    if (moves.putIfAbsent(player, move) != null) {
      return completedFuture(Outcome.NOT_TRIED);
    }
    hubs.forget(player);
    return steps.apply(move).whenComplete((outcome, failure) -> end(move));
  }

  /** The proxy is about to connect the player, and would not mind that a connection of ours is under way. */
  private Move takeOver(UUID player) {
    var move = new Move(player, true);
    Move earlier = moves.put(player, move);
    if (earlier != null) {
      if (!earlier.byProxy) {
        proxy.abortConnection(player);
      }
      earlier.ended.complete(null);
    }
    return move;
  }

  private void end(Move move) {
    if (moves.remove(move.player, move)) {
      hubs.stopExpecting(move.player);
    }
    move.ended.complete(null);
  }

  private boolean current(Move move) {
    return moves.get(move.player) == move;
  }

  private CompletableFuture<Destination> destination(Move move, Predicate<Backend> preferred, Component greeting) {
    move.greeting = greeting;
    return findHub(move.player, preferred, PATIENCE, clock.nanoTime())
        .thenApply(
            hub -> {
              move.target = hub.orElse(null);
              return hub.<Destination>map(found -> new Destination.Server(found.name(), greeting))
                  .orElseGet(() -> new Destination.NoHub(chat.text(Message.DISCONNECTED_NO_HUB.with())));
            });
  }

  private CompletableFuture<Optional<Backend>> findHub(UUID player, Predicate<Backend> preferred, Duration patience, long since) {
    Predicate<Backend> prompt = hub -> !pings.silentFor(Pings.PROMPT, hub);
    Optional<Backend> choice = hubs.choose(player, prompt.and(preferred)).or(() -> hubs.choose(player, prompt));
    if (choice.isPresent()) {
      return pings
          .awake(choice.get())
          .thenApply(awake -> awake && directory.lists(choice.get()))
          .thenCompose(usable -> usable ? completedFuture(choice) : findHub(player, preferred, patience, since));
    }
    if (clock.passed(patience, since) || hubs.choose(player, hub -> true).isEmpty()) {
      return completedFuture(Optional.empty());
    }
    return clock.after(RETRY, player).thenCompose(same -> findHub(player, preferred, patience, since));
  }

  /** Ends {@link Outcome#UNREACHABLE} when no hub is left to try. */
  private CompletableFuture<Outcome> tryHubs(Move move, Predicate<Backend> preferred) {
    return findHub(move.player, preferred, stranded(move) ? PATIENCE : Duration.ZERO, clock.nanoTime())
        .thenCompose(hub -> hub.isEmpty() ? completedFuture(Outcome.UNREACHABLE) : tryHub(move, hub.get()))
        .thenApply(outcome -> disconnectIfStranded(move, outcome));
  }

  private CompletableFuture<Outcome> tryHub(Move move, Backend hub) {
    return connect(move, hub)
        .thenCompose(
            outcome -> {
              if (outcome != Outcome.UNREACHABLE) {
                return completedFuture(outcome);
              }
              hubs.avoid(move.player, hub);
              return tryHubs(move, other -> true);
            });
  }

  /** A refusal stands only if the server meant it. */
  private CompletableFuture<Outcome> connect(Move move, Backend server) {
    if (!current(move)) {
      return completedFuture(Outcome.NOT_TRIED);
    }
    move.target = server;
    return completedFuture(server.name())
        .thenCompose(name -> proxy.connect(move.player, name))
        .exceptionally(failure -> Outcome.UNREACHABLE)
        .thenCompose(
            outcome -> {
              move.target = null;
              return outcome instanceof Outcome.Refused
                  ? meantIt(server, true).thenApply(meant -> meant ? outcome : Outcome.UNREACHABLE)
                  : completedFuture(outcome);
            })
        .thenApply(outcome -> current(move) ? outcome : Outcome.NOT_TRIED);
  }

  /** A server that is stopping, or a hub with no room for a login, has nothing against the player. */
  private CompletableFuture<Boolean> meantIt(Backend server, boolean atLogin) {
    Optional<Backend> now = directory.find(server.instanceId());
    if (now.isEmpty() || atLogin && server.isHub() && hubs.isFull(now.get())) {
      return completedFuture(false);
    }
    return pings.livesOn(server).thenApply(lives -> lives && directory.lists(server));
  }

  /** A player leaves the old server before the new one has had its last word. */
  private boolean stranded(Move move) {
    return current(move) && proxy.serverOf(move.player).isEmpty();
  }

  private CompletableFuture<Outcome> shelterIfStranded(Move move, Outcome outcome) {
    if (outcome == Outcome.ARRIVED || outcome == Outcome.NOT_TRIED || !stranded(move)) {
      return completedFuture(outcome);
    }
    return tryHubs(move, hub -> true).thenApply(sheltered -> outcome);
  }

  private Outcome disconnectIfStranded(Move move, Outcome outcome) {
    if (stranded(move) && outcome instanceof Outcome.Refused refused) {
      disconnect(move, Message.DISCONNECTED_KICKED.with(refused.reason()));
    } else if (stranded(move) && outcome == Outcome.UNREACHABLE) {
      disconnect(move, Message.DISCONNECTED_NO_HUB.with());
    }
    return outcome;
  }

  private Outcome conclude(Move move, Outcome outcome, Message greeting) {
    if (outcome == Outcome.ARRIVED) {
      chat.tell(move.player, greeting.with());
    } else if (current(move) && outcome instanceof Outcome.Refused refused) {
      disconnect(move, Message.DISCONNECTED_KICKED.with(refused.reason()));
    }
    return outcome;
  }

  private void disconnect(Move move, Message.Filled reason) {
    proxy.disconnect(move.player, chat.text(reason));
    end(move);
  }
}
