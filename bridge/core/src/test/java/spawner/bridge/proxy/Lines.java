package spawner.bridge.proxy;

import java.util.UUID;

/** Lines of the proxy stream. A server's name is {@code v-} and its ID. */
final class Lines {
  private static final String GROUPS =
      "{groupId:lobby, groupType:hub, open:true}, {groupId:duel, groupType:minigame, open:true},"
          + " {groupId:squads, groupType:minigame, open:true}";

  private Lines() {}

  static String game(String id, String endpoint) {
    return "{instanceId:%s, name:v-%1$s, groupId:duel, groupType:minigame, endpoint:'%2$s'}".formatted(id, endpoint);
  }

  static String game(String id) {
    return game(id, "127.0.0.1:" + port(id));
  }

  static String hub(String id, int players, int maximum) {
    return "{instanceId:%s, name:v-%1$s, groupId:lobby, groupType:hub, endpoint:'127.0.0.1:%d', playerCount:%d, maximumPlayers:%d}"
        .formatted(id, port(id), players, maximum);
  }

  static String survival(String id) {
    return "{instanceId:%s, name:survival, groupId:survival, groupType:persistent, endpoint:'127.0.0.1:%d'}".formatted(id, port(id));
  }

  /** The usual groups, an open survival and a closed build, and whatever else is given. */
  static String gate(String more) {
    String others = ", {groupId:survival, groupType:persistent, open:true}, {groupId:build, groupType:plain}";
    return line("GATE_CHANGED", 0, "{groups:[" + GROUPS + others + "]" + more + "}");
  }

  static int port(String id) {
    return 1024 + Math.floorMod(id.hashCode(), 60_000);
  }

  static String snapshot(long revision, String... servers) {
    String payload = "{revision:%d, gate:{groups:[%s]}, servers:[%s]}".formatted(revision, GROUPS, String.join(",", servers));
    return line("REGISTRY_SNAPSHOT", revision, payload);
  }

  static String registered(long revision, String server) {
    return line("SERVER_REGISTERED", revision, server);
  }

  static String unregistered(long revision, String id) {
    return line("SERVER_UNREGISTERED", revision, "{instanceId:%s}".formatted(id));
  }

  /** It has 20 seconds left, by a clock that is years off. Without a source it leads to a match. */
  static String transfer(UUID player, long generation, String target, String source) {
    String route = source == null ? "sessionId:s" : "sourceInstanceId:" + source;
    String payload = "{commandId:c%d, instanceId:%s, %s, expiresAt:'2020-01-01T00:00:20.000Z', playerGenerations:{'%s':%1$d}}";
    return line("TRANSFER_PLAYERS", 0, payload.formatted(generation, target, route, player));
  }

  static String waiting(UUID player, String reason) {
    return line("PLAYERS_WAITING", 0, "{groupId:duel, players:['%s'], reason:%s}".formatted(player, reason));
  }

  static String line(String type, long revision, String payload) {
    return "data: {schemaVersion:2, type:%s, occurredAt:'2020-01-01T00:00:00.000Z', registryRevision:%d, payload:%s}"
        .formatted(type, revision, payload);
  }
}
