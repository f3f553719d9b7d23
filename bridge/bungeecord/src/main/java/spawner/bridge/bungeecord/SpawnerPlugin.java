package spawner.bridge.bungeecord;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import net.md_5.bungee.api.plugin.Plugin;
import net.md_5.bungee.api.plugin.PluginManager;
import spawner.bridge.Matchmaking;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Settings;
import spawner.bridge.proxy.Messages;
import spawner.bridge.proxy.ProxyBridge;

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
    PluginManager plugins = getProxy().getPluginManager(); // A plugin that is enabled later replaces a command of ours.
    bridge
        .commandsBeside(name -> plugins.getCommands().stream().anyMatch(known -> known.getKey().equals(name)))
        .forEach(command -> plugins.registerCommand(this, new ChatCommand(command)));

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
