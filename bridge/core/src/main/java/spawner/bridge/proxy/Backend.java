package spawner.bridge.proxy;

import com.google.gson.annotations.SerializedName;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An entry of the registry: a server that players can be sent to. */
record Backend(
    String instanceId,
    String name,
    String groupId,
    String groupType,
    String endpoint,
    String availabilityState,
    int playerCount,
    int maximumPlayers,
    @SerializedName("private") boolean holdsPrivateMatch) {

  private static final Pattern ENDPOINT = Pattern.compile("(?:\\[(?<six>[^]]+)]|(?<host>[^:\\s]+)):(?<port>[1-9]\\d{0,4})");

  Backend {
    Objects.requireNonNull(instanceId, "it has no instanceId");
    Objects.requireNonNull(name, "it has no name, so the controller is older than this bridge");
    Objects.requireNonNull(groupId, "it has no groupId");
    parse(instanceId, endpoint);
  }

  InetSocketAddress address() {
    return parse(instanceId, endpoint);
  }

  /** Its name may have passed to another server, and its numbers change. */
  boolean isSame(Backend other) {
    return instanceId.equals(other.instanceId);
  }

  boolean isHub() {
    return "hub".equals(groupType);
  }

  /** A match or an operator holds it. */
  boolean reserved() {
    return "RESERVED".equals(availabilityState);
  }

  boolean hasRoomBeside(int players) {
    return maximumPlayers == 0 || players < maximumPlayers;
  }

  /** It leaves the lookup to the proxy, so that a slow name holds up no other server. */
  private static InetSocketAddress parse(String instanceId, String endpoint) {
    Matcher parts = ENDPOINT.matcher(String.valueOf(endpoint));
    if (!parts.matches()) {
      throw new IllegalArgumentException("the endpoint of " + instanceId + " is \"" + endpoint + "\", not host:port");
    }
    String host = Objects.requireNonNullElse(parts.group("six"), parts.group("host"));
    return InetSocketAddress.createUnresolved(host, Integer.parseInt(parts.group("port")));
  }
}
