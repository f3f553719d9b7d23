package spawner.bridge.link;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.http.WebSocketHandshakeException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import spawner.bridge.Assignment;

/**
 * A game server's WebSocket, on which it gets its assignment and sends its reports in batches. While there is none, the HTTP
 * routes do the same work: an older controller has no stream, and a reverse proxy may not pass one on.
 */
public final class ServerStream implements Outbox.Express {
  /** A batch of these stays well below what a controller reads. */
  private static final int REPORT_LIMIT = 4096;

  private record Message(List<JsonObject> answers, Assignment assignment) {}

  private static final class Connection {
    final Socket socket = new Socket();
    final long attempt;
    volatile CompletableFuture<List<JsonObject>> answers = new CompletableFuture<>();

    Connection(long attempt) {
      this.attempt = attempt;
    }
  }

  private final Request opening;
  private final String reportPath;
  private final Controllers controllers;
  private final Pace pace;
  private volatile Connection open;

  public ServerStream(String instanceId, Controllers controllers, Pace pace) {
    opening = Request.of("GET", "/instances/%s/stream", instanceId);
    reportPath = Request.of("POST", "/instances/%s/events", instanceId).path();
    this.controllers = controllers;
    this.pace = pace;
  }

  /**
   * Passes on the assignments of one connection, and returns when that has ended.
   *
   * @param poll runs for a while instead, if the controller refuses the stream
   */
  public void follow(Consumer<Assignment> reader, Worker.Round poll) throws InterruptedException {
    var connection = new Connection(controllers.turn());
    try (Socket socket = connection.socket) {
      controllers.open(opening, connection.attempt, socket);
      read(connection, reader);
    } catch (WebSocketHandshakeException e) {
      long began = System.nanoTime();
      do {
        poll.run();
      } while (System.nanoTime() - began < pace.hold().toNanos());
      return;
    } catch (IOException e) {
      controllers.failed(connection.attempt, e);
    }
    pace.pause(3);
  }

  private void read(Connection connection, Consumer<Assignment> reader) throws InterruptedException {
    open = connection;
    try {
      while (true) {
        Message message = Json.read(connection.socket.next(), Message.class);
        if (message.assignment() != null) {
          reader.accept(message.assignment());
        }
        if (message.answers() != null) {
          connection.answers.complete(message.answers());
        }
      }
    } catch (IOException e) {
      // Whether the controller is at fault shows when the next connection is made.
    } finally {
      open = null;
      connection.answers.complete(List.of());
    }
  }

  @Override
  public boolean takes(Request request) {
    return open != null && request.path().equals(reportPath) && request.body().length() <= REPORT_LIMIT;
  }

  @Override
  public List<Reply> send(List<Outbox.Held> reports) throws InterruptedException {
    Connection connection = open;
    if (connection == null) {
      return List.of();
    }
    if (connection.attempt != controllers.turn()) { // Another call has found fault with that controller.
      connection.socket.close();
      return List.of();
    }
    var answers = new CompletableFuture<List<JsonObject>>();
    connection.answers = answers;
    if (open != connection) { // It has just ended, and its reader will complete no more answers.
      return List.of();
    }
    try {
      Socket.await(connection.socket.send(reports.stream().map(ServerStream::line).collect(Collectors.joining("\n"))), pace.reply());
      return Socket.await(answers, pace.reply()).stream()
          .limit(reports.size())
          .map(answer -> new Reply(Json.read(answer, Reply.class).status(), answer.toString()))
          .toList();
    } catch (IOException e) {
      controllers.failed(connection.attempt, e);
      connection.socket.close();
      return List.of();
    }
  }

  private static String line(Outbox.Held held) {
    Request report = held.request();
    long millis = Math.min(held.age().toMillis(), Integer.MAX_VALUE);
    String age = millis > 0 ? "\"age\":" + millis + "," : "";
    return "{\"requestId\":\"" + report.id() + (report.retry() ? "\",\"retry\":true," : "\",") + age + report.body().substring(1);
  }
}
