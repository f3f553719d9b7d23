package spawner.bridge.lobby;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import spawner.bridge.Counts;

/** What a sign, an icon or a placeholder says of one group or server. */
record Figures(int players, int places, int queued, int servers, int matches, State state) {
  private static final Figures OFFLINE = new Figures(0, 0, 0, 0, 0, State.OFFLINE);

  enum State {
    OPEN,
    FULL,
    PLAYING,
    OFFLINE;

    String key() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static Figures of(Counts counts, String name) {
    Optional<Figures> group = counts.group(name).map(Figures::ofGroup);
    return group.or(() -> counts.server(name).map(Figures::ofServer)).orElse(OFFLINE);
  }

  /** A minigame takes players into its queue whether or not it has a server. */
  private static Figures ofGroup(Counts.Group group) {
    State state = group.servers() == 0 ? State.OFFLINE : room(group.players(), group.places());
    if (group.groupType().equals("minigame")) {
      state = group.enabled() ? State.OPEN : State.OFFLINE;
    }
    int matches = group.matches().values().stream().mapToInt(Integer::intValue).sum();
    return new Figures(group.players(), group.places(), group.queued(), group.servers(), matches, state);
  }

  private static Figures ofServer(Counts.Server server) {
    boolean begun = "STARTING".equals(server.matchState()) || "RUNNING".equals(server.matchState());
    State state = begun ? State.PLAYING : room(server.players(), server.places());
    return new Figures(server.players(), server.places(), 0, 1, server.matchState() == null ? 0 : 1, state);
  }

  private static State room(int players, int places) {
    return places > 0 && players >= places ? State.FULL : State.OPEN;
  }

  /** By the names that placeholders give them. */
  Map<String, Integer> numbers() {
    return Map.of("players", players, "places", places, "queued", queued, "servers", servers, "matches", matches);
  }
}
