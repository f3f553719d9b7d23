package spawner.bridge.bungeecord;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import net.md_5.bungee.api.plugin.Plugin;
import spawner.bridge.Matchmaking;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Settings;
import spawner.bridge.proxy.Messages;
import spawner.bridge.proxy.PlayerCommands;
import spawner.bridge.proxy.ProxyBridge;
import spawner.bridge.proxy.StaffCommands;

/** Runs a {@link ProxyBridge} in BungeeCord. */
public final class SpawnerPlugin extends Plugin {
  private volatile ProxyBridge bridge;

  /** The queues, for other plugins. Empty until this one is enabled, or if its settings are wrong. */
  public Optional<Matchmaking> matchmaking() {
    return Optional.ofNullable(bridge).map(ProxyBridge::matchmaking);
  }

  @Override
  public void onEnable() {
    Path directory = getDataFolder().toPath();
    Path settingsFile = directory.resolve("spawner.properties");
    Messages messages = Messages.load(directory.resolve(Messages.FILE), getLogger());
    var proxy = new BungeeProxy(getProxy());
    try {
      bridge = new ProxyBridge(Settings.of(System.getenv(), settingsFile), proxy, messages, Pace.USUAL, getLogger());
    } catch (IOException | IllegalArgumentException e) {
      getLogger().severe("Spawner is off until its settings are mended, in the environment or in " + settingsFile + ": " + e.getMessage());
      return;
    }
    getProxy().getPluginManager().registerListener(this, new ConnectionListener(this, proxy, bridge));
    PlayerCommands commands = bridge.commands();
    StaffCommands staff = bridge.staff();
    List.of(
            new ChatCommand("play", player -> true, commands::play, (player, typed) -> commands.games(typed)),
            new ChatCommand("leave", player -> true, (player, typed) -> commands.leave(player), (player, typed) -> List.of()),
            new ChatCommand("hub", player -> true, (player, typed) -> commands.hub(player), (player, typed) -> List.of()),
            new ChatCommand("spawner", staff::isStaff, staff::run, staff::suggest))
        .forEach(command -> getProxy().getPluginManager().registerCommand(this, command));

    // BungeeCord tries its port once, after all plugins, and lives on if that is taken.
    var port = new BungeePort(getProxy());
    CompletableFuture<Void> free = bridge.awaitPort(port);
    if (!free.isDone()) {
      free.thenRun(port::open);
    }
    free.thenRun(() -> awaitListener(port));
  }

  private void awaitListener(BungeePort port) {
    if (port.isOpen()) {
      bridge.listening();
    } else {
      getProxy().getScheduler().schedule(this, () -> awaitListener(port), 50, MILLISECONDS);
    }
  }

  @Override
  public void onDisable() {
    if (bridge != null) {
      bridge.close();
    }
  }
}
