package spawner.example;

import java.time.Duration;
import java.util.Map;

/**
 * How long the parts of a game take.
 *
 * @param countdown from enough players to the start
 * @param limit from the start to a draw
 * @param ending from the result to the way home
 */
public record Timing(Duration countdown, Duration limit, Duration ending) {
  /** Reads a variant's {@code environment}. */
  public static Timing of(Map<String, String> variables) {
    return new Timing(
        seconds(variables, "LAST_STANDING_COUNTDOWN", "10"),
        seconds(variables, "LAST_STANDING_TIME_LIMIT", "180"),
        seconds(variables, "LAST_STANDING_ENDING", "5"));
  }

  private static Duration seconds(Map<String, String> variables, String name, String usual) {
    String text = variables.getOrDefault(name, usual).strip();
    if (!text.matches("\\d{1,6}(\\.\\d{1,9})?")) {
      throw new IllegalArgumentException(name + " must be a number of seconds, such as 10 or 0.5, not \"" + text + '"');
    }
    return Duration.parse("PT" + text + "S");
  }
}
