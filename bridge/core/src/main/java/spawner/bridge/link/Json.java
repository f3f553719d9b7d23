package spawner.bridge.link;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Collection;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import spawner.bridge.SpawnerException;

/** Reads the API's JSON into records. Unknown fields are skipped, so a controller may be newer. */
public final class Json {
  private static final Gson GSON = new Gson();

  private Json() {}

  public static <T> T read(String text, Class<T> type) {
    return checked(type, () -> GSON.fromJson(text, type));
  }

  public static <T> T read(JsonElement json, Class<T> type) {
    return checked(type, () -> GSON.fromJson(json, type));
  }

  public static JsonObject fieldsOf(Record record) {
    return GSON.toJsonTree(record).getAsJsonObject();
  }

  public static JsonArray players(Collection<UUID> players) {
    var array = new JsonArray();
    players.stream().distinct().forEach(player -> array.add(player.toString()));
    return array;
  }

  private static <T> T checked(Class<T> type, Supplier<T> reader) {
    try {
      return Objects.requireNonNull(reader.get(), "it is empty");
    } catch (RuntimeException e) { // Gson has no narrower type for a record that refuses its fields.
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new SpawnerException(SpawnerException.BAD_REPLY, "unreadable " + type.getSimpleName() + ": " + cause.getMessage());
    }
  }
}
