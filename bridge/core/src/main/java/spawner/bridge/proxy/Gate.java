package spawner.bridge.proxy;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.minimessage.MiniMessage;

/** The network's groups, what of it is in maintenance, and how it shows in a list of servers. */
final class Gate {
  record Group(String groupId, String groupType, boolean open) {
    boolean isHub() {
      return "hub".equals(groupType);
    }

    boolean isMinigame() {
      return "minigame".equals(groupType);
    }
  }

  /** As the stream has it, which leaves out what is empty. */
  record Json(List<Group> groups, List<Closure> maintenance, Set<UUID> exempt, Shown listing) {
    Json {
      groups = requireNonNullElse(groups, List.of());
      maintenance = requireNonNullElse(maintenance, List.of());
      exempt = requireNonNullElse(exempt, Set.of());
      listing = requireNonNullElse(listing, new Shown(null, 0));
    }
  }

  private record Closure(String groupId, String message) {}

  private record Shown(String motd, int maximumPlayers) {}

  static final Gate UNKNOWN = new Gate(new Json(null, null, null, null));

  private static final String NETWORK = "";

  private final Map<String, Group> groups = new HashMap<>();
  private final Map<String, Component> closures = new HashMap<>();
  private final Set<UUID> exempt;
  private final Optional<Component> motd;
  private final int maximumPlayers;

  Gate(Json json) {
    json.groups().forEach(group -> groups.put(group.groupId(), group));
    for (Closure closure : json.maintenance()) {
      closures.put(requireNonNullElse(closure.groupId(), NETWORK), parse(requireNonNullElse(closure.message(), "")));
    }
    exempt = json.exempt();
    motd = Optional.ofNullable(json.listing().motd()).map(Gate::parse);
    maximumPlayers = json.listing().maximumPlayers();
  }

  Map<String, Group> groups() {
    return groups;
  }

  /** The operator's message, if the group's maintenance keeps the player out. */
  Optional<Component> closure(String groupId, UUID player) {
    return Optional.ofNullable(closures.get(groupId)).filter(message -> !exempt.contains(player));
  }

  Optional<Component> networkClosure(UUID player) {
    return closure(NETWORK, player);
  }

  Listing listing(int players) {
    return new Listing(motd, players, maximumPlayers > 0 ? OptionalInt.of(maximumPlayers) : OptionalInt.empty());
  }

  private static Component parse(String text) {
    try {
      return MiniMessage.miniMessage().deserialize(text);
    } catch (RuntimeException e) { // The controller cannot check it, and a typo must not end the stream.
      return Component.text(text);
    }
  }
}
