package spawner.bridge.paper;

import org.bukkit.event.EventHandler;
import org.bukkit.event.EventPriority;
import org.bukkit.event.Listener;
import org.bukkit.event.player.PlayerJoinEvent;
import org.bukkit.event.player.PlayerQuitEvent;
import org.bukkit.plugin.ServicePriority;
import org.bukkit.plugin.java.JavaPlugin;
import spawner.bridge.Spawner;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Settings;
import spawner.bridge.server.ServerBridge;

/** Runs a {@link ServerBridge} in Paper, and offers it to other plugins as the {@link Spawner} service. */
public final class SpawnerPlugin extends JavaPlugin implements Listener {
  private ServerBridge bridge;

  @Override
  public void onEnable() {
    try {
      bridge = new ServerBridge(Settings.of(System.getenv()), new PaperServer(this), Pace.USUAL, getLogger());
    } catch (IllegalArgumentException e) {
      getLogger().severe(e.getMessage() + ". This plugin works only in a server that Spawner has started.");
      getServer().getPluginManager().disablePlugin(this);
      return;
    }
    getServer().getServicesManager().register(Spawner.class, bridge, this, ServicePriority.Normal);
    getServer().getPluginManager().registerEvents(this, this);
    // The first tick comes after the worlds have loaded and every plugin is enabled.
    getServer().getScheduler().runTask(this, () -> new PaperLobby(this, bridge).install());
    getServer().getScheduler().runTask(this, bridge::loaded);
  }

  @Override
  public void onDisable() {
    if (bridge != null) {
      bridge.close();
    }
  }

  /** First, so that the join is reported before anything that a game does about it. */
  @EventHandler(priority = EventPriority.LOWEST)
  public void onJoin(PlayerJoinEvent event) {
    bridge.playerJoined(event.getPlayer().getUniqueId());
  }

  /** Last, so that a game can still act on the player. */
  @EventHandler(priority = EventPriority.MONITOR)
  public void onQuit(PlayerQuitEvent event) {
    bridge.playerLeft(event.getPlayer().getUniqueId());
  }
}
