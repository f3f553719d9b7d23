package spawner.bridge.velocity;

import com.google.inject.Inject;
import com.velocitypowered.api.event.EventTask;
import com.velocitypowered.api.event.PostOrder;
import com.velocitypowered.api.event.Subscribe;
import com.velocitypowered.api.event.proxy.ProxyInitializeEvent;
import com.velocitypowered.api.event.proxy.ProxyShutdownEvent;
import com.velocitypowered.api.plugin.annotation.DataDirectory;
import com.velocitypowered.api.proxy.ProxyServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.logging.Logger;
import spawner.bridge.Matchmaking;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Settings;
import spawner.bridge.proxy.Messages;
import spawner.bridge.proxy.ProxyBridge;
import spawner.bridge.proxy.ProxyCommand;

/** Runs a {@link ProxyBridge} in Velocity. */
public final class SpawnerPlugin {
  static final Logger LOG = Logger.getLogger("spawner");

  private final ProxyServer velocity;
  private final Path directory;
  private volatile ProxyBridge bridge;

  @Inject
  public SpawnerPlugin(ProxyServer velocity, @DataDirectory Path directory) {
    this.velocity = velocity;
    this.directory = directory;
  }

  /** The queues, for other plugins. Empty until the proxy is initialised, or if the settings are wrong. */
  public Optional<Matchmaking> matchmaking() {
    return Optional.ofNullable(bridge).map(ProxyBridge::matchmaking);
  }

  @Subscribe
  public void onInitialize(ProxyInitializeEvent event) {
    Path settingsFile = directory.resolve("spawner.properties");
    Messages messages = Messages.load(directory.resolve(Messages.FILE), LOG);
    try {
      bridge = new ProxyBridge(Settings.of(System.getenv(), settingsFile), new VelocityProxy(velocity), messages, Pace.USUAL, LOG);
    } catch (IOException | IllegalArgumentException e) {
      LOG.severe("Spawner is off until its settings are mended, in the environment or in " + settingsFile + ": " + e.getMessage());
      return;
    }
    velocity.getEventManager().register(this, new ConnectionListener(velocity, bridge));
  }

  /**
   * Velocity listens once this event is over. Last, so that every other plugin has its commands, and has started while the old
   * proxy still serves.
   */
  @Subscribe(order = PostOrder.LAST)
  @SuppressWarnings("deprecation") // as for ConnectionListener
  public EventTask beforeListening(ProxyInitializeEvent event) {
    if (bridge == null) {
      return null;
    }
    register(bridge.commandsBeside(velocity.getCommandManager()::hasCommand));
    return EventTask.resumeWhenComplete(bridge.awaitPort(new VelocityPort(velocity)));
  }

  @Subscribe
  public void onShutdown(ProxyShutdownEvent event) {
    if (bridge != null) {
      bridge.close();
    }
  }

  private void register(List<ProxyCommand> commands) {
    var servers = new ServersCommands(commands);
    velocity.getEventManager().register(this, servers);
    var manager = velocity.getCommandManager();
    for (ProxyCommand command : commands) {
      manager.register(manager.metaBuilder(command.name()).plugin(this).build(), new ChatCommand(command, servers));
    }
  }
}
