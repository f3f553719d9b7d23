package spawner.example.minestom;

import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executor;
import net.minestom.server.MinecraftServer;
import net.minestom.server.command.builder.Command;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.entity.GameMode;
import net.minestom.server.entity.Player;
import net.minestom.server.entity.damage.Damage;
import net.minestom.server.event.entity.EntityAttackEvent;
import net.minestom.server.event.player.AsyncPlayerConfigurationEvent;
import net.minestom.server.event.player.PlayerSpawnEvent;
import net.minestom.server.instance.Instance;
import net.minestom.server.instance.WorldBorder;
import net.minestom.server.instance.block.Block;
import net.minestom.server.world.DimensionType;
import spawner.bridge.lobby.Lobby;
import spawner.bridge.minestom.SpawnerServer;
import spawner.example.LastStanding;
import spawner.example.Timing;

/** A whole Minestom server that plays {@link LastStanding} on a small lawn. With a lobby's file, the lawn has a sign too. */
public final class Main {
  private static final int VIEW_DISTANCE = 2;
  private static final Pos SPAWN = new Pos(8, 1, 8);
  private static final Pos SIGN = new Pos(8, 1, 10);
  private static final float HIT = 4;

  private final Instance world = lawn();
  private final Executor gameThread;
  private final LastStanding game;

  /** Minestom saves nothing of a player, so whoever rejoined would be healed. */
  private final Map<UUID, Float> wounded = new HashMap<>();

  private Main(SpawnerServer server, Timing timing) {
    gameThread = server.gameThread();
    game = new LastStanding(server.spawner(), new MinestomArena(world), timing);
  }

  public static void main(String[] arguments) throws IOException {
    System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "[%1$tT %4$s]: %5$s%6$s%n");
    System.getProperties().putIfAbsent("minestom.chunk-view-distance", String.valueOf(VIEW_DISTANCE));
    Timing timing = Timing.of(System.getenv());
    SpawnerServer server = SpawnerServer.init();
    var main = new Main(server, timing);
    main.install();
    if (Files.exists(Lobby.FILE)) {
      main.world.setBlock(SIGN, Block.OAK_SIGN);
      server.lobby(main.world);
    }
    new Moderation().install();
    server.start();
  }

  private static Instance lawn() {
    // It is bright without light data, which is slow to compute, and low, so that its chunks are small.
    var dimension = DimensionType.builder().ambientLight(1).minY(0).height(32).logicalHeight(32).build();
    var key = MinecraftServer.getDimensionTypeRegistry().register("spawner:lawn", dimension);
    Instance lawn = MinecraftServer.getInstanceManager().createInstanceContainer(key);
    lawn.setGenerator(unit -> unit.modifier().fillHeight(0, SPAWN.blockY(), Block.GRASS_BLOCK));
    lawn.setWorldBorder(WorldBorder.DEFAULT_BORDER.withCenter(SPAWN.x(), SPAWN.z()).withDiameter(32));
    // Ahead of time, so that the first player does not wait for them.
    for (int x = -VIEW_DISTANCE; x <= VIEW_DISTANCE; x++) {
      for (int z = -VIEW_DISTANCE; z <= VIEW_DISTANCE; z++) {
        lawn.loadChunk(x, z).join();
      }
    }
    return lawn;
  }

  private void install() {
    MinecraftServer.getGlobalEventHandler()
        .addListener(AsyncPlayerConfigurationEvent.class, this::onConfiguration)
        .addListener(PlayerSpawnEvent.class, event -> gameThread.execute(() -> onSpawn(event.getPlayer())))
        .addListener(EntityAttackEvent.class, event -> gameThread.execute(() -> onAttack(event)));

    var forfeit = new Command("forfeit");
    forfeit.setCondition((sender, line) -> sender instanceof Player);
    forfeit.setDefaultExecutor((sender, given) -> gameThread.execute(() -> game.forfeit(((Player) sender).getUuid())));
    MinecraftServer.getCommandManager().register(forfeit);
  }

  private void onConfiguration(AsyncPlayerConfigurationEvent event) {
    event.setSpawningInstance(world);
    event.getPlayer().setRespawnPoint(SPAWN);
    event.getPlayer().setGameMode(GameMode.ADVENTURE);
  }

  private void onSpawn(Player player) {
    player.setHealth(wounded.getOrDefault(player.getUuid(), player.getHealth()));
    game.joined(player.getUuid());
  }

  /** Minestom has no combat of its own. */
  private void onAttack(EntityAttackEvent event) {
    if (event.getTarget() instanceof Player victim && game.mayHit(event.getEntity().getUuid(), victim.getUuid())) {
      if (victim.getHealth() > HIT) {
        victim.damage(Damage.fromEntity(event.getEntity(), HIT));
        wounded.put(victim.getUuid(), victim.getHealth());
      } else {
        game.kill(event.getEntity().getUuid(), victim.getUuid());
      }
    }
  }
}
