package spawner.bridge;

import java.util.Optional;
import java.util.concurrent.CompletionException;

/** Why a call failed. */
public final class SpawnerException extends RuntimeException {
  /** No controller answered in time. The call may or may not have taken effect. */
  public static final String UNAVAILABLE = "UNAVAILABLE";

  /** The call is not possible as things stand, and changed nothing. */
  public static final String CONFLICT = "CONFLICT";

  /** No match has been given to this server. */
  public static final String NO_ASSIGNMENT = "NO_ASSIGNMENT";

  /** What answered does not speak Spawner's API. */
  public static final String BAD_REPLY = "BAD_REPLY";

  private static final long serialVersionUID = 1;

  private final String code;
  private final String denial;

  public SpawnerException(String code, String message) {
    this(code, message, null);
  }

  /** @param denial may be null */
  public SpawnerException(String code, String message, String denial) {
    super(message);
    this.code = code;
    this.denial = denial;
  }

  /** Finds the exception behind the failure of a future, which later stages wrap. */
  public static SpawnerException of(Throwable failure) {
    if (failure instanceof CompletionException && failure.getCause() != null) {
      return of(failure.getCause());
    }
    if (failure instanceof SpawnerException known) {
      return known;
    }
    var unexpected = new SpawnerException("INTERNAL_ERROR", failure.toString());
    unexpected.initCause(failure);
    return unexpected;
  }

  /** One of the constants here, or another error code of the HTTP API. */
  public String code() {
    return code;
  }

  /** What a player has run into, such as {@code NOT_LEADER}, for a plugin that words it itself. */
  public Optional<String> denial() {
    return Optional.ofNullable(denial);
  }
}
