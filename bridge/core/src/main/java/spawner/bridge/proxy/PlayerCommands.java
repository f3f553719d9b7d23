package spawner.bridge.proxy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import spawner.bridge.SpawnerException;
import spawner.bridge.Terms;
import spawner.bridge.Ticket;
import spawner.bridge.link.Queues;

/** What {@code /play}, {@code /leave} and {@code /hub} do. Each answers its player in chat. */
public final class PlayerCommands {
  private final Queues queues;
  private final Directory directory;
  private final Access access;
  private final Pings pings;
  private final Moves moves;
  private final Waits waits;
  private final Chat chat;
  private final Answers answers;

  PlayerCommands(Access access, Queues queues, Directory directory, Pings pings, Moves moves, Waits waits, Answers answers) {
    this.access = access;
    this.queues = queues;
    this.directory = directory;
    this.pings = pings;
    this.moves = moves;
    this.waits = waits;
    this.answers = answers;
    chat = answers.chat();
  }

  /** What to suggest for {@code /play}: the minigames and open groups that begin with what was typed. */
  public List<String> games(String typed) {
    return directory.gate().groups().values().stream()
        .filter(group -> group.open() && !group.isHub())
        .map(Gate.Group::groupId)
        .filter(game -> game.startsWith(typed.toLowerCase(Locale.ROOT)))
        .sorted()
        .toList();
  }

  /** Queues a player, with any party that the player leads, for a minigame and any maps named after it. Any other group or server is gone to at once. */
  public void play(UUID player, String typed) {
    String[] words = typed.split("\\s+");
    Access.Verdict verdict = access.judge(player, words.length == 0 ? typed : words[0]);
    if (verdict instanceof Access.Queue queue) {
      List<String> maps = Stream.of(words).skip(1).map(map -> map.toLowerCase(Locale.ROOT)).distinct().toList();
      enqueue(player, queue.game(), new Terms(maps, Map.of()));
      return;
    }
    if (!(verdict instanceof Access.Foreign)) {
      follow(player, verdict);
      return;
    }
    String list = String.join(", ", games(""));
    if (list.isEmpty()) {
      chat.tell(player, Message.NO_GAMES.with());
    } else {
      chat.tell(player, typed.isEmpty() ? Message.GAMES.with(list) : Message.UNKNOWN_GAME.with(typed, list));
    }
  }

  void follow(UUID player, Access.Verdict verdict) {
    if (verdict instanceof Access.Queue queue) {
      enqueue(player, queue.game(), Terms.ANY);
    } else if (verdict instanceof Access.Refuse refuse) {
      chat.tell(player, refuse.why());
    } else if (verdict instanceof Access.Admit admit) {
      goTo(player, admit.server());
    }
  }

  private void goTo(UUID player, Backend server) {
    if (directory.serverOf(player).filter(server::isSame).isPresent()) {
      chat.tell(player, Message.ALREADY_THERE.with(server.name()));
      return;
    }
    answers.give(player, moves.toServer(player, server).thenApply(outcome -> describe(server.name(), outcome)));
  }

  private static Optional<Message.Filled> describe(String server, Outcome outcome) {
    if (outcome instanceof Outcome.Refused refused) {
      return Optional.of(Message.SERVER_REFUSED.with(server, refused.reason()));
    }
    return switch ((Outcome.Plain) outcome) {
      case ARRIVED -> Optional.empty();
      case UNREACHABLE -> Optional.of(Message.SERVER_DOWN.with(server));
      case NOT_TRIED -> Optional.of(Message.ALREADY_MOVING.with());
    };
  }

  /** Withdraws the player's ticket, whoever made it. Its whole party hears that from the stream. */
  public void leave(UUID player) {
    Optional<Message.Filled> notQueued = Optional.of(Message.NOT_QUEUED.with());
    answers.give(player, queues.ticketOf(player).thenCompose(ticket -> ticket.map(this::withdraw).orElse(completedFuture(notQueued))));
  }

  /** Needs no controller, so that players can get out of a game, or off a frozen hub, during an outage. */
  public void hub(UUID player) {
    if (moves.underWay(player)) {
      chat.tell(player, Message.ALREADY_MOVING.with());
      return;
    }
    Optional<Backend> hub = directory.serverOf(player).filter(Backend::isHub).filter(directory::lists);
    var content = hub.map(pings::awake).orElse(completedFuture(false));
    var already = completedFuture(Optional.of(Message.ALREADY_IN_HUB.with()));
    answers.give(player, content.thenCompose(stays -> stays ? already : goToHub(player)));
  }

  private CompletableFuture<Optional<Message.Filled>> goToHub(UUID player) {
    return moves.toHub(player).thenApply(outcome -> Optional.of(describe(outcome)));
  }

  private static Message.Filled describe(Outcome outcome) {
    if (outcome instanceof Outcome.Refused refused) {
      return Message.HUB_REFUSED.with(refused.reason());
    }
    return switch ((Outcome.Plain) outcome) {
      case ARRIVED -> Message.MOVED_TO_HUB.with();
      case UNREACHABLE -> Message.NO_HUB.with();
      case NOT_TRIED -> Message.ALREADY_MOVING.with();
    };
  }

  private void enqueue(UUID player, String game, Terms terms) {
    Runnable confirm = waits.asking(player, game);
    answers.give(
        player,
        queues
            .enter(game, player.toString(), List.of(player), terms)
            .thenCompose(
                entry -> {
                  if (!entry.queued()) {
                    return completedFuture(Optional.of(Message.ALREADY_IN_MATCH.with(game)));
                  }
                  confirm.run();
                  return completedFuture(Optional.<Message.Filled>empty());
                })
            .exceptionallyCompose(failure -> explainRefusal(player, game, SpawnerException.of(failure))));
  }

  private CompletableFuture<Optional<Message.Filled>> explainRefusal(UUID player, String game, SpawnerException refusal) {
    if (!refusal.code().equals(SpawnerException.CONFLICT)) {
      throw refusal;
    }
    Message.Filled otherwise = Answers.denial(refusal).orElse(Message.CANNOT_QUEUE.with(game));
    return queues.ticketOf(player).thenApply(held -> Optional.of(held.map(PlayerCommands::busy).orElse(otherwise)));
  }

  private static Message.Filled busy(Ticket ticket) {
    return (ticket.queued() ? Message.ALREADY_QUEUED : Message.ALREADY_IN_MATCH).with(ticket.groupId());
  }

  private CompletableFuture<Optional<Message.Filled>> withdraw(Ticket ticket) {
    return queues
        .leave(ticket.groupId(), ticket.partyId())
        .thenApply(removed -> removed ? Optional.empty() : Optional.of(Message.ALREADY_IN_MATCH.with(ticket.groupId())));
  }
}
