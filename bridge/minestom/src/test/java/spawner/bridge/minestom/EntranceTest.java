package spawner.bridge.minestom;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EntranceTest {
  @TempDir Path directory;

  private Entrance read(String properties, String paper) throws IOException {
    Files.writeString(directory.resolve("server.properties"), properties);
    Files.writeString(Files.createDirectories(directory.resolve("config")).resolve("paper-global.yml"), paper);
    return Entrance.read(directory, "20001");
  }

  @Test
  void withoutFilesMojangAuthenticates() throws IOException {
    assertEquals(new Entrance(new InetSocketAddress(20001), new Entrance.Mojang(), Integer.MAX_VALUE), Entrance.read(directory, "20001"));
  }

  @Test
  void filesAsWindowsSavesThemPutItBehindVelocity() throws IOException {
    Entrance entrance =
        read(
            "\uFEFFmax-players=8\r\nonline-mode=false\r\nserver-ip=10.0.0.7 \r\nserver-port=25565\r\n",
            "\uFEFFproxies:\r\n  velocity:\r\n    enabled: true\r\n    secret: \"0123#\"\r\n");
    assertEquals(new Entrance(new InetSocketAddress("10.0.0.7", 25565), new Entrance.Velocity("0123#"), 8), entrance);
    assertFalse(entrance.toString().contains("0123#"));
  }

  @Test
  void onLoopbackItMayBeOffline() throws IOException {
    Files.writeString(directory.resolve("server.properties"), "motd=Café\nonline-mode=false\nserver-ip=127.0.0.1", ISO_8859_1);
    assertEquals(new Entrance.Unchecked(), Entrance.read(directory, "20001").identity());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          online-mode=false | ''                                                    | anybody in under any name
          online-mode=false | proxies: {velocity: {enabled: false, secret: sesame}} | anybody in under any name
          online-mode=false | proxies: {velocity: {enabled: true, secret: " "}}     | secret in config/paper-global.yml is empty
          online-mode=false | proxies: {velocity: {enabled: true, secret: sesame    | config/paper-global.yml:1:
          max-players=many  | ''                                                    | max-players in server.properties must be a number
          """)
  void unsafeAndMalformedSettingsAreRefused(String properties, String paper, String cause) {
    String message = assertThrows(IllegalArgumentException.class, () -> read(properties, paper)).getMessage();
    assertTrue(message.contains(cause), message);
    assertFalse(message.contains("sesame"), message);
  }
}
