package spawner.example;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import spawner.bridge.Assignment;
import spawner.bridge.Score;
import spawner.bridge.Spawner;

/** Stands for the server and for Spawner, on one thread and with a clock that a test moves. */
final class Table implements Arena {
  private record Timer(Duration due, Runnable task) {}

  final List<UUID> players = new ArrayList<>();
  final Set<UUID> spectators = new HashSet<>();
  /** The game's calls on Spawner, such as {@code eliminate UUID}. */
  final List<String> calls = new ArrayList<>();
  final CompletableFuture<Assignment> locked = new CompletableFuture<>();
  Score score;

  private final List<String> chat = new ArrayList<>();
  private final List<Timer> timers = new ArrayList<>();
  private Duration now = Duration.ZERO;
  private Assignment current;
  private Consumer<Assignment> listener;

  Spawner spawner() {
    return (Spawner)
        Proxy.newProxyInstance(
            Spawner.class.getClassLoader(), new Class<?>[] {Spawner.class}, (self, method, arguments) -> answer(method, arguments));
  }

  @SuppressWarnings("unchecked")
  private Object answer(Method method, Object[] arguments) {
    switch (method.getName()) {
      case "onAssignment":
        listener = (Consumer<Assignment>) arguments[0];
        return null;
      case "currentAssignment":
        return Optional.ofNullable(current);
      case "gameFinished":
        score = (Score) arguments[1];
        calls.add("gameFinished " + arguments[0]);
        return new CompletableFuture<Void>();
      default:
        calls.add(arguments == null ? method.getName() : method.getName() + " " + arguments[0]);
        return method.getName().equals("gameStarting") ? locked : new CompletableFuture<Void>();
    }
  }

  void assign(Assignment assignment) {
    current = assignment;
    listener.accept(assignment);
  }

  void pass(Duration time) {
    now = now.plus(time);
    List<Timer> due = timers.stream().filter(timer -> timer.due().compareTo(now) <= 0).toList();
    timers.removeAll(due);
    due.forEach(timer -> timer.task().run());
  }

  List<String> heard(UUID player) {
    String prefix = player + " ";
    return chat.stream().filter(line -> line.startsWith(prefix)).map(line -> line.substring(prefix.length())).toList();
  }

  @Override
  public Collection<UUID> players() {
    return List.copyOf(players);
  }

  @Override
  public void tell(UUID player, String message) {
    chat.add(player + " " + message);
  }

  @Override
  public void spectate(UUID player) {
    spectators.add(player);
  }

  @Override
  public void after(Duration delay, Runnable task) {
    timers.add(new Timer(now.plus(delay), task));
  }
}
