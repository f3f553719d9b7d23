package spawner.bridge.link;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.EOFException;
import java.io.IOException;
import java.net.http.HttpTimeoutException;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;

/** One WebSocket, read a whole message at a time. */
final class Socket implements AutoCloseable, WebSocket.Listener {
  /** A message, or the end of the connection. */
  private interface Arrival {
    String message() throws IOException;
  }

  private final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();
  private final StringBuilder partial = new StringBuilder();
  private final CompletableFuture<WebSocket> opened = new CompletableFuture<>();

  /** Turns each way in which a future may fail into an {@link IOException}. */
  static <T> T await(Future<T> future, Duration limit) throws IOException, InterruptedException {
    try {
      return future.get(limit.toNanos(), NANOSECONDS);
    } catch (TimeoutException e) {
      throw new HttpTimeoutException("no answer in " + limit.toMillis() + " ms");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }

  CompletableFuture<WebSocket> send(String message) {
    return opened.thenCompose(socket -> socket.sendText(message, true));
  }

  String next() throws IOException, InterruptedException {
    return arrivals.take().message();
  }

  @Override
  public void onOpen(WebSocket socket) {
    opened.complete(socket);
    socket.request(Long.MAX_VALUE);
  }

  @Override
  public CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
    partial.append(part);
    if (last) {
      String message = partial.toString();
      partial.setLength(0);
      arrivals.add(() -> message);
    }
    return null;
  }

  @Override
  public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
    close();
    return null;
  }

  @Override
  public void onError(WebSocket socket, Throwable failure) {
    close();
  }

  /** Also ends a connection that opens only later. */
  @Override
  public void close() {
    opened.thenAccept(WebSocket::abort);
    arrivals.add(
        () -> {
          throw new EOFException("its stream ended");
        });
  }
}
