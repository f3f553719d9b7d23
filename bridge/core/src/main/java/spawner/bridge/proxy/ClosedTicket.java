package spawner.bridge.proxy;

import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** A party's attempt to play has ended. */
record ClosedTicket(String groupId, List<UUID> players, String reason) {
  ClosedTicket {
    players = List.copyOf(players);
  }

  /** Empty if the party got its game, or has heard why not from the server that refused it. */
  Optional<Message.Filled> message() {
    Message message =
        switch (String.valueOf(reason)) {
          case "PLAYED", "REFUSED" -> null;
          case "WITHDRAWN" -> Message.CLOSED_WITHDRAWN;
          case "DISCONNECTED", "ABSENT", "PARTY_INCOMPLETE" -> players.size() > 1 ? Message.CLOSED_PARTY_LEFT : Message.CLOSED_OTHER;
          case "EXPIRED" -> Message.CLOSED_EXPIRED;
          case "GROUP_DISABLED", "MAINTENANCE" -> Message.CLOSED_GAME_DISABLED;
          case "PARTY_TOO_LARGE" -> Message.CLOSED_PARTY_TOO_LARGE;
          case "TRANSFER_FAILED" -> Message.CLOSED_TRANSFER_FAILED;
          case "LEFT_LOBBY" -> Message.CLOSED_LEFT_MATCH;
          case "MISSED_START" -> Message.CLOSED_MISSED_START;
          case "GAME_CANCELLED" -> Message.CLOSED_CANCELLED;
          case "RETRIES_EXHAUSTED" -> Message.CLOSED_COULD_NOT_START;
          default -> Message.CLOSED_OTHER;
        };
    return Optional.ofNullable(message).map(known -> known.with(groupId));
  }
}
