package spawner.bridge.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.regex.Pattern;

/** Stands before a {@link ScriptedController}, whose HTTP server cannot hold a WebSocket, and hands those to the test. */
public final class ScriptedStream implements AutoCloseable {
  private static final Pattern KEY = Pattern.compile("(?i)Sec-WebSocket-Key: (\\S+)");

  /** The controller's end of one WebSocket. It knows only whole texts of less than 64 KiB. */
  public record End(Socket socket) {
    public List<JsonObject> reports() throws IOException {
      var in = new DataInputStream(socket.getInputStream());
      var message = new StringBuilder();
      for (boolean last = false; !last; ) {
        last = in.readByte() < 0;
        int length = in.readByte() & 0x7F;
        length = length == 126 ? in.readUnsignedShort() : length;
        byte[] mask = in.readNBytes(4);
        byte[] text = in.readNBytes(length);
        for (int n = 0; n < length; n++) {
          text[n] ^= mask[n % 4];
        }
        message.append(new String(text, UTF_8));
      }
      return message.toString().lines().map(line -> JsonParser.parseString(line).getAsJsonObject()).toList();
    }

    public void send(String message) throws IOException {
      byte[] text = message.getBytes(UTF_8);
      var out = new DataOutputStream(socket.getOutputStream());
      out.write(new byte[] {(byte) 0x81, (byte) Math.min(text.length, 126)});
      if (text.length >= 126) {
        out.writeShort(text.length);
      }
      out.write(text);
    }
  }

  private interface Job {
    void run() throws IOException, NoSuchAlgorithmException;
  }

  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
  private final BlockingQueue<End> opened = new LinkedBlockingQueue<>();

  public ScriptedStream(ScriptedController behind) throws IOException {
    int port = URI.create(behind.url()).getPort();
    start(
        () -> {
          while (true) {
            Socket caller = listener.accept();
            start(() -> sort(caller, port));
          }
        });
  }

  public String url() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  public End next() {
    return Tests.next(opened);
  }

  private void sort(Socket caller, int port) throws IOException, NoSuchAlgorithmException {
    caller.setSoTimeout((int) Tests.PATIENCE.toMillis());
    var head = new StringBuilder();
    for (var in = new DataInputStream(caller.getInputStream()); head.indexOf("\r\n\r\n") < 0; ) {
      head.append((char) in.readUnsignedByte());
    }
    var key = KEY.matcher(head);
    if (key.find()) {
      byte[] digest = MessageDigest.getInstance("SHA-1").digest((key.group(1) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8));
      String reply = "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n";
      caller.getOutputStream().write(reply.formatted(Base64.getEncoder().encodeToString(digest)).getBytes(UTF_8));
      opened.add(new End(caller));
      return;
    }
    try (caller;
        var controller = new Socket(listener.getInetAddress(), port)) {
      controller.getOutputStream().write(head.toString().getBytes(ISO_8859_1));
      start(() -> passReply(controller.getInputStream(), caller.getOutputStream()));
      caller.getInputStream().transferTo(controller.getOutputStream());
    }
  }

  /** Forbids another request on that connection, which could be the opening of a WebSocket. */
  private static void passReply(InputStream from, OutputStream to) throws IOException {
    int letter;
    do {
      letter = new DataInputStream(from).readUnsignedByte();
      to.write(letter);
    } while (letter != '\n');
    to.write("Connection: close\r\n".getBytes(ISO_8859_1));
    from.transferTo(to);
  }

  private static void start(Job job) {
    var thread =
        new Thread(
            () -> {
              try {
                job.run();
              } catch (IOException | NoSuchAlgorithmException e) {
                // One side has hung up, or the test notices what is missing.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
