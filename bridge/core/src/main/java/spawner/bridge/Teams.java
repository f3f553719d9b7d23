package spawner.bridge;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The connected players of a match, divided into numbered teams with no ticket split. It is
 * immutable: begin with {@link #none()}, and {@link #fit} each new assignment.
 */
public final class Teams {
  private static final Teams NONE = new Teams(0, Map.of(), Map.of());

  private final Map<String, Integer> byTicket;
  private final Map<UUID, Integer> byPlayer = new HashMap<>();
  private final List<List<UUID>> members;

  private Teams(int count, Map<String, List<UUID>> tickets, Map<String, Integer> byTicket) {
    List<List<UUID>> teams = Stream.<List<UUID>>generate(ArrayList::new).limit(count).toList();
    tickets.forEach(
        (ticket, players) -> {
          int team = byTicket.get(ticket);
          teams.get(team).addAll(players);
          players.forEach(player -> byPlayer.put(player, team));
        });
    this.byTicket = byTicket;
    this.members = teams.stream().map(List::copyOf).toList();
  }

  /** Teams in which nobody has been placed. */
  public static Teams none() {
    return NONE;
  }

  /** The players of each team. A team may be empty. */
  public List<List<UUID>> members() {
    return members;
  }

  /** The index of a player's team in {@link #members()}. */
  public OptionalInt teamOf(UUID player) {
    Integer team = byPlayer.get(player);
    return team == null ? OptionalInt.empty() : OptionalInt.of(team);
  }

  /** Takes the teams that the assignment names, even if that moves somebody. Without any, it fits the recommended profile. */
  public Optional<Teams> fit(Assignment assignment) {
    List<List<UUID>> named = assignment.teams();
    if (named.isEmpty()) {
      return fit(assignment, assignment.recommendedProfile());
    }
    Map<String, List<UUID>> tickets = connectedByTicket(assignment);
    Map<String, Integer> placed = new HashMap<>();
    for (int team = 0; team < named.size(); team++) {
      for (var ticket : tickets.entrySet()) {
        if (named.get(team).contains(ticket.getValue().get(0))) {
          placed.put(ticket.getKey(), team);
        }
      }
    }
    return placed.size() == tickets.size() ? Optional.of(new Teams(named.size(), tickets, placed)) : Optional.empty();
  }

  /**
   * Places the connected players so that the teams have the profile's sizes, in any order. Whoever
   * has a team here keeps it, and a latecomer joins the rest of the ticket.
   *
   * @return empty if no way is found without moving somebody; {@code Teams.none().fit} starts afresh
   */
  public Optional<Teams> fit(Assignment assignment, List<Integer> profile) {
    Map<String, List<UUID>> tickets = connectedByTicket(assignment);
    Map<String, Integer> placed = new HashMap<>();
    Map<Integer, Queue<String>> unplacedBySize = new HashMap<>();
    List<Integer> unplacedSizes = new ArrayList<>();
    int[] seated = new int[profile.size()];
    for (var ticket : tickets.entrySet()) {
      Integer team = byTicket.get(ticket.getKey());
      int size = ticket.getValue().size();
      if (team == null) {
        unplacedBySize.computeIfAbsent(size, unused -> new ArrayDeque<>()).add(ticket.getKey());
        unplacedSizes.add(size);
      } else if (team < seated.length) {
        placed.put(ticket.getKey(), team);
        seated[team] += size;
      } else {
        return Optional.empty();
      }
    }

    return TeamSearch.run(profile, seated, unplacedSizes)
        .map(
            seats -> {
              seats.forEach(seat -> placed.put(unplacedBySize.get(seat.size()).remove(), seat.team()));
              return new Teams(profile.size(), tickets, placed);
            });
  }

  private static Map<String, List<UUID>> connectedByTicket(Assignment assignment) {
    Map<String, List<UUID>> tickets = new LinkedHashMap<>();
    for (var member : assignment.connected()) {
      tickets.computeIfAbsent(member.ticketId(), id -> new ArrayList<>()).add(member.playerId());
    }
    return tickets;
  }

  @Override
  public String toString() {
    return members.toString();
  }
}
