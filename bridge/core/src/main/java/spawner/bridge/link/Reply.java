package spawner.bridge.link;

import java.util.Objects;
import spawner.bridge.SpawnerException;

/** A controller's answer. */
public record Reply(int status, String body) {
  private record Refusal(String error, String message, String denial) {
    Refusal {
      Objects.requireNonNull(error);
    }
  }

  /** @throws SpawnerException unless this is a success */
  public void check() {
    if (status / 100 != 2) {
      throw refusal();
    }
  }

  /** @throws SpawnerException unless this is a success with such a body */
  public <T> T as(Class<T> type) {
    check();
    return Json.read(body, type);
  }

  /** Whether the API refused with this code. A 404 from a wrong URL, for one, has none. */
  public boolean refusedWith(String code) {
    return status / 100 != 2 && refusal().code().equals(code);
  }

  SpawnerException refusal() {
    try {
      var refusal = Json.read(body, Refusal.class);
      return new SpawnerException(refusal.error(), refusal.message(), refusal.denial());
    } catch (SpawnerException unreadable) {
      return new SpawnerException(SpawnerException.BAD_REPLY, "HTTP %d: %.200s".formatted(status, body.strip()));
    }
  }

  boolean worthRetrying() {
    return status == 408 || status == 429 || status >= 502 && status <= 504;
  }
}
