import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import net.kyori.adventure.text.Component;
import net.minestom.server.Auth;
import net.minestom.server.MinecraftServer;
import net.minestom.server.command.builder.Command;
import net.minestom.server.entity.GameMode;
import net.minestom.server.entity.Player;
import net.minestom.server.event.player.AsyncPlayerConfigurationEvent;
import net.minestom.server.event.player.PlayerSpawnEvent;
import net.minestom.server.event.server.ServerListPingEvent;
import net.minestom.server.instance.Instance;
import net.minestom.server.ping.Status;

/**
 * Behaves as a bought minigame does, and knows nothing of Spawner. It shows its stage in its MOTD, starts with two
 * players, and on /win sends them to "lobby" and exits. It has a /party of its own.
 */
public final class Arena {
  private static volatile String motd = "§aWaiting";

  public static void main(String[] arguments) throws IOException {
    System.setProperty("minestom.chunk-view-distance", "1");
    MinecraftServer server = MinecraftServer.init(new Auth.Velocity(System.getenv("SECRET")));
    Instance world = MinecraftServer.getInstanceManager().createInstanceContainer();
    MinecraftServer.getGlobalEventHandler()
        .addListener(ServerListPingEvent.class,
            event -> event.setStatus(Status.builder(event.getStatus()).description(Component.text(motd)).build()))
        .addListener(AsyncPlayerConfigurationEvent.class, event -> {
          event.setSpawningInstance(world);
          event.getPlayer().setGameMode(GameMode.SPECTATOR);
        })
        .addListener(PlayerSpawnEvent.class, event -> {
          if (world.getPlayers().size() == 2) {
            motd = "§cPlaying";
            world.sendMessage(Component.text("Protect your bed!"));
          }
        });

    byte[] goHome = connect("lobby");
    var win = new Command("win");
    win.setDefaultExecutor((sender, given) -> finish(world.getPlayers(), goHome));
    MinecraftServer.getCommandManager().register(win);
    var party = new Command("party");
    party.setDefaultExecutor((sender, given) -> sender.sendMessage(Component.text("This game has its own parties")));
    MinecraftServer.getCommandManager().register(party);
    server.start("127.0.0.1", Integer.parseInt(System.getenv("PORT")));
  }

  private static void finish(Collection<Player> players, byte[] goHome) {
    players.forEach(player -> player.sendPluginMessage("bungeecord:main", goHome));
    MinecraftServer.getSchedulerManager()
        .buildTask(() -> Runtime.getRuntime().halt(0))
        .delay(Duration.ofSeconds(1))
        .schedule();
  }

  private static byte[] connect(String server) throws IOException {
    var message = new ByteArrayOutputStream();
    var fields = new DataOutputStream(message);
    fields.writeUTF("Connect");
    fields.writeUTF(server);
    return message.toByteArray();
  }
}
