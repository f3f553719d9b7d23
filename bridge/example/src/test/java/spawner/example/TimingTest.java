package spawner.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimingTest {
  @Test
  void variablesReplaceTheUsualTimes() {
    assertEquals(
        new Timing(Duration.ofMillis(500), Duration.ofMinutes(3), Duration.ZERO),
        Timing.of(Map.of("LAST_STANDING_COUNTDOWN", "0.5", "LAST_STANDING_ENDING", "0")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "10s", "NaN"})
  void anythingButSecondsIsRefusedByName(String text) {
    var refusal = assertThrows(IllegalArgumentException.class, () -> Timing.of(Map.of("LAST_STANDING_TIME_LIMIT", text)));
    assertTrue(refusal.getMessage().startsWith("LAST_STANDING_TIME_LIMIT must be"), refusal.getMessage());
  }
}
