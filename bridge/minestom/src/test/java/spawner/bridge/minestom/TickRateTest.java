package spawner.bridge.minestom;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TickRateTest {
  @ParameterizedTest
  @CsvSource({"50, 50, 20", "200, 200, 5", "100, 0, 20"})
  void itSettlesAtTheTicksOfASecondEvenIfTheyComeInBursts(int firstMillis, int secondMillis, double expected) {
    var rate = new TickRate(Duration.ofMinutes(1));
    for (int i = 0; i < 10_000; i++) {
      rate.tick(Duration.ofMillis(firstMillis));
      rate.tick(Duration.ofMillis(secondMillis));
    }
    assertEquals(expected, rate.average(), 0.05);
  }
}
