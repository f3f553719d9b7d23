package spawner.bridge.link;

import java.io.IOException;
import java.io.StringReader;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/** Where the controllers are and who calls them, as the {@code SPAWNER_} variables say. */
public final class Settings {
  private final Map<String, String> variables;
  private final List<URI> controllers;
  private final Optional<Pin> pin;
  private final Map<String, String> credentials;

  private Settings(Map<String, String> variables) {
    this.variables = Map.copyOf(variables);
    controllers = Arrays.stream(required("SPAWNER_URL").split(",", -1)).map(Settings::parseUrl).toList();
    pin = optional("SPAWNER_PIN").map(Pin::new);
    credentials =
        instanceId().isPresent()
            ? Map.of("Authorization", "Bearer " + headerValue("SPAWNER_TOKEN"))
            : Map.of(
                "X-Network-ID", optional("SPAWNER_NETWORK").isPresent() ? headerValue("SPAWNER_NETWORK") : "default",
                "X-Network-Secret", headerValue("SPAWNER_NETWORK_SECRET"));
  }

  /** @throws IllegalArgumentException naming the variable that is missing or malformed */
  public static Settings of(Map<String, String> variables) {
    return new Settings(variables);
  }

  /** Takes what the variables lack from a properties file, if it exists. */
  public static Settings of(Map<String, String> variables, Path file) throws IOException {
    var properties = new Properties();
    if (Files.exists(file)) {
      properties.load(new StringReader(Files.readString(file).replaceFirst("^\uFEFF", "")));
    }
    Map<String, String> merged = new HashMap<>(variables);
    properties.stringPropertyNames().forEach(name -> merged.putIfAbsent(name, properties.getProperty(name)));
    return of(merged);
  }

  /** Empty for a proxy that Spawner did not start. */
  public Optional<String> instanceId() {
    return optional("SPAWNER_INSTANCE_ID");
  }

  /** The address that a proxy holds in turn with others of its host. Empty for one that cannot hand it over. */
  public Optional<InetSocketAddress> handover() {
    return optional("SPAWNER_HANDOVER").map(text -> URI.create("//" + text)).map(at -> new InetSocketAddress(at.getHost(), at.getPort()));
  }

  /** The value of a variable that must be set. */
  public String required(String name) {
    return optional(name).orElseThrow(() -> new IllegalArgumentException(name + " is not set"));
  }

  List<URI> controllers() {
    return controllers;
  }

  Optional<Pin> pin() {
    return pin;
  }

  Map<String, String> credentials() {
    return credentials;
  }

  private Optional<String> optional(String name) {
    return Optional.ofNullable(variables.get(name)).map(String::strip).filter(value -> !value.isEmpty());
  }

  /** The HTTP client would refuse such a value too, but with the secret in its message. */
  private String headerValue(String name) {
    String value = required(name);
    if (!value.matches("[ -~]+")) {
      throw new IllegalArgumentException(name + " may hold only printable ASCII characters");
    }
    return value;
  }

  private static URI parseUrl(String text) {
    String problem = "SPAWNER_URL must list addresses such as https://10.0.0.5:1337, not \"" + text + '"';
    try {
      var url = new URI(text.strip().replaceFirst("/+$", ""));
      boolean web = "http".equals(url.getScheme()) || "https".equals(url.getScheme());
      if (!web || url.getHost() == null || url.getPort() > 65_535 || url.getQuery() != null || url.getFragment() != null) {
        throw new IllegalArgumentException(problem);
      }
      return url;
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }
}
