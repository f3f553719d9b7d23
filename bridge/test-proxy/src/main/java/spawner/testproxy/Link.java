package spawner.testproxy;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.zip.InflaterInputStream;

/** A connection that carries Minecraft's packets. */
final class Link implements AutoCloseable {
  static final int STATUS = 1;
  static final int LOGIN = 2;

  record Packet(int id, byte[] body) {
    DataInputStream fields() {
      return new DataInputStream(new ByteArrayInputStream(body));
    }
  }

  private final Socket socket;
  private final DataInputStream input;

  /** Set once the other side says so. What is sent stays plain, which the protocol allows. */
  volatile boolean compressed;

  Link(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  static Link dial(InetSocketAddress server, int protocol, int intent) throws IOException {
    var link = new Link(new Socket(server.getHostString(), server.getPort()));
    byte[] port = {(byte) (server.getPort() >> 8), (byte) server.getPort()};
    link.write(0, new Fields().number(protocol).string(server.getHostString()).raw(port).number(intent));
    return link;
  }

  InetSocketAddress peer() {
    return (InetSocketAddress) socket.getRemoteSocketAddress();
  }

  Packet read() throws IOException {
    var frame = new DataInputStream(new ByteArrayInputStream(Fields.sized(input)));
    try (var packet = compressed && Fields.number(frame) > 0 ? new DataInputStream(new InflaterInputStream(frame)) : frame) {
      return new Packet(Fields.number(packet), packet.readAllBytes());
    }
  }

  void write(int id, Fields fields) {
    write(new Packet(id, fields.toBytes()));
  }

  synchronized void write(Packet packet) {
    Fields frame = compressed ? new Fields().number(0) : new Fields();
    try {
      socket.getOutputStream().write(new Fields().sized(frame.number(packet.id()).raw(packet.body()).toBytes()).toBytes());
    } catch (IOException _) {
      // The reader will find out, after whatever the other side said last.
    }
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException _) {
      // It is closed all the same.
    }
  }
}
