package spawner.bridge.proxy;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import spawner.bridge.link.Reply;
import spawner.bridge.link.Request;

/**
 * Tells this proxy's players what those of any proxy have done. The stream names nobody, so names are looked up.
 *
 * @param read answers in the order in which it is asked, which keeps the news in order
 */
record PartyNews(Proxy proxy, Function<Request, CompletableFuture<Reply>> read, Chat chat) {
  /** What a player has done, and whom to tell. */
  record Item(String kind, UUID playerId, List<UUID> players, String groupId) {}

  void announce(Item item) {
    List<UUID> here = item.players().stream().filter(proxy::has).toList();
    if (here.isEmpty()) {
      return;
    }
    read.apply(Request.of("GET", "/players/%s", item.playerId()))
        .thenApply(reply -> reply.as(Profile.class).shown())
        .exceptionally(failure -> item.playerId().toString())
        .thenAccept(name -> here.forEach(player -> word(item, name, player).ifPresent(message -> chat.tell(player, message))));
  }

  private static Optional<Message.Filled> word(Item item, String name, UUID reader) {
    boolean own = reader.equals(item.playerId());
    return Optional.ofNullable(
        switch (String.valueOf(item.kind())) {
          case "INVITED" -> Message.PARTY_INVITATION.with(name);
          case "CHALLENGED" -> Message.DUEL_CHALLENGE.with(name, item.groupId());
          case "JOINED" -> own ? Message.PARTY_YOU_JOINED.with() : Message.PARTY_JOINED.with(name);
          case "LEFT", "OFFLINE" -> own ? Message.PARTY_YOU_LEFT.with() : Message.PARTY_LEFT.with(name);
          case "KICKED" -> own ? Message.PARTY_YOU_WERE_KICKED.with() : Message.PARTY_KICKED.with(name);
          case "LEADS" -> own ? Message.PARTY_YOU_LEAD.with() : Message.PARTY_LEADS.with(name);
          case "ENDED" -> Message.PARTY_ENDED.with();
          case "WARPED" -> Message.PARTY_WARPED.with(name);
          default -> null;
        });
  }
}
