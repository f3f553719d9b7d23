package spawner.testproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.serializer.gson.GsonComponentSerializer;
import spawner.bridge.proxy.Outcome;
import spawner.bridge.proxy.PublicPort;
import spawner.testproxy.Link.Packet;

/** One player's connection. It passes packets on unread, but for the few that a move, a kick and a command need. */
final class Session {
  /** The numbers that differ between versions of Minecraft. Those of the login and the configuration do not. */
  record Protocol(
      int login, int kickDisconnect, int systemChat, int transfer,
      int startConfiguration, int configurationAcknowledged, int chatCommand) {}

  private static final int LOGIN_START = 0;
  private static final int LOGIN_DISCONNECT = 0;
  private static final int LOGIN_SUCCESS = 2;
  private static final int LOGIN_COMPRESS = 3;
  private static final int LOGIN_QUESTION = 4;
  private static final int LOGIN_ANSWER = 2;
  private static final int LOGIN_ACKNOWLEDGED = 3;
  private static final int CONFIGURATION_DISCONNECT = 2;
  private static final int FINISH_CONFIGURATION = 3;

  /** How a plugin message begins that asks for a move: the channel and the verb, each after its length. */
  private static final String CONNECT = "\17bungeecord:main\0\7Connect";

  private enum Phase {
    LOGIN,
    CONFIGURATION,
    PLAY
  }

  final UUID id;
  final PublicPort.Client origin;
  final String name;
  private final Link client;
  private final int version;
  private final Protocol protocol;
  private final byte[] secret;
  private final Semaphore acknowledged = new Semaphore(0);
  private final List<Component> unread = new ArrayList<>();
  private final AtomicReference<Link> connecting = new AtomicReference<>();
  private volatile Predicate<String> commands;
  private volatile Link server;
  private volatile String serverName;
  private volatile boolean switching;
  private volatile boolean ended;

  /** As the client will be once it has read what was sent. */
  private Phase phase = Phase.LOGIN;

  Session(Link client, Map<Integer, Protocol> protocols, byte[] secret) throws IOException {
    this.client = client;
    this.secret = secret;
    var handshake = client.read().fields();
    version = Fields.number(handshake);
    var dialled = InetSocketAddress.createUnresolved(Fields.string(handshake), handshake.readUnsignedShort());
    origin = new PublicPort.Client(version, client.peer(), dialled);
    protocol = protocols.get(version);
    name = Fields.string(client.read().fields());
    id = UUID.nameUUIDFromBytes(("OfflinePlayer:" + name).getBytes(UTF_8));
  }

  Optional<String> server() {
    return Optional.ofNullable(serverName);
  }

  /** Returns when the client has gone. Commands that the test accepts go no further. */
  void relayFromClient(Predicate<String> obey) {
    commands = obey;
    try (client) {
      for (Phase sending = Phase.LOGIN; ; ) {
        Packet packet = client.read();
        if (sending == Phase.LOGIN || sending == Phase.PLAY && packet.id() == protocol.configurationAcknowledged()) {
          sending = Phase.CONFIGURATION;
          server.write(LOGIN_ACKNOWLEDGED, new Fields());
          switching = false;
          acknowledged.release();
        } else if (sending == Phase.CONFIGURATION) {
          sending = packet.id() == FINISH_CONFIGURATION ? Phase.PLAY : sending;
          forward(packet);
        } else if (packet.id() != protocol.chatCommand() || !obey.test(Fields.string(packet.fields()))) {
          forward(packet);
        }
      }
    } catch (IOException _) {
      ended = true;
      acknowledged.release();
      abortConnection();
      Optional.ofNullable(server).ifPresent(Link::close);
    }
  }

  private void forward(Packet packet) {
    if (!switching) {
      server.write(packet);
    }
  }

  /** Returns once the player is in the server's world, or will not be. From there on, {@code kicked} hears of the end. */
  Outcome connect(String target, InetSocketAddress address, Consumer<Optional<Component>> kicked) {
    Link next;
    try {
      next = Link.dial(address, version, Link.LOGIN);
    } catch (IOException _) {
      return Outcome.UNREACHABLE;
    }
    Optional.ofNullable(connecting.getAndSet(next)).ifPresent(Link::close);
    try {
      logIn(next);
      switchTo(next);
      while (!relayFromServer(next, target)) {
        // The configuration.
      }
    } catch (IOException e) {
      next.close();
      return e instanceof Kick kick ? new Outcome.Refused(kick.reason) : Outcome.UNREACHABLE;
    } finally {
      connecting.compareAndSet(next, null);
    }
    Thread.startVirtualThread(() -> play(next, target, kicked));
    return Outcome.ARRIVED;
  }

  void abortConnection() {
    Optional.ofNullable(connecting.get()).ifPresent(Link::close);
  }

  private void logIn(Link next) throws IOException {
    next.write(LOGIN_START, new Fields().string(name).uuid(id));
    for (Packet packet = next.read(); packet.id() != LOGIN_SUCCESS; packet = next.read()) {
      switch (packet.id()) {
        case LOGIN_COMPRESS -> next.compressed = true;
        case LOGIN_QUESTION -> next.write(LOGIN_ANSWER, new Fields().number(Fields.number(packet.fields())).number(1).raw(proof()));
        case LOGIN_DISCONNECT -> throw new Kick(GsonComponentSerializer.gson().deserialize(Fields.string(packet.fields())));
        default -> throw new IOException("unexpected packet " + packet.id());
      }
    }
  }

  /** Velocity's modern forwarding, in its first version. */
  private byte[] proof() throws IOException {
    byte[] player = new Fields().number(1).string("127.0.0.1").uuid(id).string(name).number(0).toBytes();
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(secret, mac.getAlgorithm()));
      return new Fields().raw(mac.doFinal(player)).raw(player).toBytes();
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }

  /** Leaves the old server, and waits until the client is ready to be configured by the next. */
  private void switchTo(Link next) throws IOException {
    synchronized (this) {
      Optional.ofNullable(server).ifPresent(Link::close);
      switching = true;
      server = next;
      serverName = null;
      if (phase == Phase.CONFIGURATION) { // The old server went away half way through.
        client.write(FINISH_CONFIGURATION, new Fields());
      }
      if (phase == Phase.LOGIN) {
        client.write(LOGIN_SUCCESS, new Fields().uuid(id).string(name).number(0));
      } else {
        client.write(protocol.startConfiguration(), new Fields());
      }
      phase = Phase.CONFIGURATION;
    }
    if (!ended) {
      acknowledged.acquireUninterruptibly();
    }
    if (ended) {
      throw new IOException("the player has left");
    }
  }

  /** Passes one packet on, and tells whether it put the player in a world. */
  private boolean relayFromServer(Link from, String target) throws IOException {
    Packet packet = from.read();
    synchronized (this) {
      if (server != from) {
        throw new IOException("the player has moved on");
      }
      if (packet.id() == disconnectPacket()) {
        throw new Kick(Fields.text(packet.fields()));
      }
      if (phase == Phase.PLAY && packet.id() == 0) {
        return false; // It brackets a bundle, which a move could leave open.
      }
      if (new String(packet.body(), 0, Math.min(packet.body().length, CONNECT.length()), UTF_8).equals(CONNECT)) {
        var fields = packet.fields();
        fields.skipNBytes(CONNECT.length());
        String line = "server " + fields.readUTF();
        Thread.startVirtualThread(() -> commands.test(line));
        return false;
      }
      client.write(packet);
      if (phase == Phase.CONFIGURATION) {
        phase = packet.id() == FINISH_CONFIGURATION ? Phase.PLAY : phase;
      } else if (packet.id() == protocol.login()) {
        serverName = target;
        unread.forEach(this::tell);
        unread.clear();
        return true;
      }
      return false;
    }
  }

  private void play(Link on, String target, Consumer<Optional<Component>> kicked) {
    try (on) {
      while (true) {
        relayFromServer(on, target);
      }
    } catch (IOException e) {
      synchronized (this) {
        if (ended || server != on) {
          return;
        }
        serverName = null;
      }
      kicked.accept(e instanceof Kick kick ? Optional.of(kick.reason) : Optional.empty());
    }
  }

  synchronized void tell(Component message) {
    if (phase == Phase.PLAY) {
      client.write(protocol.systemChat(), new Fields().text(message).number(0));
    } else {
      unread.add(message);
    }
  }

  synchronized void transfer(InetSocketAddress address) {
    client.write(protocol.transfer(), new Fields().string(address.getHostString()).number(address.getPort()));
  }

  synchronized void disconnect(Component reason) {
    if (phase == Phase.LOGIN) {
      client.write(LOGIN_DISCONNECT, new Fields().string(GsonComponentSerializer.gson().serialize(reason)));
    } else {
      client.write(disconnectPacket(), new Fields().text(reason));
    }
    client.close();
  }

  private int disconnectPacket() {
    return phase == Phase.PLAY ? protocol.kickDisconnect() : CONFIGURATION_DISCONNECT;
  }

  @SuppressWarnings("serial")
  private static final class Kick extends IOException {
    final Component reason;

    Kick(Component reason) {
      this.reason = reason;
    }
  }
}
