import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;

/**
 * Remaps itself and one plugin where and when Paper 1.21 does, and like Paper trusts what it finds there.
 * It then writes to the file "work" all that this start had to do, and answers status pings.
 */
public final class Server {
  private static final Path REMAPPED = Path.of("plugins/.paper-remapped");
  private static final Path PLUGIN = Path.of("plugins/game.jar");

  public static void main(String[] arguments) throws Exception {
    String work = System.getProperty("work", "");
    String mappings = hash(Server.class.getResourceAsStream("/META-INF/mappings/reobf.tiny").readAllBytes());
    Path self = REMAPPED.resolve("remap-classpath/" + mappings + ".jar");
    if (!Files.exists(self)) {
      work += "remap-server ";
      write(self, "remapped server");
      write(REMAPPED.resolve("mappings/reversed/" + mappings + ".tiny"), "reversed");
    }
    Path index = REMAPPED.resolve("index.json");
    Path plugin = REMAPPED.resolve(PLUGIN.getFileName());
    String known = Files.exists(index) ? Files.readString(index) : "";
    if (!known.contains("\"mappingsHash\":\"" + mappings + "\"")
        || !known.contains("\"" + hash(Files.readAllBytes(PLUGIN)) + "\":\"game.jar\"")
        || !Files.exists(plugin)) {
      work += "remap-plugin ";
      write(plugin, "remapped " + Files.readString(PLUGIN));
      System.out.println("[12:00:00 INFO]: Done remapping plugin '" + PLUGIN + "' in 1ms.");
    }
    if (List.of(arguments).contains("--initSettings")) {
      return;
    }
    var listener = new ServerSocket(Integer.parseInt(System.getenv("SPAWNER_PORT")), 8, InetAddress.getByName(System.getenv("PUPPET_HOST")));
    write(Path.of("./work"), work.trim());
    write(Path.of("./launches"), "launched\n");
    serve(listener);
  }

  private static void serve(ServerSocket listener) {
    byte[] status = "{\"version\":{\"name\":\"1.21\",\"protocol\":767},\"players\":{\"max\":1,\"online\":0}}".getBytes();
    while (true) {
      try (var client = listener.accept()) {
        var in = client.getInputStream();
        in.skipNBytes(in.read()); // the handshake
        in.skipNBytes(in.read()); // the request
        client.getOutputStream().write(new byte[] {(byte) (status.length + 2), 0, (byte) status.length});
        client.getOutputStream().write(status);
      } catch (IOException gone) {
        System.out.println(gone);
      }
    }
  }

  private static void write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  private static String hash(byte[] content) throws Exception {
    return HexFormat.of().withUpperCase().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
  }
}
