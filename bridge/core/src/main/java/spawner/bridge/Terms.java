package spawner.bridge;

import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * What a party asks of its match.
 *
 * @param variants the maps that it accepts, or none for all
 * @param ratings a network's own, in place of Spawner's; a player who is left out keeps Spawner's
 */
public record Terms(List<String> variants, Map<UUID, Double> ratings) {
  /** Any map, at Spawner's own ratings. */
  public static final Terms ANY = new Terms(List.of(), Map.of());

  public Terms {
    variants = List.copyOf(variants);
    ratings = Map.copyOf(ratings);
  }

  /** Only these maps. */
  public static Terms on(String... variants) {
    return new Terms(List.of(variants), Map.of());
  }
}
