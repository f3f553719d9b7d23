package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static spawner.bridge.testing.Tests.silentLog;

import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import spawner.bridge.link.Queues.Standing;
import spawner.bridge.testing.FakeProxy;
import spawner.bridge.testing.FakeProxy.Connection;

/** The proxy side without its threads and connections, on a clock that the test moves. */
abstract class StreamRig implements Clock {
  private record Alarm(long at, Runnable action) {}

  private static final Messages MESSAGES = Messages.defaults();

  private final Queue<Alarm> alarms = new PriorityQueue<>(Comparator.comparingLong(Alarm::at));
  private long now;

  final UUID player = UUID.randomUUID();
  final FakeProxy proxy = new FakeProxy();
  final List<Transfers.Order> abandoned = new ArrayList<>();
  final Queue<CompletableFuture<Optional<Standing>>> reads = new ArrayDeque<>();

  private final Chat chat = new Chat(proxy, MESSAGES);
  final Directory directory = new Directory(proxy, silentLog());
  private final Pings pings = new Pings(proxy, this);
  final Hubs hubs = new Hubs(proxy, directory, this::nanoTime);
  final Moves moves = new Moves(proxy, directory, hubs, pings, chat, this);
  final Waits waits = new Waits(proxy, whose -> read(), chat, this);
  final List<String> reported = new ArrayList<>();
  final Presence presence = new Presence("edge", (who, request) -> reported.add(request.path()), this);
  final Rescue rescue = new Rescue(proxy, directory, pings, moves, presence, this, silentLog());
  private final Transfers transfers =
      new Transfers(proxy, directory, moves, waits, chat, this::nanoTime, (order, refused) -> abandoned.add(order));
  private final Access access = new Access(proxy, directory, hubs, transfers);
  final PlayerCommands commands = new PlayerCommands(access, null, directory, pings, moves, waits, new Answers(chat, silentLog()));
  final Connections connections = new Connections(proxy, directory, access, moves, commands, chat);
  private final Registry registry = new Registry(directory, this::nanoTime, transfers::forgetAll, silentLog());
  private final PartyNews news = new PartyNews(proxy, request -> new CompletableFuture<>(), chat);
  private final Envelopes envelopes =
      new Envelopes(directory, registry, transfers, waits, rescue, new StaffOrders(proxy, chat), news, silentLog());

  @Override
  public long nanoTime() {
    return now;
  }

  @Override
  public <T> CompletableFuture<T> after(Duration delay, T value) {
    var future = new CompletableFuture<T>();
    alarms.add(new Alarm(now + delay.toNanos(), () -> future.complete(value)));
    return future;
  }

  private CompletableFuture<Optional<Standing>> read() {
    var read = new CompletableFuture<Optional<Standing>>();
    reads.add(read);
    return read;
  }

  void hear(String... lines) {
    List.of(lines).forEach(envelopes);
  }

  void pass(Duration time) {
    long until = now + time.toNanos();
    while (!alarms.isEmpty() && alarms.peek().at() <= until) {
      now = alarms.peek().at();
      alarms.remove().action().run();
    }
    now = until;
  }

  /** Lets time pass with the bridge's rounds. */
  void run(int seconds) {
    for (int second = 0; second < seconds; second++) {
      pass(Duration.ofSeconds(1));
      rescue.round();
      waits.round();
    }
  }

  void freeze(String id) {
    proxy.pings.put(Lines.port(id), new CompletableFuture<>());
  }

  void thaw(String id) {
    proxy.pings.remove(Lines.port(id)).complete(null);
  }

  void kill(String id) {
    proxy.pings.put(Lines.port(id), CompletableFuture.failedFuture(new ConnectException()));
  }

  Connection onlyConnection(String server) {
    assertEquals(List.of(server), proxy.connections.stream().map(Connection::server).toList());
    return proxy.connections.remove();
  }

  void assertNoConnection() {
    assertEquals(List.of(), List.copyOf(proxy.connections));
  }

  /** Checks all that the player has been told since the last check. */
  void assertTold(String... lines) {
    List<String> told = new ArrayList<>();
    proxy.chat(player).drainTo(told);
    assertEquals(List.of(lines), told);
  }
}
