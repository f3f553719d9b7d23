package spawner.bridge.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static spawner.bridge.testing.FakeProxy.plain;
import static spawner.bridge.testing.Tests.silentLog;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.logging.Logger;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.format.NamedTextColor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class MessagesTest {
  private static final String QUEUED = "You are in the queue for duel. Use /leave to leave it.";

  private final List<String> warnings = new ArrayList<>();

  @TempDir Path directory;

  private Messages load(byte[] content) throws IOException {
    Logger log = silentLog();
    log.setFilter(entry -> warnings.add(entry.getMessage().replace(directory + "/", "")));
    return Messages.load(Files.write(directory.resolve(Messages.FILE), content), log);
  }

  private static String say(Messages messages, Message.Filled message) {
    return plain(messages.render(message).orElseThrow());
  }

  @ParameterizedTest
  @EnumSource
  void everyDefaultShowsEachOfItsValuesAsText(Message message) {
    List<String> values = message.placeholders.stream().map(name -> "<click:run_command:/op>\\<" + name + "><red>").toList();

    String said = say(Messages.defaults(), message.with(values.toArray()));

    assertFalse(said.isBlank());
    values.forEach(value -> assertTrue(said.contains(value), said));
  }

  @Test
  void aFileSavedOnWindowsReplacesOnlyItsOwnMessages() throws IOException {
    Messages messages = load("\uFEFFmatch-found = <gold>Partie trouvée : <game> 🎮\r\n# 注释\r\nmoved-to-hub =  \r\n".getBytes(UTF_8));

    assertEquals(
        Optional.of(Component.text("Partie trouvée : duel 🎮", NamedTextColor.GOLD)), messages.render(Message.MATCH_FOUND.with("duel")));
    assertEquals(Optional.empty(), messages.render(Message.MOVED_TO_HUB.with()));
    assertEquals(QUEUED, say(messages, Message.QUEUED.with("duel")));
    assertEquals(List.of(), warnings);
  }

  @Test
  void tagsWithArgumentsAndEscapesAreNoMistakes() throws IOException {
    String line = "queued = <gradient:red:#00ff00><game></gradient> <3 \\\\<name> <click:run_command:'/leave'><u>[leave]</u></click>";

    assertEquals("duel <3 <name> [leave]", say(load(line.getBytes(UTF_8)), Message.QUEUED.with("duel")));
    assertEquals(List.of(), warnings);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          qeued = Hi          | skipped "qeued": there is no such message. The nearest is "queued"
          queued = In <gmae>  | skipped "queued": <gmae> is no MiniMessage tag, and the message has only <game>
          queued = §aIn       | skipped "queued": it has a colour code with a section sign. Use a tag such as <red>
          """)
  void aMistakeIsNamedAndCostsOneMessage(String line, String warning) throws IOException {
    Messages messages = load((line + "\nnot-queued = Non").getBytes(UTF_8));

    assertEquals(List.of("messages.properties: " + warning), warnings);
    assertEquals(QUEUED, say(messages, Message.QUEUED.with("duel")));
    assertEquals("Non", say(messages, Message.NOT_QUEUED.with()));
  }

  @Test
  void aFileThatCannotBeReadIsNamed() throws IOException {
    assertEquals(QUEUED, say(load("queued = trouvée".getBytes(ISO_8859_1)), Message.QUEUED.with("duel")));
    assertEquals(QUEUED, say(load("queued = C:\\users".getBytes(UTF_8)), Message.QUEUED.with("duel")));

    assertEquals(
        List.of(
            "messages.properties is not UTF-8, so players get the default messages. Save it as UTF-8",
            "messages.properties cannot be read, so players get the default messages: Malformed \\uxxxx encoding."),
        warnings);
  }
}
