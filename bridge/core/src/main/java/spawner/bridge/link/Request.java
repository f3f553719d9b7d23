package spawner.bridge.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;

/**
 * A call of the HTTP API.
 *
 * @param id stays the same on every attempt, so that the call takes effect once
 * @param deadline after which a controller must not act on it, since nobody waits for the answer any more
 * @param retry an earlier attempt went unanswered
 */
public record Request(String method, String path, String body, UUID id, Optional<Instant> deadline, boolean retry) {
  /** Each {@code %s} in the route stands for a value, which is escaped. */
  public static Request of(String method, String route, Object... values) {
    Object[] escaped = Arrays.stream(values).map(Request::escape).toArray();
    return new Request(method, "/api/v1" + route.formatted(escaped), "", UUID.randomUUID(), Optional.empty(), false);
  }

  /** Writes the body out at once, so that later changes to it do not count. */
  public Request with(JsonObject json) {
    return new Request(method, path, json.toString(), id, deadline, retry);
  }

  Request until(Optional<Instant> time) {
    return new Request(method, path, body, id, time, retry);
  }

  Request again() {
    return new Request(method, path, body, id, deadline, true);
  }

  @Override
  public String toString() {
    return method + " " + path;
  }

  private static String escape(Object value) {
    return URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20").replace(".", "%2E");
  }
}
