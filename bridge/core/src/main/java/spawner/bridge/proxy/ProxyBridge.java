package spawner.bridge.proxy;

import static java.util.stream.Collectors.partitioningBy;

import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.logging.Logger;
import java.util.stream.Stream;
import net.kyori.adventure.text.Component;
import spawner.bridge.Matchmaking;
import spawner.bridge.SpawnerException;
import spawner.bridge.link.Controllers;
import spawner.bridge.link.Outbox;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Queues;
import spawner.bridge.link.Reply;
import spawner.bridge.link.Reporter;
import spawner.bridge.link.Request;
import spawner.bridge.link.Settings;
import spawner.bridge.link.Worker;

/**
 * Connects a proxy to Spawner. It keeps the proxy's servers in step with the registry and moves
 * players as ordered. Only {@link #close} blocks.
 */
public final class ProxyBridge implements AutoCloseable {
  /** Only one player's requests need an order, so a busy proxy sends several at once. */
  private static final int OUTBOXES = 8;

  private static final Duration ROUND = Duration.ofMillis(500);

  private final String proxyId;
  private final Proxy proxy;
  private final Pace pace;
  private final Logger log;
  private final Controllers controllers;
  private final List<Outbox> outboxes;
  private final Outbox reads;
  private final Outbox errands;
  private final Optional<Reporter> reporter;
  private final Matchmaking queues;
  private final Directory directory;
  private final Presence presence;
  private final Chat chat;
  private final Moves moves;
  private final Waits waits;
  private final Transfers transfers;
  private final Envelopes envelopes;
  private final PlayerCommands commands;
  private final PartyCommands parties;
  private final StaffCommands staff;
  private final Connections connections;
  private final Worker rosters;
  private final Worker stream;
  private final Worker rounds;
  private final Settings settings;
  private final CompletableFuture<Void> listening = new CompletableFuture<>();
  private volatile Optional<Handover> handover = Optional.empty();
  private volatile Optional<Worker> offers = Optional.empty();

  public ProxyBridge(Settings settings, Proxy proxy, Messages messages, Pace pace, Logger log) {
    this.settings = settings;
    this.proxy = proxy;
    this.pace = pace;
    this.log = log;
    proxyId = settings.instanceId().orElseGet(() -> UUID.randomUUID().toString());
    controllers = new Controllers(settings, pace, log);
    outboxes = Stream.generate(() -> new Outbox(controllers, pace, log)).limit(OUTBOXES).toList();
    reads = new Outbox(controllers, pace, log); // so that no command waits behind them
    errands = new Outbox(controllers, pace, log); // those of staff, which may take long
    reporter = settings.instanceId().map(id -> new Reporter(id, outboxOf(id), pace, log));
    queues = new Queues(this::outboxOf, pace.patience());

    directory = new Directory(proxy, log);
    presence = new Presence(proxyId, this::send, Clock.SYSTEM);
    chat = new Chat(proxy, messages);
    var pings = new Pings(proxy, Clock.SYSTEM);
    var hubs = new Hubs(proxy, directory, System::nanoTime);
    moves = new Moves(proxy, directory, hubs, pings, chat, Clock.SYSTEM);
    waits = new Waits(proxy, new Queues(player -> reads, pace.reply())::standingOf, chat, Clock.SYSTEM);
    var rescue = new Rescue(proxy, directory, pings, moves, presence, Clock.SYSTEM, log);
    transfers = new Transfers(proxy, directory, moves, waits, chat, System::nanoTime, this::abandon);
    var registry = new Registry(directory, System::nanoTime, transfers::forgetAll, log);
    var news = new PartyNews(proxy, request -> reads.ask(request, pace.reply()), chat);
    envelopes = new Envelopes(directory, registry, transfers, waits, rescue, new StaffOrders(proxy, chat), news, log);
    var access = new Access(proxy, directory, hubs, transfers);
    var answers = new Answers(chat, log);
    commands = new PlayerCommands(access, new Queues(this::outboxOf, pace.command()), directory, pings, moves, waits, answers);
    parties = new PartyCommands(directory, (player, request) -> outboxOf(player.toString()).ask(request, pace.command()), answers);
    staff = new StaffCommands(proxy, directory, request -> errands.ask(request, pace.reply()), chat);
    connections = new Connections(proxy, directory, access, moves, commands, chat);
    rosters = Worker.repeat("roster", pace, log, this::sendRoster);
    stream = Worker.repeat("event stream", pace, log, this::follow);
    rounds =
        Worker.repeat(
            "rounds",
            pace,
            log,
            () -> {
              Thread.sleep(ROUND.toMillis());
              rescue.round();
              waits.round();
            });
  }

  /**
   * Completes when the proxy may listen. One that replaces another on its host is ready meanwhile, which is what makes
   * the other close the port.
   */
  public CompletableFuture<Void> awaitPort(PublicPort port) {
    handover = settings.handover().map(at -> new Handover(at, port, proxy, this::idleInHub, this::offerPort, pace, Clock.SYSTEM, log));
    CompletableFuture<Void> free = handover.map(Handover::portFree).orElse(CompletableFuture.completedFuture(null));
    if (!free.isDone()) {
      log.info("Another proxy has the port. This one takes it over once its release has soaked");
      reportReady();
      free.thenCompose(none -> Clock.SYSTEM.after(pace.patience(), none)).thenRun(this::giveUpUnlessListening);
    }
    handover.filter(Handover::possible).ifPresent(own -> listening.thenRun(() -> keepOffering(own)));
    return free;
  }

  private void giveUpUnlessListening() {
    if (!listening.isDone()) {
      log.severe("The port is free, and yet this proxy does not listen. It falls silent, so that Spawner replaces it");
      reporter.ifPresent(Reporter::stop);
    }
  }

  private void keepOffering(Handover own) {
    Worker.Round round =
        () -> {
          own.round();
          Thread.sleep(pace.heartbeat().toMillis());
        };
    offers = Optional.of(Worker.repeat("offer of the port", pace, log, round));
  }

  private Handover.Turn offerPort(JsonObject offer) throws InterruptedException {
    Request request = Request.of("POST", "/instances/%s/port-offers", proxyId).with(offer);
    return controllers.call(request, Duration.ZERO, System.nanoTime(), () -> true).as(Handover.Turn.class);
  }

  private boolean idleInHub(UUID player) {
    boolean inHub = directory.serverOf(player).filter(Backend::isHub).isPresent();
    return inHub && !waits.has(player) && !moves.underWay(player) && connections.wouldReturnToHub(player);
  }

  /** Says that the proxy accepts connections. One that Spawner started is ready once it also knows the servers. */
  public void listening() {
    reportReady();
    listening.complete(null);
  }

  private void reportReady() {
    reporter.ifPresent(own -> envelopes.synced.thenRun(() -> own.ready(Runnable::run, () -> Reporter.heartbeat(proxy.players()))));
  }

  /** The queues, for a party plugin. Its futures complete on the bridge's threads: do not block in them. */
  public Matchmaking matchmaking() {
    return queues;
  }

  /** The commands to register, once the other plugins have registered theirs. It leaves out the names that are taken. */
  public List<ProxyCommand> commandsBeside(Predicate<String> taken) {
    Map<Boolean, List<ProxyCommand>> byTaken =
        Stream.of(
                new ProxyCommand("play", commands::play, commands::games),
                new ProxyCommand("leave", (player, typed) -> commands.leave(player), typed -> List.of()),
                new ProxyCommand("hub", (player, typed) -> commands.hub(player), typed -> List.of()),
                new ProxyCommand("party", parties::party, parties::suggestForParty),
                new ProxyCommand("duel", parties::duel, parties::suggestForDuel),
                new ProxyCommand("watch", parties::watch, typed -> List.of()),
                new ProxyCommand("spawner", staff::isStaff, staff::run, staff::suggest))
            .collect(partitioningBy(command -> taken.test(command.name())));
    byTaken.get(true).forEach(command -> log.info("Another plugin has /" + command.name() + ", and keeps it"));
    return byTaken.get(false);
  }

  public PlayerCommands commands() {
    return commands;
  }

  public StaffCommands staff() {
    return staff;
  }

  /** What to answer a ping with. It counts the players of all proxies. */
  public Listing listing() {
    return directory.gate().listing(Math.max(directory.networkPlayers(), proxy.playerCount()));
  }

  /** Says that a player logs in, and finds a server that has room and lets the player in. */
  public CompletableFuture<Destination> playerLoggingIn(Login login) {
    presence.loggedIn(login.player(), login.name());
    return connections.login(login);
  }

  /**
   * Says that a player is about to be connected to a server, whoever asked for that.
   *
   * @return the server to connect to instead, or empty to call it off. The player has then been told why, queued or disconnected.
   */
  public Optional<String> playerConnecting(UUID player, String server) {
    return connections.steer(player, server);
  }

  /** What to show a player who logs in and can be sent nowhere. */
  public Component noHub() {
    return chat.text(Message.DISCONNECTED_NO_HUB.with());
  }

  /**
   * Says that a player has been left on no server, other than by {@link Proxy#connect}: the server kicked
   * the player or went away, or the one from an earlier {@link Destination} did not take the player.
   *
   * @param reason what the server said, or empty if the connection just broke
   */
  public CompletableFuture<Destination> playerKicked(UUID player, String server, Optional<Component> reason) {
    return moves.afterKick(player, server, reason);
  }

  /** Says that a player has reached a server. */
  public void playerConnected(UUID player) {
    presence.arrived(player, directory.seat(player));
    moves.arrived(player);
    connections.arrived(player);
  }

  /** Says that a player has left the network, which takes the player's party out of its queue. */
  public void playerDisconnected(UUID player) {
    moves.forget(player);
    waits.forget(player);
    transfers.forget(player);
    connections.forget(player);
    directory.unseat(player);
    if (handover.map(own -> own.followed(player)).orElse(false)) {
      presence.forget(player);
    } else {
      presence.left(player);
    }
  }

  /** Says that the proxy is shutting down, so that those who are disconnected from now on have not given up their matches. */
  public void proxyStopping() {
    presence.stopping();
  }

  /** Waits a few seconds at most for unsent disconnects. */
  @Override
  public void close() {
    stream.stop();
    rounds.stop();
    offers.ifPresent(Worker::stop);
    rosters.stop();
    reads.close(Duration.ZERO);
    errands.close(Duration.ZERO);
    reporter.ifPresent(Reporter::stop);
    outboxes.stream().map(outbox -> outbox.close(pace.reply())).toList().forEach(CompletableFuture::join);
  }

  private void follow() throws InterruptedException {
    controllers.follow(Request.of("GET", "/proxy/events"), envelopes);
    pace.pause(4);
  }

  /** It waits for the answer, so that an outage piles no rosters up. */
  private void sendRoster() throws InterruptedException {
    Thread.sleep(pace.heartbeat().toMillis());
    presence.roster().ifPresent(roster -> outboxOf(proxyId).offer(roster).join().check());
  }

  private void abandon(Transfers.Order order, boolean refused) {
    var body = new JsonObject();
    body.addProperty("generation", order.generation());
    if (refused) {
      body.addProperty("refused", true);
    }
    var request = Request.of("POST", "/proxies/%s/transfers/%s/players/%s/abandon", proxyId, order.commandId(), order.player());
    send(order.player(), request.with(body));
  }

  private void send(UUID player, Request request) {
    outboxOf(player.toString())
        .offer(request)
        .thenAccept(Reply::check)
        .exceptionally(
            failure -> {
              log.warning(request + " failed: " + SpawnerException.of(failure).getMessage());
              return null;
            });
  }

  private Outbox outboxOf(String key) {
    return outboxes.get(Math.floorMod(key.hashCode(), OUTBOXES));
  }
}
