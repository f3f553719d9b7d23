package spawner.bridge.link;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.logging.Logger;
import spawner.bridge.SpawnerException;

/** Talks to one controller until it fails, then to the next. Its calls block. */
public final class Controllers {
  /** A fault that repeats must not hold up the reports behind it for good. */
  private static final int ATTEMPTS_ON_INTERNAL_ERROR = 3;

  private final Settings settings;
  private final Pace pace;
  private final Logger log;
  private final HttpClient http;
  private final AtomicLong turn = new AtomicLong();
  private final AtomicBoolean troubled = new AtomicBoolean();

  /** The requests that a controller holds on purpose, each with the turn in which it was sent. */
  private final Map<Future<?>, Long> held = new ConcurrentHashMap<>();

  private final AtomicLong lastUnansweredTurn = new AtomicLong(-1);

  public Controllers(Settings settings, Pace pace, Logger log) {
    this.settings = settings;
    this.pace = pace;
    this.log = log;
    var builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(pace.reply());
    settings.pin().ifPresent(pin -> pin.applyTo(builder));
    http = builder.build();
  }

  /**
   * Repeats a request until a controller answers it.
   *
   * @param wait how long the controller may hold the request on purpose
   * @param since the {@link System#nanoTime} from which the request's age counts
   * @throws SpawnerException once the answer is no longer wanted
   */
  public Reply call(Request request, Duration wait, long since, BooleanSupplier wanted) throws InterruptedException {
    int internalErrors = 0;
    for (int failures = 1; wanted.getAsBoolean(); failures++) {
      long attempt = turn.get();
      try {
        HttpRequest.Builder builder = prepare(request, attempt);
        builder.header("X-Request-Age", Long.toString(NANOSECONDS.toMillis(System.nanoTime() - since)));
        if (failures > 1 || request.retry()) {
          builder.header("X-Request-Retry", "true"); // or a frozen controller could yet apply an earlier attempt
        }
        Reply reply = exchange(builder.build(), wait, attempt);
        if (request.deadline().isPresent() && reply.refusedWith("DEADLINE_PASSED")) {
          request = request.until(Optional.empty()); // If the answer is still wanted, the two clocks differ.
          continue;
        }
        if (reply.worthRetrying() || reply.status() == 500 && ++internalErrors < ATTEMPTS_ON_INTERNAL_ERROR) {
          throw new IOException(reply.refusal().getMessage());
        }
        answered(attempt);
        return reply;
      } catch (IOException e) {
        failed(attempt, e);
      }
      pace.pause(failures);
    }
    throw new SpawnerException(SpawnerException.UNAVAILABLE, "no controller answered " + request);
  }

  /**
   * Passes on the lines of one connection to a stream, and returns when that ends or falls silent.
   *
   * @throws SpawnerException if the controller refuses
   */
  public void follow(Request request, Consumer<String> reader) throws InterruptedException {
    long attempt = turn.get();
    try (var stream = new LineStream(http, prepare(request, attempt).build())) {
      String line = stream.next(pace.reply());
      answered(attempt);
      while (true) {
        reader.accept(line);
        line = stream.next(pace.quiet().multipliedBy(3).dividedBy(2));
      }
    } catch (IOException e) {
      failed(attempt, e);
    }
  }

  /** Counts the changes of controller. An attempt belongs to the turn in which it began. */
  long turn() {
    return turn.get();
  }

  /** Connects a socket to the controller of that turn. */
  void open(Request request, long attempt, Socket socket) throws IOException, InterruptedException {
    WebSocket.Builder builder = http.newWebSocketBuilder().connectTimeout(pace.reply());
    settings.credentials().forEach(builder::header);
    URI address = URI.create("ws" + address(attempt).toString().substring("http".length()) + request.path());
    Socket.await(builder.buildAsync(address, socket), pace.reply());
    answered(attempt);
  }

  /** The client's own timeout ends with the headers, and a controller may freeze after them. */
  private Reply exchange(HttpRequest request, Duration wait, long attempt) throws IOException, InterruptedException {
    Duration limit = pace.reply().plus(wait);
    CompletableFuture<HttpResponse<String>> pending = http.sendAsync(request, BodyHandlers.ofString());
    try {
      if (!wait.isZero()) {
        held.put(pending, attempt);
        recallHeld(); // another call may have failed just now
      }
      HttpResponse<String> response = pending.get(limit.toNanos(), NANOSECONDS);
      return new Reply(response.statusCode(), response.body());
    } catch (TimeoutException e) {
      throw unanswered(attempt, new HttpTimeoutException("no answer in " + limit.toMillis() + " ms"));
    } catch (ExecutionException e) {
      throw unanswered(attempt, new IOException(e.getCause()));
    } catch (CancellationException e) {
      throw new IOException("another call got no answer", e);
    } finally {
      held.remove(pending);
      pending.cancel(true);
    }
  }

  /** A long wait cannot tell a frozen controller from a quiet one, but the heartbeats beside it can. */
  private IOException unanswered(long attempt, IOException cause) {
    lastUnansweredTurn.accumulateAndGet(attempt, Math::max);
    recallHeld();
    return cause;
  }

  private void recallHeld() {
    held.forEach(
        (pending, attempt) -> {
          if (attempt <= lastUnansweredTurn.get()) {
            pending.cancel(true);
          }
        });
  }

  private HttpRequest.Builder prepare(Request request, long attempt) throws IOException {
    var builder =
        HttpRequest.newBuilder(URI.create(address(attempt) + request.path()))
            .method(request.method(), BodyPublishers.ofString(request.body()))
            .header("Content-Type", "application/json")
            .header("X-Request-Id", request.id().toString());
    request.deadline().ifPresent(time -> builder.header("X-Request-Deadline", Long.toString(time.toEpochMilli())));
    settings.credentials().forEach(builder::header);
    return builder;
  }

  /** With a pin it is numeric, or the client would send the host's name in place of the pin's. */
  private URI address(long attempt) throws IOException {
    URI url = controller(attempt);
    if (settings.pin().isEmpty()) {
      return url;
    }
    InetAddress[] found = InetAddress.getAllByName(url.getHost());
    String host = found[(int) (attempt / settings.controllers().size() % found.length)].getHostAddress();
    try {
      return new URI(url.getScheme(), null, host, url.getPort(), url.getPath(), null, null);
    } catch (URISyntaxException e) {
      throw new IOException(e);
    }
  }

  private URI controller(long attempt) {
    return settings.controllers().get((int) (attempt % settings.controllers().size()));
  }

  /** Of the calls that fail together only one moves on, or they would skip a sound controller. */
  void failed(long attempt, IOException cause) {
    if (turn.compareAndSet(attempt, attempt + 1) && !troubled.getAndSet(true)) {
      String why = cause.getMessage() == null ? cause.getClass().getSimpleName() : cause.getMessage();
      log.warning("Cannot use the controller at " + controller(attempt) + ", and will keep trying: " + why);
    }
  }

  private void answered(long attempt) {
    if (turn.get() == attempt && troubled.getAndSet(false)) {
      log.info("The controller at " + controller(attempt) + " answers");
    }
  }
}
