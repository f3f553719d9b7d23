package spawner.bridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import spawner.bridge.link.Settings;

/** A controller that answers only as the test says, for the faults that a real one will not show on cue. */
public final class ScriptedController implements AutoCloseable {
  private interface Write {
    void run() throws IOException;
  }

  /** A request that is frozen until the test answers it. */
  public record Call(HttpExchange exchange, String body) {
    public String target() {
      return exchange.getRequestURI().toString();
    }

    public String header(String name) {
      return exchange.getRequestHeaders().getFirst(name);
    }

    public JsonObject json() {
      return JsonParser.parseString(body).getAsJsonObject();
    }

    public String type() {
      return json().get("type").getAsString();
    }

    public Call accept() {
      return answer(202, "{\"accepted\":true}");
    }

    public Call answer(int status, String text) {
      begin(status, text);
      exchange.close();
      return this;
    }

    /** Sends the start of a reply, and leaves its connection open. */
    public Call begin(int status, String text) {
      unlessHungUp(() -> exchange.sendResponseHeaders(status, 0));
      return send(text);
    }

    public Call send(String text) {
      unlessHungUp(() -> exchange.getResponseBody().write(text.getBytes(UTF_8)));
      unlessHungUp(exchange.getResponseBody()::flush);
      return this;
    }

    private static void unlessHungUp(Write write) {
      try {
        write.run();
      } catch (IOException e) {
        // The bridge is free to give up on a test that is slow.
      }
    }
  }

  public final BlockingQueue<Call> reads = new LinkedBlockingQueue<>();
  public final BlockingQueue<Call> writes = new LinkedBlockingQueue<>();
  private final HttpServer http;

  public ScriptedController() throws IOException {
    http = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    http.createContext(
        "/",
        exchange -> {
          var call = new Call(exchange, new String(exchange.getRequestBody().readAllBytes(), UTF_8));
          (exchange.getRequestMethod().equals("GET") ? reads : writes).add(call);
        });
    http.createContext("/api/v1/instances/game1/stream", exchange -> new Call(exchange, "").answer(404, "")); // as an older controller
    http.start();
  }

  /** The settings of an instance called {@code game1}. */
  public static Settings settings(ScriptedController... controllers) {
    String urls = Arrays.stream(controllers).map(ScriptedController::url).collect(Collectors.joining(","));
    return Settings.of(Map.of("SPAWNER_URL", urls, "SPAWNER_INSTANCE_ID", "game1", "SPAWNER_TOKEN", "token", "SPAWNER_GROUP", "duel"));
  }

  public String url() {
    return "http://127.0.0.1:" + http.getAddress().getPort();
  }

  public Call read() {
    return Tests.next(reads);
  }

  public Call write() {
    return Tests.next(writes);
  }

  @Override
  public void close() {
    http.stop(0);
  }
}
