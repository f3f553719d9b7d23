package spawner.bridge.proxy;

import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An entry of the registry: a server that players can be sent to. */
record Backend(
    String instanceId,
    String variantId,
    String groupId,
    String groupType,
    String endpoint,
    int playerCount,
    int maximumPlayers) {

  private static final Pattern ENDPOINT = Pattern.compile("(?:\\[(?<six>[^]]+)]|(?<host>[^:\\s]+)):(?<port>[1-9]\\d{0,4})");

  Backend {
    Objects.requireNonNull(instanceId, "it has no instanceId");
    Objects.requireNonNull(variantId, "it has no variantId");
    Objects.requireNonNull(groupId, "it has no groupId");
    parse(instanceId, endpoint);
  }

  /** Whether a name is that of an instance, even one that has left the registry. */
  static boolean names(String name, String instanceId) {
    return name.endsWith("-" + instanceId);
  }

  String name() {
    return variantId + "-" + instanceId;
  }

  InetSocketAddress address() {
    return parse(instanceId, endpoint);
  }

  boolean isHub() {
    return "hub".equals(groupType);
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
