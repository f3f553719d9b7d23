package spawner.testproxy;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.GsonBuilder;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.logging.Logger;
import net.kyori.adventure.text.Component;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Settings;
import spawner.bridge.proxy.Destination;
import spawner.bridge.proxy.Login;
import spawner.bridge.proxy.Messages;
import spawner.bridge.proxy.Outcome;
import spawner.bridge.proxy.Proxy;
import spawner.bridge.proxy.ProxyBridge;
import spawner.bridge.proxy.ProxyCommand;

/**
 * Stands in for Velocity in the end-to-end tests, which cannot count on having it. It carries players
 * for a real {@link ProxyBridge}, and decides nothing. It trusts any name, so it listens on loopback only.
 */
public final class TestProxy implements Proxy {
  private final Map<String, InetSocketAddress> servers = new ConcurrentHashMap<>();
  private final Map<UUID, Session> sessions = new ConcurrentHashMap<>();
  private final byte[] secret = Files.readAllBytes(Path.of("forwarding.secret"));
  private final Map<Integer, Session.Protocol> protocols =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create()
          .fromJson(Files.readString(Path.of("protocols.json")), new TypeToken<>() {});
  private final ProxyBridge bridge;
  private final List<ProxyCommand> commands;

  private TestProxy(Settings settings) throws IOException {
    Logger log = Logger.getLogger("spawner");
    bridge = new ProxyBridge(settings, this, Messages.load(Path.of("plugins/spawner", Messages.FILE), log), Pace.USUAL, log);
    commands = bridge.commandsBeside("server"::equals);
  }

  public static void main(String[] arguments) throws IOException {
    Settings settings = Settings.of(System.getenv());
    var proxy = new TestProxy(settings);
    Thread.startVirtualThread(
        () -> {
          IO.readln(); // All that Spawner types here is the order to stop.
          System.exit(0);
        });
    var listener = new ServerSocket();
    proxy.bridge.awaitPort(new TestPort(listener, proxy::sessionOf)).join();
    listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(settings.required("SPAWNER_PORT"))));
    proxy.bridge.listening();
    try {
      while (true) {
        Socket socket = listener.accept();
        Thread.startVirtualThread(() -> proxy.serve(socket));
      }
    } catch (SocketException _) {
      new Semaphore(0).acquireUninterruptibly(); // The port is handed over, and the players stay.
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      var session = new Session(new Link(socket), protocols, secret);
      sessions.put(session.id, session);
      bridge.playerLoggingIn(new Login(session.id, session.name)).thenAccept(destination -> send(session, destination));
      session.relayFromClient(line -> obey(session.id, line));
      sessions.remove(session.id);
      bridge.playerDisconnected(session.id);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean obey(UUID player, String line) {
    String[] words = (line + " ").split(" ", 2);
    if (words[0].equals("server")) {
      bridge.playerConnecting(player, words[1].strip()).ifPresent(server -> connect(player, server));
      return true;
    }
    Optional<ProxyCommand> known = commands.stream().filter(command -> command.name().equals(words[0])).findAny();
    known.ifPresent(command -> command.action().accept(player, words[1].strip()));
    return known.isPresent();
  }

  private void send(Session session, Destination destination) {
    switch (destination) {
      case Destination.NoHub(Component reason) -> session.disconnect(reason);
      case Destination.Out(Component reason) -> session.disconnect(reason);
      case Destination.Server hub -> connect(session.id, hub.server()).thenAccept(outcome -> conclude(session, hub, outcome));
    }
  }

  private void conclude(Session session, Destination.Server hub, Outcome outcome) {
    if (outcome != Outcome.ARRIVED) {
      kicked(session, hub.server(), outcome instanceof Outcome.Refused(Component reason) ? Optional.of(reason) : Optional.empty());
    } else if (!hub.greeting().equals(Component.empty())) {
      session.tell(hub.greeting());
    }
  }

  private void kicked(Session session, String server, Optional<Component> reason) {
    if (has(session.id)) {
      bridge.playerKicked(session.id, server, reason).thenAccept(destination -> send(session, destination));
    }
  }

  @Override
  public CompletionStage<Outcome> connect(UUID player, String server) {
    Session session = sessions.get(player);
    InetSocketAddress address = servers.get(server);
    if (session == null || address == null) {
      return CompletableFuture.completedFuture(Outcome.UNREACHABLE);
    }
    return CompletableFuture.supplyAsync(
        () -> {
          Outcome outcome = session.connect(server, address, reason -> kicked(session, server, reason));
          if (outcome == Outcome.ARRIVED) {
            bridge.playerConnected(player);
          }
          return outcome;
        },
        Thread::startVirtualThread);
  }

  @Override
  public CompletionStage<?> ping(InetSocketAddress address) {
    return CompletableFuture.supplyAsync(
        () -> {
          try (Link link = Link.dial(address, 0, Link.STATUS)) {
            link.write(0, new Fields());
            return link.read();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        Thread::startVirtualThread);
  }

  @Override
  public void register(String server, InetSocketAddress address) {
    servers.put(server, address);
  }

  @Override
  public void unregister(String server) {
    servers.remove(server);
  }

  @Override
  public Collection<UUID> players() {
    return List.copyOf(sessions.keySet());
  }

  @Override
  public boolean has(UUID player) {
    return sessions.containsKey(player);
  }

  @Override
  public int playerCount() {
    return sessions.size();
  }

  @Override
  public boolean permits(UUID player, String permission) {
    return sessionOf(player).filter(session -> session.name.startsWith("Staff")).isPresent();
  }

  @Override
  public int playersOn(String server) {
    return (int) sessions.values().stream().filter(session -> session.server().equals(Optional.of(server))).count();
  }

  @Override
  public Optional<String> serverOf(UUID player) {
    return sessionOf(player).flatMap(Session::server);
  }

  @Override
  public void abortConnection(UUID player) {
    sessionOf(player).ifPresent(Session::abortConnection);
  }

  @Override
  public void tell(UUID player, Component message) {
    sessionOf(player).ifPresent(session -> session.tell(message));
  }

  @Override
  public void disconnect(UUID player, Component reason) {
    sessionOf(player).ifPresent(session -> session.disconnect(reason));
  }

  private Optional<Session> sessionOf(UUID player) {
    return Optional.ofNullable(sessions.get(player));
  }
}
