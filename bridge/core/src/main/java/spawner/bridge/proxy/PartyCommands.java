package spawner.bridge.proxy;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import spawner.bridge.link.Json;
import spawner.bridge.link.Reply;
import spawner.bridge.link.Request;

/**
 * What {@code /party}, {@code /duel} and {@code /watch} do. A controller keeps all of it, and {@link PartyNews} tells the others.
 *
 * @param ask keeps each player's requests in order
 */
record PartyCommands(Directory directory, BiFunction<UUID, Request, CompletableFuture<Reply>> ask, Answers answers) {
  private static final List<String> VERBS = List.of("accept", "game", "invite", "kick", "leave", "list", "warp");

  private record Challenged(String groupId) {}

  void party(UUID player, String line) {
    List<String> words = wordsOf(line);
    String verb = wordAt(words, 0).toLowerCase(Locale.ROOT);
    String rest = String.join(" ", words.subList(1, words.size())); // A Bedrock player's name may have spaces.
    var usage = completedFuture(Optional.of(Message.PARTY_USAGE.with()));
    answers.give(
        player,
        switch (verb) {
          case "invite" -> rest.isEmpty() ? usage : act(player, "party/invite", rest, Optional.of(Message.PARTY_INVITED.with(rest)));
          case "kick" -> rest.isEmpty() ? usage : act(player, "party/kick", rest, Optional.empty());
          case "accept", "leave" -> act(player, "party/" + verb, rest, Optional.empty());
          case "warp" -> act(player, "party/warp", "", Optional.of(Message.PARTY_WARPING.with()));
          case "list" -> profileOf(player).thenApply(profile -> Optional.of(describe(profile.party())));
          case "game" -> rest.isEmpty() ? usage : playAlone(player, words.get(1), wordAt(words, 2));
          default -> usage;
        });
  }

  /** Challenges a player, or accepts that player's challenge. */
  void duel(UUID player, String line) {
    List<String> words = wordsOf(line);
    String last = words.get(words.size() - 1).toLowerCase(Locale.ROOT);
    String game = words.size() > 1 && minigames().anyMatch(last::equals) ? last : "";
    String name = String.join(" ", game.isEmpty() ? words : words.subList(0, words.size() - 1));
    if (name.isEmpty()) {
      answers.chat().tell(player, Message.DUEL_USAGE.with());
      return;
    }
    answers.give(
        player,
        profileOf(player)
            .thenCompose(
                profile ->
                    profile.invitations().stream()
                        .filter(open -> open.groupId() != null && (game.isEmpty() || game.equals(open.groupId())))
                        .filter(open -> name.equalsIgnoreCase(open.from().shown()))
                        .findFirst()
                        .map(challenge -> accept(player, challenge))
                        .orElseGet(() -> challenge(player, name, game))));
  }

  void watch(UUID player, String name) {
    if (name.isEmpty()) {
      answers.chat().tell(player, Message.WATCH_USAGE.with());
    } else {
      answers.give(player, act(player, "watch", name, Optional.of(Message.WATCHING.with(name))));
    }
  }

  List<String> suggestForParty(String line) {
    String[] words = line.toLowerCase(Locale.ROOT).split(" ", -1);
    boolean atGame = words.length == 2 && words[0].equals("game");
    return complete(words, words.length == 1 ? VERBS.stream() : atGame ? minigames() : Stream.empty());
  }

  List<String> suggestForDuel(String line) {
    String[] words = line.toLowerCase(Locale.ROOT).split(" ", -1);
    return complete(words, words.length == 2 ? minigames() : Stream.empty());
  }

  private static List<String> complete(String[] words, Stream<String> offered) {
    return offered.filter(word -> word.startsWith(words[words.length - 1])).sorted().toList();
  }

  private Stream<String> minigames() {
    return directory.gate().groups().values().stream().filter(Gate.Group::isMinigame).map(Gate.Group::groupId);
  }

  private CompletableFuture<Profile> profileOf(UUID player) {
    return ask.apply(player, Request.of("GET", "/players/%s", player)).thenApply(reply -> reply.as(Profile.class));
  }

  private static Message.Filled describe(Profile.Party party) {
    if (party == null) {
      return Message.DENIED_NO_PARTY.with();
    }
    String others = party.members().stream().skip(1).map(Profile::shown).collect(joining(", "));
    return Message.PARTY_LIST.with(party.members().get(0).shown(), others);
  }

  private CompletableFuture<Optional<Message.Filled>> act(UUID player, String action, String other, Optional<Message.Filled> done) {
    return post(player, action, other, new JsonObject())
        .thenApply(reply -> unknown(reply, other).or(() -> checked(reply, done)));
  }

  private CompletableFuture<Optional<Message.Filled>> challenge(UUID player, String other, String game) {
    var body = new JsonObject();
    body.addProperty("groupId", game);
    return post(player, "challenge", other, body)
        .thenApply(reply -> unknown(reply, other).orElseGet(() -> Message.DUEL_SENT.with(other, reply.as(Challenged.class).groupId())))
        .thenApply(Optional::of);
  }

  private CompletableFuture<Reply> post(UUID player, String action, String other, JsonObject body) {
    body.addProperty("player", other);
    return ask.apply(player, Request.of("POST", "/players/%s/" + action, player).with(body));
  }

  /** Nobody has that name, or could have it. */
  private static Optional<Message.Filled> unknown(Reply reply, String name) {
    boolean unknown = !name.isEmpty() && (reply.refusedWith("NOT_FOUND") || reply.refusedWith("VALIDATION_ERROR"));
    return unknown ? Optional.of(Message.UNKNOWN_PLAYER.with(name)) : Optional.empty();
  }

  private static Optional<Message.Filled> checked(Reply reply, Optional<Message.Filled> done) {
    reply.check();
    return done;
  }

  private CompletableFuture<Optional<Message.Filled>> accept(UUID player, Profile.Invitation challenge) {
    var teams = new JsonArray();
    teams.add(Json.players(List.of(challenge.from().playerId())));
    teams.add(Json.players(List.of(player)));
    var body = new JsonObject();
    body.add("teams", teams);
    body.addProperty("duel", true);
    return startPrivateMatch(player, challenge.groupId(), body);
  }

  private CompletableFuture<Optional<Message.Filled>> playAlone(UUID leader, String game, String map) {
    var body = new JsonObject();
    body.addProperty("leaderId", leader.toString());
    body.addProperty("variantId", map.toLowerCase(Locale.ROOT));
    return startPrivateMatch(leader, game.toLowerCase(Locale.ROOT), body);
  }

  /** Its players hear of it from the stream, as of any match. */
  private CompletableFuture<Optional<Message.Filled>> startPrivateMatch(UUID player, String game, JsonObject body) {
    body.addProperty("groupId", game);
    return ask.apply(player, Request.of("POST", "/sessions").with(body)).thenApply(reply -> checked(reply, Optional.empty()));
  }

  /** There is at least one, which may be empty. */
  private static List<String> wordsOf(String line) {
    return List.of(line.strip().split(" +"));
  }

  private static String wordAt(List<String> words, int index) {
    return index < words.size() ? words.get(index) : "";
  }
}
