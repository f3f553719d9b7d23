package spawner.bridge.proxy;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.UUID;

/**
 * What a controller knows of a player. A party's members and an invitation's sender have only some of it.
 *
 * @param server null for a player who is on none
 * @param party null for a player who is in none
 */
record Profile(UUID playerId, String name, String server, Party party, List<Invitation> invitations) {
  /** The first member leads. */
  record Party(List<Profile> members) {}

  /** @param groupId the game of a duel, or null for an invitation to a party */
  record Invitation(Profile from, String groupId) {}

  Profile {
    invitations = requireNonNullElse(invitations, List.of());
  }

  String shown() {
    return requireNonNullElse(name, playerId.toString());
  }
}
