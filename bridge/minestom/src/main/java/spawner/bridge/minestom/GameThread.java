package spawner.bridge.minestom;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import spawner.bridge.server.GameServer;

/** Runs the bridge's tasks at the start of each tick, while Minestom's other tick threads rest. */
final class GameThread implements GameServer {
  private final Set<UUID> players;
  private final Logger log;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final List<TickRate> rates = Stream.of(1, 5, 15).map(Duration::ofMinutes).map(TickRate::new).toList();
  private long lastTick;

  GameThread(Set<UUID> players, Logger log) {
    this.players = players;
    this.log = log;
  }

  void tick() {
    long now = System.nanoTime();
    if (lastTick != 0) {
      rates.forEach(rate -> rate.tick(Duration.ofNanos(now - lastTick)));
    }
    lastTick = now;
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      try {
        task.run();
      } catch (RuntimeException e) {
        log.log(Level.SEVERE, "A task on the game thread failed", e);
      }
    }
  }

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
  }

  @Override
  public Collection<UUID> players() {
    return List.copyOf(players);
  }

  @Override
  public Tps tps() {
    return new Tps(rates.get(0).average(), rates.get(1).average(), rates.get(2).average());
  }
}
