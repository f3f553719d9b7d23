package spawner.bridge.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeSet;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.minimessage.MiniMessage;
import net.kyori.adventure.text.minimessage.tag.resolver.Placeholder;
import net.kyori.adventure.text.minimessage.tag.resolver.TagResolver;

/** The text of all that players are told: the defaults, and over them an operator's file. */
public final class Messages {
  /** The name of the operator's file, and of the defaults beside this class. */
  public static final String FILE = "messages.properties";

  private static final MiniMessage MINI_MESSAGE = MiniMessage.miniMessage();
  private static final Pattern TAG = Pattern.compile("(?<!\\\\)</?[\\p{L}#][^<>\\s]*>");

  private final Map<Message, String> texts = new EnumMap<>(Message.class);

  private Messages() {}

  public static Messages defaults() {
    var messages = new Messages();
    try (InputStream defaults = Messages.class.getResourceAsStream(FILE)) {
      parse(new String(defaults.readAllBytes(), UTF_8)).forEach((key, text) -> messages.set((String) key, (String) text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return messages;
  }

  /** A mistake in the file is logged and costs only the message that it is in, so that no typo keeps players out. */
  public static Messages load(Path file, Logger log) {
    Messages messages = defaults();
    Properties own = read(file, log);
    for (String key : new TreeSet<>(own.stringPropertyNames())) {
      try {
        messages.set(key, own.getProperty(key));
      } catch (IllegalArgumentException e) {
        log.warning(file + ": skipped \"" + key + "\": " + e.getMessage());
      }
    }
    return messages;
  }

  /** Empty if the operator has left the message blank. Values are never read as MiniMessage. */
  Optional<Component> render(Message.Filled filled) {
    String text = texts.get(filled.message());
    return text.isEmpty() ? Optional.empty() : Optional.of(MINI_MESSAGE.deserialize(text, placeholders(filled)));
  }

  private static Properties read(Path file, Logger log) {
    try {
      return parse(Files.readString(file));
    } catch (NoSuchFileException e) {
      log.fine(() -> "There is no " + file + ", so players get the default messages");
    } catch (CharacterCodingException e) {
      log.warning(file + " is not UTF-8, so players get the default messages. Save it as UTF-8");
    } catch (IOException | IllegalArgumentException e) {
      log.warning(file + " cannot be read, so players get the default messages: " + e.getMessage());
    }
    return new Properties();
  }

  private static Properties parse(String content) throws IOException {
    var properties = new Properties();
    properties.load(new StringReader(content.replaceFirst("^\uFEFF", "")));
    return properties;
  }

  private void set(String key, String text) {
    Message message = Collections.min(Arrays.asList(Message.values()), Comparator.comparingInt(known -> distance(known.key(), key)));
    if (!message.key().equals(key)) {
      throw new IllegalArgumentException("there is no such message. The nearest is \"" + message.key() + '"');
    }
    if (text.indexOf('\u00A7') >= 0) {
      throw new IllegalArgumentException("it has a colour code with a section sign. Use a tag such as <red>");
    }
    TagResolver samples = placeholders(new Message.Filled(message, List.copyOf(message.placeholders)));
    Matcher unknown = TAG.matcher(MINI_MESSAGE.stripTags(text, samples));
    if (unknown.find()) {
      List<String> known = message.placeholders.stream().map(name -> '<' + name + '>').toList();
      throw new IllegalArgumentException(
          unknown.group() + " is no MiniMessage tag, and the message has "
              + (known.isEmpty() ? "no placeholders" : "only " + String.join(", ", known)));
    }
    try {
      MINI_MESSAGE.deserialize(text, samples);
    } catch (RuntimeException e) { // The parser's own exception has moved between versions.
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    texts.put(message, text.strip());
  }

  private static TagResolver placeholders(Message.Filled filled) {
    TagResolver.Builder all = TagResolver.builder();
    for (int n = 0; n < filled.values().size(); n++) {
      Object value = filled.values().get(n);
      Component shown = value instanceof Component component ? component : Component.text(value.toString());
      all.resolver(Placeholder.component(filled.message().placeholders.get(n), shown));
    }
    return all.build();
  }

  /** Counts the characters to add, drop or change. */
  private static int distance(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (char character : from.toCharArray()) {
      int diagonal = row[0]++;
      for (int n = 1; n < row.length; n++) {
        int changed = diagonal + (character == to.charAt(n - 1) ? 0 : 1);
        diagonal = row[n];
        row[n] = Math.min(changed, Math.min(row[n], row[n - 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
