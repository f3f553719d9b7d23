package spawner.bridge.server;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import spawner.bridge.Counts;
import spawner.bridge.Spawner;
import spawner.bridge.link.Controllers;
import spawner.bridge.link.Json;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Request;
import spawner.bridge.link.Worker;

/** Follows the counts from the moment that something asks for them, so that a game's server costs the controller nothing. */
final class LiveCounts {
  private static final int NAMES_LIMIT = 256;
  private static final String DATA = "data:";

  private final Controllers controllers;
  private final Executor gameThread;
  private final Pace pace;
  private final Logger log;
  private final Set<String> names = new TreeSet<>();
  private final List<Consumer<Counts>> listeners = new CopyOnWriteArrayList<>();
  private volatile Counts current = Counts.NONE;
  private Worker stream;
  private boolean closed;

  LiveCounts(Controllers controllers, Executor gameThread, Pace pace, Logger log) {
    this.controllers = controllers;
    this.gameThread = gameThread;
    this.pace = pace;
    this.log = log;
  }

  synchronized Counts current() {
    if (stream == null && !closed) {
      stream = Worker.repeat("reader of counts", pace, log, this::follow);
    }
    return current;
  }

  Spawner.Subscription listen(Consumer<Counts> listener) {
    listeners.add(listener);
    if (current() != Counts.NONE) {
      gameThread.execute(() -> tell(listener));
    }
    return () -> listeners.remove(listener);
  }

  synchronized boolean add(String name) {
    if (names.size() < NAMES_LIMIT && names.add(name) && stream != null) {
      stream.stop();
      stream = null;
      current();
    }
    return names.contains(name);
  }

  synchronized void close() {
    closed = true;
    if (stream != null) {
      stream.stop();
    }
  }

  private void follow() throws InterruptedException {
    pace.pause(1); // Names tend to be added several at a time, and each ends the stream.
    controllers.follow(request(), this::read);
    pace.pause(6);
  }

  private synchronized Request request() {
    return Request.of("GET", "/counts/events?servers=%s", String.join(",", names));
  }

  private void read(String line) {
    if (line.startsWith(DATA)) {
      current = Json.read(line.substring(DATA.length()), Counts.class);
      gameThread.execute(() -> listeners.forEach(this::tell));
    }
  }

  private void tell(Consumer<Counts> listener) {
    try {
      if (listeners.contains(listener)) {
        listener.accept(current);
      }
    } catch (RuntimeException e) {
      log.log(Level.WARNING, "A listener to the counts failed", e);
    }
  }
}
