package spawner.bridge;

import static java.util.Objects.requireNonNull;

import com.google.gson.annotations.SerializedName;
import java.util.List;
import java.util.UUID;

/**
 * A match as its server sees it. A profile lists the sizes of all teams, smallest first.
 *
 * @param revision rises when a member is added, arrives or leaves
 * @param version rises with every change
 * @param acceptingTickets whether backfill may still add parties
 * @param lockEligible whether the connected players make a valid match; starting is the game's choice
 * @param rated whether the match changes ratings, for which it has to finish with a {@link Score}
 * @param teams those that Spawner chose or was given, or else none
 * @param feasibleProfiles the ways to divide the connected players that split no party
 * @param recommendedProfile the most even of those, or empty if there is none
 * @param players every member, with those who have left
 * @param isPrivate whether its teams were named, each as one ticket, and nobody else will join
 * @param spectators those who have a seat to watch, and are on this server or on their way; none is a member
 */
public record Assignment(
    String sessionId,
    String groupId,
    State state,
    int revision,
    long version,
    int expectedPlayerCount,
    int connectedPlayerCount,
    boolean acceptingTickets,
    boolean lockEligible,
    boolean rated,
    List<List<UUID>> teams,
    List<List<Integer>> feasibleProfiles,
    List<Integer> recommendedProfile,
    List<Member> players,
    @SerializedName("private") boolean isPrivate,
    List<UUID> spectators) {

  public Assignment {
    requireNonNull(sessionId, "sessionId");
    requireNonNull(state, "state");
    teams = teams == null ? List.of() : teams.stream().map(List::copyOf).toList();
    feasibleProfiles = feasibleProfiles.stream().map(List::copyOf).toList();
    recommendedProfile = recommendedProfile == null ? List.of() : List.copyOf(recommendedProfile);
    players = List.copyOf(players);
    spectators = spectators == null ? List.of() : List.copyOf(spectators);
  }

  /** The members who are on this server and still in the match. */
  public List<Member> connected() {
    return players.stream().filter(member -> member.state() == Presence.CONNECTED).toList();
  }

  /** The members who are connected, and those whose place is kept while they are away. */
  public List<Member> playing() {
    return players.stream().filter(member -> member.state() == Presence.CONNECTED || member.state() == Presence.AWAY).toList();
  }

  /** Where a match stands. A game never sees the first two. */
  public enum State {
    FORMING,
    WAITING_FOR_INSTANCE,
    TRANSFERRING,
    WAITING,
    STARTING,
    RUNNING,
    FINISHED,
    CANCELLED,
    FAILED;

    /** Whether players are gathering on this server for a game that has yet to start. */
    public boolean inLobby() {
      return this == TRANSFERRING || this == WAITING;
    }

    /** Whether the match has ended, in whatever way. */
    public boolean over() {
      return this == FINISHED || this == CANCELLED || this == FAILED;
    }
  }

  /** How far a member has come. */
  public enum Presence {
    SELECTED,
    TRANSFERRING,
    CONNECTED,
    /** Has dropped out of a started match, and may come back within the group's {@code timeouts.rejoin}. */
    AWAY,
    LEFT
  }

  /** A player of the match. Those of one ticket belong in one team; a party's ID may be reused. */
  public record Member(UUID playerId, String partyId, String ticketId, Presence state) {}
}
