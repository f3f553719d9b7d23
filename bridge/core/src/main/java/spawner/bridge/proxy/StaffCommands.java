package spawner.bridge.proxy;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import spawner.bridge.SpawnerException;
import spawner.bridge.link.Reply;
import spawner.bridge.link.Request;

/** What {@code /spawner} does, through a controller. Each verb needs the permission {@code spawner.staff.<verb>}. */
public final class StaffCommands {
  private enum Verb {
    FIND("<player>", 1),
    LIST("[group or server]", 0),
    SEND("<player> <group or server>", 2),
    KICK("<player> [reason]", 1),
    BROADCAST("<text>", 1),
    RUN("<group> <command>", 2),
    WHY("<player, group or server>", 1);

    final String usage;
    final int leastWords;

    Verb(String usage, int leastWords) {
      this.usage = usage;
      this.leastWords = leastWords;
    }

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private record Players(int total, List<Profile> items) {}

  private record Sending(String groupId, String server) {}

  private record Typing(String server, String error) {}

  private record Episode(String text) {}

  private record Obstacle(String message) {}

  private record Explanation(List<Episode> history, List<String> now, List<Obstacle> obstacles) {}

  /** More would not fit the chat. */
  private static final int LISTED = 100;

  private static final int EPISODES = 6;

  private final Proxy proxy;
  private final Directory directory;
  private final Function<Request, CompletableFuture<Reply>> ask;
  private final Chat chat;

  StaffCommands(Proxy proxy, Directory directory, Function<Request, CompletableFuture<Reply>> ask, Chat chat) {
    this.proxy = proxy;
    this.directory = directory;
    this.ask = ask;
    this.chat = chat;
  }

  /** Whether the player may use any of the verbs. */
  public boolean isStaff(UUID player) {
    return verbsOf(player).findAny().isPresent();
  }

  /** Completes the last word: a verb, or the name of a group. */
  public List<String> suggest(UUID player, String line) {
    String[] words = line.toLowerCase(Locale.ROOT).split(" ", -1);
    int groupAt = words[0].equals("send") ? 3 : List.of("list", "run", "why").contains(words[0]) ? 2 : 0;
    Stream<String> groups = words.length == groupAt ? directory.gate().groups().keySet().stream() : Stream.empty();
    Stream<String> offered = words.length == 1 ? verbsOf(player).map(Verb::word) : groups;
    return offered.filter(word -> word.startsWith(words[words.length - 1])).sorted().toList();
  }

  public void run(UUID staff, String line) {
    String[] words = split(line);
    Optional<Verb> verb = verbsOf(staff).filter(allowed -> allowed.word().equalsIgnoreCase(words[0])).findAny();
    String[] rest = split(words[1]);
    if (verb.isEmpty() || Arrays.stream(rest).filter(word -> !word.isEmpty()).count() < verb.get().leastWords) {
      verb.map(Stream::of).orElse(verbsOf(staff)).forEach(each -> chat.tell(staff, Message.STAFF_USAGE.with(each.word(), each.usage)));
      return;
    }
    carryOut(verb.get(), staff, words[1], rest[0], rest[1])
        .exceptionally(failure -> List.of(Message.STAFF_FAILED.with(SpawnerException.of(failure).getMessage())))
        .thenAccept(answer -> answer.forEach(message -> chat.tell(staff, message)));
  }

  private Stream<Verb> verbsOf(UUID player) {
    return Arrays.stream(Verb.values()).filter(verb -> proxy.permits(player, "spawner.staff." + verb.word()));
  }

  /** Returns the first word and the rest, either of which may be empty. */
  private static String[] split(String line) {
    String[] parts = (line.strip() + " ").split(" ", 2);
    return new String[] {parts[0], parts[1].strip()};
  }

  private CompletableFuture<List<Message.Filled>> carryOut(Verb verb, UUID staff, String all, String first, String rest) {
    return switch (verb) {
      case FIND -> ask.apply(Request.of("GET", "/players/%s", all)).thenApply(reply -> found(reply.as(Profile.class)));
      case LIST -> ask.apply(Request.of("GET", "/players?on=%s&limit=%s", all, LISTED)).thenApply(reply -> listed(reply.as(Players.class)));
      case SEND -> order(staff, "/players/%s/send", first, "to", rest).thenApply(reply -> sent(first, reply.as(Sending.class)));
      case KICK -> order(staff, "/players/%s/kick", first, "text", rest).thenApply(reply -> done(reply, Message.STAFF_KICKED.with(first)));
      case BROADCAST -> order(staff, "/broadcasts", "", "text", all).thenApply(StaffCommands::done);
      case RUN -> order(staff, "/groups/%s/console", first, "line", rest).thenApply(reply -> typed(reply.as(Typing[].class)));
      case WHY ->
          ask.apply(Request.of("GET", "/why/%s?limit=%s", rest.isEmpty() ? first : first + ':' + rest, EPISODES))
              .thenApply(reply -> explained(reply.as(Explanation.class)));
    };
  }

  private CompletableFuture<Reply> order(UUID staff, String route, String subject, String field, String value) {
    var body = new JsonObject();
    body.addProperty(field, value);
    body.addProperty("by", staff.toString());
    return ask.apply(Request.of("POST", route, subject).with(body));
  }

  private static List<Message.Filled> done(Reply reply, Message.Filled... answer) {
    reply.check();
    return List.of(answer);
  }

  private static List<Message.Filled> found(Profile player) {
    return List.of(
        player.server() == null ? Message.STAFF_OFFLINE.with(player.shown()) : Message.STAFF_FOUND.with(player.shown(), player.server()));
  }

  private static List<Message.Filled> listed(Players online) {
    List<Message.Filled> lines = new ArrayList<>();
    online.items().stream()
        .collect(groupingBy(Profile::server, LinkedHashMap::new, mapping(Profile::shown, joining(", "))))
        .forEach((server, names) -> lines.add(Message.STAFF_SERVER.with(server, names)));
    lines.add(Message.STAFF_TOTAL.with(online.total()));
    return lines;
  }

  private static List<Message.Filled> sent(String player, Sending sending) {
    String server = sending.server();
    return List.of(server == null ? Message.STAFF_QUEUED.with(player, sending.groupId()) : Message.STAFF_SENT.with(player, server));
  }

  private static List<Message.Filled> typed(Typing[] typings) {
    List<Message.Filled> lines = new ArrayList<>();
    Arrays.stream(typings)
        .filter(typing -> typing.error() != null)
        .forEach(typing -> lines.add(Message.STAFF_FAILED.with(typing.server() + ": " + typing.error())));
    lines.add(Message.STAFF_TYPED.with(typings.length - lines.size(), typings.length));
    return lines;
  }

  private static List<Message.Filled> explained(Explanation why) {
    return Stream.concat(
            why.history().stream().skip(Math.max(0, why.history().size() - EPISODES)).map(past -> Message.STAFF_PAST.with(past.text())),
            Stream.concat(why.now().stream(), why.obstacles().stream().map(Obstacle::message)).map(now -> Message.STAFF_NOW.with(now)))
        .toList();
  }
}
