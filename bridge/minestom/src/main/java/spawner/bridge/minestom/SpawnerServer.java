package spawner.bridge.minestom;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.logging.Logger;
import net.kyori.adventure.text.Component;
import net.minestom.server.Auth;
import net.minestom.server.MinecraftServer;
import net.minestom.server.entity.EntityType;
import net.minestom.server.entity.LivingEntity;
import net.minestom.server.entity.Player;
import net.minestom.server.event.player.AsyncPlayerPreLoginEvent;
import net.minestom.server.event.player.PlayerDisconnectEvent;
import net.minestom.server.event.player.PlayerSpawnEvent;
import net.minestom.server.instance.Instance;
import net.minestom.server.timer.TaskSchedule;
import spawner.bridge.Spawner;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Settings;
import spawner.bridge.lobby.Lobby;
import spawner.bridge.server.ServerBridge;

/** A Minestom server that Spawner runs. Call {@link #init}, set up your worlds and game, and call {@link #start}. */
public final class SpawnerServer {
  private static final Logger LOG = Logger.getLogger("Spawner");

  private final Map<UUID, Player> players = new ConcurrentHashMap<>();
  private final GameThread gameThread = new GameThread(players.keySet(), LOG);
  private final Entrance entrance;
  private final MinecraftServer minecraft;
  private final ServerBridge bridge;

  private SpawnerServer(Settings settings) throws IOException {
    entrance = Entrance.read(Path.of(""), settings.required("SPAWNER_PORT"));
    bridge = new ServerBridge(settings, gameThread, Pace.USUAL, LOG);
    minecraft = initMinestom(entrance.identity());
    MinecraftServer.getGlobalEventHandler()
        .addListener(AsyncPlayerPreLoginEvent.class, this::onLogin)
        .addListener(PlayerSpawnEvent.class, event -> onSpawn(event.getPlayer()))
        .addListener(PlayerDisconnectEvent.class, event -> onDisconnect(event.getPlayer()));
    MinecraftServer.getSchedulerManager().scheduleTask(gameThread::tick, TaskSchedule.nextTick(), TaskSchedule.nextTick());
  }

  /**
   * Takes the place of {@code MinecraftServer.init}, and chooses how players are authenticated.
   *
   * @throws IllegalArgumentException unless Spawner started this server, or if its settings are malformed or unsafe
   */
  public static SpawnerServer init() throws IOException {
    return new SpawnerServer(Settings.of(System.getenv()));
  }

  public Spawner spawner() {
    return bridge;
  }

  /** Runs tasks where Spawner's listeners run. Minestom calls its own listeners on other threads too. */
  public Executor gameThread() {
    return gameThread;
  }

  /** Gives an instance the menu and the join signs of {@code plugins/Spawner/lobby.yml}, and adds their commands. */
  public Lobby lobby(Instance world) {
    return new MinestomLobby(bridge, world, gameThread, LOG).install();
  }

  /** Listens on the server's port, and tells Spawner that it is ready once the {@link Spawner#readyAfter} work is done. */
  public void start() {
    // Last of the shutdown tasks, so that a game's own can still report.
    MinecraftServer.getSchedulerManager().buildShutdownTask(bridge::close);
    // Every match has a fresh server, whose first player would otherwise wait while the classes of all entities load.
    new LivingEntity(EntityType.PLAYER);
    minecraft.start(entrance.address());
    new Console(gameThread, LOG).listen();
    gameThread.execute(bridge::loaded);
  }

  private static MinecraftServer initMinestom(Entrance.Identity identity) {
    return MinecraftServer.init(
        switch (identity) {
          case Entrance.Velocity(String secret) -> new Auth.Velocity(secret);
          case Entrance.BungeeGuard guard -> new Auth.Bungee(guard.tokens());
          case Entrance.Mojang() -> new Auth.Online();
          case Entrance.Unchecked() -> new Auth.Offline();
        });
  }

  private void onLogin(AsyncPlayerPreLoginEvent event) {
    if (players.size() >= entrance.maximumPlayers()) {
      event.getConnection().kick(Component.translatable("multiplayer.disconnect.server_full"));
    }
  }

  /** A player spawns again in each instance. */
  private void onSpawn(Player player) {
    if (players.put(player.getUuid(), player) != player) {
      LOG.info(player.getUsername() + " joined the game");
      bridge.playerJoined(player.getUuid());
    }
  }

  /** Minestom also announces those who never spawned, and a connection that a newer one has replaced. */
  private void onDisconnect(Player player) {
    if (players.remove(player.getUuid(), player)) {
      LOG.info(player.getUsername() + " left the game");
      bridge.playerLeft(player.getUuid());
    }
  }
}
