package spawner.bridge.proxy;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import spawner.bridge.link.Queues.Standing;

/**
 * Keeps players informed from the queue to the start of their game. The stream tells of each turn. Reads of
 * the ticket add the place in the queue, and make up for what the stream missed while it was down.
 */
final class Waits {
  /** The pause between two reads of a ticket doubles, from the first to the longest. */
  static final Duration FIRST_PAUSE = Duration.ofSeconds(5);

  static final Duration LONGEST_PAUSE = Duration.ofSeconds(20);

  /** What the player has been told. */
  private enum Stage {
    NOTHING,
    QUEUED,
    MATCHED
  }

  /** One stage of one player's wait. The answer to a read counts only while its stage lasts. */
  private final class Wait {
    final String game;
    final Stage stage;
    Duration pause;
    long readAt = clock.nanoTime();
    boolean reading;
    Message.Filled lastSaid;

    Wait(String game, Stage stage, Duration pause) {
      this.game = game;
      this.stage = stage;
      this.pause = pause;
    }
  }

  private final Proxy proxy;
  private final Function<UUID, CompletableFuture<Optional<Standing>>> read;
  private final Chat chat;
  private final Clock clock;
  private final Map<UUID, Wait> waits = new HashMap<>();

  Waits(Proxy proxy, Function<UUID, CompletableFuture<Optional<Standing>>> read, Chat chat, Clock clock) {
    this.proxy = proxy;
    this.read = read;
    this.chat = chat;
    this.clock = clock;
  }

  /**
   * Says that a player asks for a game. If the answer gets lost, a read finds out whether there is a ticket.
   *
   * @return what to run once the player is queued. It says so, unless the stream was quicker.
   */
  synchronized Runnable asking(UUID player, String game) {
    var asked = new Wait(game, Stage.NOTHING, FIRST_PAUSE);
    Wait before = waits.putIfAbsent(player, asked);
    return () -> confirm(player, game, before == null ? asked : before);
  }

  synchronized void queued(UUID player, String game) {
    Wait wait = waits.get(player);
    if (wait == null || wait.stage != Stage.QUEUED || !wait.game.equals(game)) {
      begin(player, new Wait(game, Stage.QUEUED, Duration.ZERO), Message.QUEUED);
    }
  }

  synchronized void returned(UUID player, String game) {
    begin(player, new Wait(game, Stage.QUEUED, Duration.ZERO), Message.RETURNED);
  }

  synchronized void matched(UUID player, String game, Message news) {
    begin(player, new Wait(game, Stage.MATCHED, FIRST_PAUSE), news);
  }

  synchronized void closed(UUID player, Optional<Message.Filled> why) {
    waits.remove(player);
    if (proxy.has(player)) {
      why.ifPresent(message -> chat.tell(player, message));
    }
  }

  void lacksHub(UUID player) {
    if (proxy.has(player)) {
      chat.tell(player, Message.WAITING_FOR_HUB.with());
    }
  }

  synchronized boolean has(UUID player) {
    return waits.containsKey(player);
  }

  synchronized void forget(UUID player) {
    waits.remove(player);
  }

  void round() {
    takeDue().forEach((player, wait) -> read.apply(player).whenComplete((standing, failure) -> heard(player, wait, standing, failure)));
  }

  private synchronized Map<UUID, Wait> takeDue() {
    Map<UUID, Wait> due = new HashMap<>();
    waits.forEach(
        (player, wait) -> {
          if (!wait.reading && clock.passed(wait.pause, wait.readAt)) {
            wait.reading = true;
            due.put(player, wait);
          }
        });
    return due;
  }

  private synchronized void confirm(UUID player, String game, Wait before) {
    if (waits.get(player) == before) {
      begin(player, new Wait(game, Stage.QUEUED, Duration.ZERO), Message.QUEUED);
    }
  }

  private void begin(UUID player, Wait wait, Message news) {
    if (proxy.has(player)) {
      waits.put(player, wait);
      chat.tell(player, news.with(wait.game));
    }
  }

  private synchronized void heard(UUID player, Wait wait, Optional<Standing> standing, Throwable failure) {
    if (waits.get(player) != wait) {
      return;
    }
    wait.reading = false;
    wait.readAt = clock.nanoTime();
    wait.pause = wait.pause.isZero() || failure != null ? FIRST_PAUSE : min(wait.pause.multipliedBy(2), LONGEST_PAUSE);
    if (failure != null) {
      if (wait.stage == Stage.QUEUED) {
        sayIfNew(player, wait, Message.WAITING_FOR_MATCHMAKING.with(wait.game));
      }
    } else if (standing.map(Standing::waitingFor).isEmpty()) {
      boolean lost = standing.isEmpty() && wait.stage == Stage.QUEUED;
      closed(player, lost ? Optional.of(Message.CLOSED_OTHER.with(wait.game)) : Optional.empty());
    } else {
      update(player, wait, standing.get());
    }
  }

  private void update(UUID player, Wait wait, Standing standing) {
    if (standing.place() == 0) {
      if (wait.stage != Stage.MATCHED && standing.waitingFor().cause().equals("SERVER_STARTING")) {
        matched(player, standing.groupId(), Message.MATCH_STARTING);
      }
    } else if (wait.stage == Stage.QUEUED) {
      sayIfNew(player, wait, describe(standing));
    } else if (wait.stage == Stage.MATCHED) {
      returned(player, standing.groupId());
    } else {
      queued(player, standing.groupId());
    }
  }

  private void sayIfNew(UUID player, Wait wait, Message.Filled message) {
    if (!message.equals(wait.lastSaid)) {
      wait.lastSaid = message;
      chat.tell(player, message);
    }
  }

  private static Message.Filled describe(Standing standing) {
    String game = standing.groupId();
    return switch (standing.waitingFor().cause()) {
      case "MORE_PLAYERS" ->
          standing.missingPlayers() > 1
              ? Message.WAITING_FOR_PLAYERS.with(game, standing.place(), standing.missingPlayers())
              : Message.WAITING_FOR_PLAYER.with(game, standing.place());
      case "COMPATIBLE_PARTIES" -> Message.WAITING_FOR_TEAMS.with(game, standing.place());
      case "SIMILAR_RATING" -> Message.WAITING_FOR_RATING.with(game);
      case "COMMON_VARIANT" -> Message.WAITING_FOR_MAP.with(game, standing.place());
      default -> Message.WAITING_FOR_SERVER.with(game, standing.place());
    };
  }

  private static Duration min(Duration a, Duration b) {
    return a.compareTo(b) < 0 ? a : b;
  }
}
