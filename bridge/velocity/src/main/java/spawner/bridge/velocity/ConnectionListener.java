package spawner.bridge.velocity;

import com.velocitypowered.api.event.EventTask;
import com.velocitypowered.api.event.PostOrder;
import com.velocitypowered.api.event.Subscribe;
import com.velocitypowered.api.event.connection.DisconnectEvent;
import com.velocitypowered.api.event.permission.PermissionsSetupEvent;
import com.velocitypowered.api.event.player.KickedFromServerEvent;
import com.velocitypowered.api.event.player.KickedFromServerEvent.DisconnectPlayer;
import com.velocitypowered.api.event.player.KickedFromServerEvent.RedirectPlayer;
import com.velocitypowered.api.event.player.PlayerChooseInitialServerEvent;
import com.velocitypowered.api.event.player.ServerPostConnectEvent;
import com.velocitypowered.api.event.player.ServerPreConnectEvent;
import com.velocitypowered.api.event.player.ServerPreConnectEvent.ServerResult;
import com.velocitypowered.api.event.proxy.ListenerBoundEvent;
import com.velocitypowered.api.event.proxy.ProxyPingEvent;
import com.velocitypowered.api.network.ListenerType;
import com.velocitypowered.api.permission.PermissionFunction;
import com.velocitypowered.api.permission.PermissionProvider;
import com.velocitypowered.api.permission.Tristate;
import com.velocitypowered.api.proxy.Player;
import com.velocitypowered.api.proxy.ProxyServer;
import com.velocitypowered.api.proxy.config.ProxyConfig;
import com.velocitypowered.api.proxy.server.RegisteredServer;
import com.velocitypowered.api.proxy.server.ServerPing;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.TranslatableComponent;
import spawner.bridge.proxy.Destination;
import spawner.bridge.proxy.Listing;
import spawner.bridge.proxy.Login;
import spawner.bridge.proxy.ProxyBridge;

/** Passes Velocity's events to the bridge. It chooses hubs early, so that other plugins can overrule it. */
@SuppressWarnings("deprecation") // Early builds of Velocity 3.4 ignore a priority that comes without an order.
public record ConnectionListener(ProxyServer velocity, ProxyBridge bridge) {
  private static final String SERVER_COMMAND = "velocity.command.server";

  /**
   * Velocity offers {@code /server} to everybody, and would list every server of the network to them.
   * Last, so that a permissions plugin can still grant it.
   */
  @Subscribe(order = PostOrder.LAST)
  public void onPermissions(PermissionsSetupEvent event) {
    PermissionProvider provider = event.getProvider();
    event.setProvider(subject -> closeServerCommand(provider.createFunction(subject)));
  }

  private static PermissionFunction closeServerCommand(PermissionFunction granted) {
    return permission -> {
      Tristate value = granted.getPermissionValue(permission);
      return value == Tristate.UNDEFINED && permission.equals(SERVER_COMMAND) ? Tristate.FALSE : value;
    };
  }

  @Subscribe
  public void onBound(ListenerBoundEvent event) {
    if (event.getListenerType() == ListenerType.MINECRAFT) {
      bridge.listening();
    }
  }

  @Subscribe(order = PostOrder.EARLY)
  public EventTask onLogin(PlayerChooseInitialServerEvent event) {
    if (!event.getPlayer().isActive()) {
      return null; // Velocity asks even after the disconnect, and nothing would end this player's move.
    }
    Player player = event.getPlayer();
    ProxyConfig settings = velocity.getConfiguration();
    String host = player.getVirtualHost().map(InetSocketAddress::getHostString).orElse("").toLowerCase(Locale.ROOT);
    List<String> forced = settings.getForcedHosts().getOrDefault(host, List.of());
    var login = new Login(player.getUniqueId(), player.getUsername(), forced, settings.getAttemptConnectionOrder());
    return EventTask.resumeWhenComplete(bridge.playerLoggingIn(login).thenAccept(destination -> steer(event, destination)));
  }

  private void steer(PlayerChooseInitialServerEvent event, Destination destination) {
    if (destination instanceof Destination.Server hub) {
      velocity.getServer(hub.server()).ifPresent(event::setInitialServer);
    } else if (destination instanceof Destination.Out out) {
      event.setInitialServer(null);
      event.getPlayer().disconnect(out.reason());
    }
  }

  /** Last, since another plugin may know of a server. */
  @Subscribe(order = PostOrder.LAST)
  public void onLoginSteered(PlayerChooseInitialServerEvent event) {
    if (event.getInitialServer().isEmpty()) {
      event.getPlayer().disconnect(bridge.noHub());
    }
  }

  /** Last, so that it judges where other plugins have sent the player. */
  @Subscribe(order = PostOrder.LAST)
  public void onConnecting(ServerPreConnectEvent event) {
    event.getResult().getServer().ifPresent(wanted -> event.setResult(steer(event.getPlayer(), wanted)));
  }

  private ServerResult steer(Player player, RegisteredServer wanted) {
    String name = wanted.getServerInfo().getName();
    return bridge
        .playerConnecting(player.getUniqueId(), name)
        .filter(server -> player.isActive())
        .flatMap(server -> velocity.getServer(server).or(() -> Optional.of(wanted))) // A plugin may hold on to one that has been replaced.
        .map(ServerResult::allowed)
        .orElse(ServerResult.denied());
  }

  /** Early, so that a plugin that sets a MOTD of its own keeps it. */
  @Subscribe(order = PostOrder.EARLY)
  public void onPing(ProxyPingEvent event) {
    Listing listing = bridge.listing();
    ServerPing.Builder ping = event.getPing().asBuilder().onlinePlayers(listing.players());
    listing.motd().ifPresent(ping::description);
    listing.maximumPlayers().ifPresent(ping::maximumPlayers);
    event.setPing(ping.build());
  }

  @Subscribe(order = PostOrder.EARLY)
  public EventTask onKick(KickedFromServerEvent event) {
    if (event.kickedDuringServerConnect()) {
      return null; // The player is still on the previous server.
    }
    Optional<Component> reason = event.getServerKickReason().filter(ConnectionListener::saidByServer);
    return EventTask.resumeWhenComplete(
        bridge
            .playerKicked(event.getPlayer().getUniqueId(), event.getServer().getServerInfo().getName(), reason)
            .thenAccept(destination -> steer(event, destination)));
  }

  /** Velocity makes up a reason when a connection just breaks. */
  private static boolean saidByServer(Component reason) {
    return !(reason instanceof TranslatableComponent text && text.key().equals("velocity.error.internal-server-connection-error"));
  }

  private void steer(KickedFromServerEvent event, Destination destination) {
    if (destination instanceof Destination.Server hub) {
      velocity.getServer(hub.server()).map(server -> RedirectPlayer.create(server, hub.greeting())).ifPresent(event::setResult);
    } else if (destination instanceof Destination.Out out) {
      event.setResult(DisconnectPlayer.create(out.reason()));
    } else if (destination instanceof Destination.NoHub none && !(event.getResult() instanceof RedirectPlayer)) {
      event.setResult(DisconnectPlayer.create(none.reason()));
    }
  }

  @Subscribe
  public void onConnected(ServerPostConnectEvent event) {
    bridge.playerConnected(event.getPlayer().getUniqueId());
  }

  @Subscribe
  public void onDisconnect(DisconnectEvent event) {
    UUID player = event.getPlayer().getUniqueId();
    if (shuttingDown()) {
      bridge.proxyStopping();
    }
    // A second login that Velocity turns away ends like this too, while the first one plays on.
    if (velocity.getPlayer(player).filter(online -> online != event.getPlayer()).isEmpty()) {
      bridge.playerDisconnected(player);
    }
  }

  /** Velocity tells of its shutdown only after it has disconnected everybody. */
  private boolean shuttingDown() {
    try {
      return (Boolean) ProxyServer.class.getMethod("isShuttingDown").invoke(velocity);
    } catch (ReflectiveOperationException e) {
      return shutdownFlagged();
    }
  }

  /** Early builds of 3.4 have no call for it, but keep the same flag. */
  private boolean shutdownFlagged() {
    try {
      var flag = velocity.getClass().getDeclaredField("shutdownInProgress");
      flag.setAccessible(true);
      return flag.get(velocity) instanceof AtomicBoolean set && set.get();
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }
}
