package spawner.bridge;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a lobby shows of the network.
 *
 * @param players everybody on the network
 * @param servers only those that {@link Spawner#countServers} has asked for, and that players can be sent to
 */
public record Counts(int players, List<Group> groups, List<Server> servers) {
  /** The counts before a controller has answered. */
  public static final Counts NONE = new Counts(0, List.of(), List.of());

  /**
   * @param groupType {@code hub}, {@code minigame}, {@code plain} or {@code persistent}
   * @param places on the servers that players can be sent to, taken or free. Zero if they have no limit
   * @param queued the players in its queue
   * @param matches how many of its servers have a match in each state, such as {@code RUNNING}
   */
  public record Group(
      String groupId, String groupType, boolean enabled, int players, int places, int queued, int servers, Map<String, Integer> matches) {}

  /** @param matchState null unless it has a match */
  public record Server(String name, String groupId, int players, int places, String matchState) {}

  public Counts {
    groups = List.copyOf(groups);
    servers = List.copyOf(servers);
  }

  public Optional<Group> group(String groupId) {
    return groups.stream().filter(group -> group.groupId().equals(groupId)).findFirst();
  }

  public Optional<Server> server(String name) {
    return servers.stream().filter(server -> server.name().equals(name)).findFirst();
  }
}
