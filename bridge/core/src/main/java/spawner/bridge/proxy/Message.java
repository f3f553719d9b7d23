package spawner.bridge.proxy;

import java.util.List;
import java.util.Locale;

/** Something that players are told, with the names of its placeholders. Its text is in {@code messages.properties}. */
enum Message {
  GAMES("games"),
  NO_GAMES,
  UNKNOWN_GAME("game", "games"),
  CANNOT_QUEUE("game"),
  ALREADY_QUEUED("game"),
  ALREADY_IN_MATCH("game"),
  NOT_QUEUED,
  UNAVAILABLE,
  ALREADY_IN_HUB,
  ALREADY_MOVING,
  NO_HUB,

  ALREADY_THERE("server"),
  SERVER_CLOSED("server"),
  SERVER_DOWN("server"),
  SERVER_FULL("server"),
  SERVER_REFUSED("server", "reason"),
  MATCH_PRIVATE("server", "game"),
  GROUP_MAINTENANCE("group", "message"),

  QUEUED("game"),
  RETURNED("game"),
  WAITING_FOR_PLAYER("game", "place"),
  WAITING_FOR_PLAYERS("game", "place", "count"),
  WAITING_FOR_TEAMS("game", "place"),
  WAITING_FOR_RATING("game"),
  WAITING_FOR_MAP("game", "place"),
  WAITING_FOR_SERVER("game", "place"),
  WAITING_FOR_MATCHMAKING("game"),

  MATCH_STARTING("game"),
  MATCH_FOUND("game"),
  MATCH_REJOINING("game"),
  MATCH_SHORT("game"),
  MATCH_REFUSED("game", "reason"),

  CLOSED_WITHDRAWN("game"),
  CLOSED_PARTY_LEFT("game"),
  CLOSED_EXPIRED("game"),
  CLOSED_GAME_DISABLED("game"),
  CLOSED_PARTY_TOO_LARGE("game"),
  CLOSED_TRANSFER_FAILED("game"),
  CLOSED_LEFT_MATCH("game"),
  CLOSED_MISSED_START("game"),
  CLOSED_CANCELLED("game"),
  CLOSED_COULD_NOT_START("game"),
  CLOSED_OTHER("game"),

  UNKNOWN_PLAYER("player"),
  PARTY_USAGE,
  PARTY_INVITED("player"),
  PARTY_INVITATION("player"),
  PARTY_JOINED("player"),
  PARTY_YOU_JOINED,
  PARTY_LEFT("player"),
  PARTY_YOU_LEFT,
  PARTY_KICKED("player"),
  PARTY_YOU_WERE_KICKED,
  PARTY_LEADS("player"),
  PARTY_YOU_LEAD,
  PARTY_ENDED,
  PARTY_LIST("leader", "members"),
  PARTY_WARPING,
  PARTY_WARPED("player"),
  DUEL_USAGE,
  DUEL_SENT("player", "game"),
  DUEL_CHALLENGE("player", "game"),
  WATCH_USAGE,
  WATCHING("player"),

  DENIED_SELF,
  DENIED_OFFLINE,
  DENIED_BUSY,
  DENIED_ALREADY_INVITED,
  DENIED_TOO_MANY_INVITATIONS,
  DENIED_NOT_INVITED,
  DENIED_NO_PARTY,
  DENIED_IN_PARTY,
  DENIED_NOT_LEADER,
  DENIED_ALREADY_MEMBER,
  DENIED_NOT_MEMBER,
  DENIED_PARTY_FULL,
  DENIED_TOO_MANY_PLAYERS,
  DENIED_TOO_FEW_PLAYERS,
  DENIED_NOBODY_TO_WARP,
  DENIED_SERVER_CLOSED,
  DENIED_SERVER_FULL,
  DENIED_GAME_CLOSED,
  DENIED_NO_MAP,
  DENIED_NO_SERVER,
  DENIED_NOT_PLAYING,
  DENIED_OWN_MATCH,
  DENIED_PRIVATE,
  DENIED_NO_SEAT,

  MOVED_TO_HUB,
  MOVED_SERVER_LOST,
  MOVED_KICKED("reason"),
  WAITING_FOR_HUB,
  HUB_REFUSED("reason"),

  BROADCAST("text"),
  STAFF_USAGE("verb", "arguments"),
  STAFF_FAILED("reason"),
  STAFF_FOUND("player", "server"),
  STAFF_OFFLINE("player"),
  STAFF_SERVER("server", "players"),
  STAFF_TOTAL("count"),
  STAFF_SENT("player", "server"),
  STAFF_QUEUED("player", "game"),
  STAFF_KICKED("player"),
  STAFF_TYPED("count", "total"),
  STAFF_PAST("text"),
  STAFF_NOW("text"),

  DISCONNECTED_MAINTENANCE("message"),
  DISCONNECTED_BY_STAFF,
  DISCONNECTED_NO_HUB,
  DISCONNECTED_KICKED("reason");

  /** A message with a value for each of its placeholders. */
  record Filled(Message message, List<Object> values) {}

  final List<String> placeholders;

  Message(String... placeholders) {
    this.placeholders = List.of(placeholders);
  }

  String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** @param values components, or else anything that prints as text */
  Filled with(Object... values) {
    if (values.length != placeholders.size()) {
      throw new IllegalArgumentException(key() + " takes " + placeholders);
    }
    return new Filled(this, List.of(values));
  }
}
