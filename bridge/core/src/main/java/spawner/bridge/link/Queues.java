package spawner.bridge.link;

import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import spawner.bridge.Matchmaking;
import spawner.bridge.Terms;
import spawner.bridge.Ticket;

/** The queue's routes. */
public final class Queues implements Matchmaking {
  /** The ticket that an enqueue made or found. */
  public record Entry(String entryId, String state) {
    /** False if the party already had a match. */
    public boolean queued() {
      return "QUEUED".equals(state);
    }
  }

  /** What a player is told of a ticket. Its place and wait are as in {@link Ticket}. */
  public record Standing(String groupId, int place, int missingPlayers, Ticket.Wait waitingFor) {}

  private record Removal(boolean removed) {}

  private final Function<String, Outbox> outboxOf;
  private final Duration patience;

  /**
   * @param outboxOf gives the outbox that keeps a party's or a player's requests in order
   * @param patience after which a call fails
   */
  public Queues(Function<String, Outbox> outboxOf, Duration patience) {
    this.outboxOf = outboxOf;
    this.patience = patience;
  }

  @Override
  public CompletableFuture<String> enqueue(String groupId, String partyId, Collection<UUID> players, Terms terms) {
    return enter(groupId, partyId, players, terms).thenApply(Entry::entryId);
  }

  public CompletableFuture<Entry> enter(String groupId, String partyId, Collection<UUID> players, Terms terms) {
    JsonObject body = terms.equals(Terms.ANY) ? new JsonObject() : Json.fieldsOf(terms);
    body.addProperty("groupId", groupId);
    body.addProperty("partyId", partyId);
    body.add("players", Json.players(players));
    var request = Request.of("POST", "/queue/entries").with(body);
    return outboxOf.apply(partyId).ask(request, patience).thenApply(reply -> reply.as(Entry.class));
  }

  @Override
  public CompletableFuture<Boolean> leave(String groupId, String partyId) {
    var request = Request.of("DELETE", "/queue/groups/%s/parties/%s", groupId, partyId);
    return outboxOf.apply(partyId).ask(request, patience).thenApply(reply -> reply.as(Removal.class).removed());
  }

  @Override
  public CompletableFuture<Optional<Ticket>> ticketOf(UUID player) {
    return read(player, Ticket.class);
  }

  public CompletableFuture<Optional<Standing>> standingOf(UUID player) {
    return read(player, Standing.class);
  }

  private <T> CompletableFuture<Optional<T>> read(UUID player, Class<T> view) {
    return outboxOf
        .apply(player.toString())
        .ask(Request.of("GET", "/queue/players/%s", player), patience)
        .thenApply(reply -> reply.refusedWith("NOT_FOUND") ? Optional.empty() : Optional.of(reply.as(view)));
  }
}
