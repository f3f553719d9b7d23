package spawner.bridge.proxy;

import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Logger;
import spawner.bridge.SpawnerException;

/** Tells a player what became of a command. */
record Answers(Chat chat, Logger log) {
  void give(UUID player, CompletableFuture<Optional<Message.Filled>> answer) {
    answer
        .exceptionally(failure -> Optional.of(explain(SpawnerException.of(failure))))
        .thenAccept(message -> message.ifPresent(text -> chat.tell(player, text)));
  }

  /** Empty for a refusal that names no denial, or one that only a newer controller knows. */
  static Optional<Message.Filled> denial(SpawnerException refusal) {
    String name = "DENIED_" + refusal.denial().orElse("");
    return Arrays.stream(Message.values()).filter(message -> message.name().equals(name)).findAny().map(Message::with);
  }

  private Message.Filled explain(SpawnerException failure) {
    return denial(failure)
        .orElseGet(
            () -> {
              log.warning("A player's command failed: " + failure.getMessage());
              return Message.UNAVAILABLE.with();
            });
  }
}
