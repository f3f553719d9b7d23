package spawner.bridge.proxy;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.LongSupplier;

/**
 * Carries out the newest order for each player, once. The controller repeats an order until the
 * player arrives, so one that cannot be carried out now needs no timer here.
 */
final class Transfers {
  /**
   * An order to move one player.
   *
   * @param call what to tell the player, if it leads to the player's match
   * @param source where the player must still be, or null
   * @param timeLeft by the controller's clock, which may differ from ours
   */
  record Order(String commandId, UUID player, long generation, String target, Optional<Message> call, String source, Duration timeLeft) {
    boolean match() {
      return call.isPresent();
    }
  }

  /** Tells the controller that an order will not be carried out. */
  interface Abandon {
    void order(Order order, boolean refused);
  }

  private static final class Journey {
    Order order;
    long expiresAt;
    boolean settled;
    boolean announced;
    boolean connecting;
  }

  private final Proxy proxy;
  private final Directory directory;
  private final Moves moves;
  private final Waits waits;
  private final Chat chat;
  private final LongSupplier nanoTime;
  private final Abandon abandon;
  private final Map<UUID, Journey> journeys = new HashMap<>();

  Transfers(Proxy proxy, Directory directory, Moves moves, Waits waits, Chat chat, LongSupplier nanoTime, Abandon abandon) {
    this.proxy = proxy;
    this.directory = directory;
    this.moves = moves;
    this.waits = waits;
    this.chat = chat;
    this.nanoTime = nanoTime;
    this.abandon = abandon;
  }

  synchronized void order(Order order) {
    if (proxy.serverOf(order.player()).isEmpty() && !moves.underWay(order.player())) {
      return;
    }
    Journey journey = journeys.computeIfAbsent(order.player(), player -> new Journey());
    if (journey.order == null || order.generation() > journey.order.generation()) {
      journey.settled = false;
      journey.announced = false;
    } else if (order.generation() < journey.order.generation()) {
      return;
    }
    journey.order = order;
    journey.expiresAt = nanoTime.getAsLong() + order.timeLeft().toNanos();
    proceed(journey);
  }

  /** Whether the player's latest order was for a match on that server. */
  synchronized boolean called(UUID player, Backend server) {
    Journey journey = journeys.get(player);
    return journey != null && journey.order.match() && journey.order.target().equals(server.instanceId());
  }

  synchronized void forget(UUID player) {
    journeys.remove(player);
  }

  /** Generations start over when the controller's log does. */
  synchronized void forgetAll() {
    journeys.clear();
  }

  private void proceed(Journey journey) {
    Order order = journey.order;
    if (journey.settled || journey.connecting || nanoTime.getAsLong() - journey.expiresAt >= 0) {
      return;
    }
    if (order.match() && moves.underWay(order.player())) {
      journey.connecting = true; // An opponent is waiting, so the match does not wait for a repeat.
      moves.endOf(order.player()).thenRun(() -> resume(journey));
      return;
    }
    if (proxy.serverOf(order.player()).isEmpty()) {
      return;
    }
    String here = directory.serverOf(order.player()).map(Backend::instanceId).orElse(null);
    if (order.target().equals(here)) {
      journey.settled = true;
    } else if (order.source() != null && !order.source().equals(here)) {
      journey.settled = true;
      abandon.order(order, false);
    } else {
      directory.find(order.target()).ifPresent(target -> connect(journey, order, target));
    }
  }

  private void connect(Journey journey, Order order, Backend target) {
    if (order.match() && !journey.announced) {
      journey.announced = true;
      waits.matched(order.player(), target.groupId(), order.call().orElseThrow());
    }
    journey.connecting = true;
    boolean anyHub = moves.isOpenHub(order.player(), target);
    var move = anyHub ? moves.sendToHub(order.player(), target, Message.MOVED_TO_HUB) : moves.toServer(order.player(), target);
    move.thenAccept(outcome -> connected(journey, order, target, anyHub, outcome));
  }

  private synchronized void connected(Journey journey, Order order, Backend target, boolean anyHub, Outcome outcome) {
    if (outcome instanceof Outcome.Refused refused && !anyHub) {
      chat.tell(
          order.player(),
          order.match()
              ? Message.MATCH_REFUSED.with(target.groupId(), refused.reason())
              : Message.SERVER_REFUSED.with(target.name(), refused.reason()));
      abandon.order(order, true);
    }
    if (journey.order.generation() == order.generation()) {
      journey.connecting = false;
      journey.settled = outcome == Outcome.ARRIVED || outcome instanceof Outcome.Refused;
    } else {
      resume(journey); // A proxy makes one connection at a time for a player, so the newer order waited.
    }
  }

  private synchronized void resume(Journey journey) {
    journey.connecting = false;
    if (journeys.get(journey.order.player()) == journey) {
      proceed(journey);
    }
  }
}
