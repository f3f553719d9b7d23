package spawner.bridge.bungeecord;

import java.net.InetSocketAddress;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import net.kyori.adventure.text.Component;
import net.md_5.bungee.api.ServerPing;
import net.md_5.bungee.api.config.ListenerInfo;
import net.md_5.bungee.api.config.ServerInfo;
import net.md_5.bungee.api.connection.ProxiedPlayer;
import net.md_5.bungee.api.event.PlayerDisconnectEvent;
import net.md_5.bungee.api.event.PostLoginEvent;
import net.md_5.bungee.api.event.ProxyPingEvent;
import net.md_5.bungee.api.event.ServerConnectEvent;
import net.md_5.bungee.api.event.ServerConnectedEvent;
import net.md_5.bungee.api.event.ServerKickEvent;
import net.md_5.bungee.api.event.ServerSwitchEvent;
import net.md_5.bungee.api.plugin.Listener;
import net.md_5.bungee.api.plugin.Plugin;
import net.md_5.bungee.event.EventHandler;
import net.md_5.bungee.event.EventPriority;
import spawner.bridge.proxy.Destination;
import spawner.bridge.proxy.Listing;
import spawner.bridge.proxy.Login;
import spawner.bridge.proxy.Outcome;
import spawner.bridge.proxy.ProxyBridge;

/**
 * Passes BungeeCord's events to the bridge. BungeeCord disconnects a player who has lost a server unless it is given another at
 * once, and the bridge needs a moment to choose. So it is always given a limbo, and the connection to that is called off.
 */
public final class ConnectionListener implements Listener {
  private static final String LIMBO = "spawner:limbo";
  private static final int CONFIGURATION_PROTOCOL = 764;

  private final Plugin plugin;
  private final BungeeProxy proxy;
  private final ProxyBridge bridge;
  private final ServerInfo limbo;
  private final Map<ListenerInfo, List<String>> priorities = new IdentityHashMap<>();

  /** Where each player is, or is first sent. */
  private final Map<ProxiedPlayer, String> servers = new ConcurrentHashMap<>();

  @SuppressWarnings("deprecation") // The API has no other way to its listeners.
  ConnectionListener(Plugin plugin, BungeeProxy proxy, ProxyBridge bridge) {
    this.plugin = plugin;
    this.proxy = proxy;
    this.bridge = bridge;
    proxy.register(LIMBO, InetSocketAddress.createUnresolved("limbo.invalid", 0));
    limbo = proxy.server(LIMBO).orElseThrow();
    for (ListenerInfo listener : plugin.getProxy().getConfig().getListeners()) {
      priorities.put(listener, List.copyOf(listener.getServerPriority()));
      listener.getServerPriority().add(0, LIMBO);
    }
  }

  @EventHandler(priority = EventPriority.LOW)
  public void onLogin(PostLoginEvent event) {
    ProxiedPlayer player = event.getPlayer();
    String host = player.getPendingConnection().getVirtualHost().getHostString();
    List<String> forced = Optional.ofNullable(player.getPendingConnection().getListener().getForcedHosts().get(host)).stream().toList();
    servers.put(player, LIMBO);
    event.registerIntent(plugin);
    bridge
        .playerLoggingIn(new Login(player.getUniqueId(), player.getName(), forced, usualServers(player)))
        .thenAccept(destination -> serverAt(player, destination).ifPresent(event::setTarget))
        .whenComplete((done, failure) -> event.completeIntent(plugin));
  }

  private List<String> usualServers(ProxiedPlayer player) {
    return priorities.getOrDefault(player.getPendingConnection().getListener(), List.of());
  }

  /** Disconnects a player who has nowhere to go. */
  private Optional<ServerInfo> serverAt(ProxiedPlayer player, Destination destination) {
    Optional<ServerInfo> server = destination instanceof Destination.Server hub ? proxy.server(hub.server()) : Optional.empty();
    if (destination instanceof Destination.Out out) {
      player.disconnect(BungeeProxy.text(out.reason()));
    } else if (server.isEmpty()) {
      player.disconnect(BungeeProxy.text(destination instanceof Destination.NoHub none ? none.reason() : bridge.noHub()));
    }
    return server;
  }

  /** Last, so that it judges where other plugins have sent the player. */
  @EventHandler(priority = EventPriority.HIGHEST)
  public void onConnecting(ServerConnectEvent event) {
    ProxiedPlayer player = event.getPlayer();
    if (event.isCancelled()) {
      return;
    }
    if (event.getTarget() != limbo) {
      Optional<String> name = bridge.playerConnecting(player.getUniqueId(), event.getTarget().getName());
      name.flatMap(proxy::server).ifPresent(event::setTarget);
      name.ifPresent(first -> servers.replace(player, LIMBO, first));
      event.setCancelled(name.isEmpty());
      return;
    }
    event.setCancelled(true);
    switch (event.getReason()) {
      case KICK_REDIRECT, JOIN_PROXY -> {} // These have been seen to.
      case SERVER_DOWN_REDIRECT, LOBBY_FALLBACK -> shelter(player, servers.getOrDefault(player, LIMBO), Optional.empty());
      default -> bridge.commands().hub(player.getUniqueId()); // A plugin wants the default server.
    }
  }

  @EventHandler(priority = EventPriority.LOW)
  public void onKick(ServerKickEvent event) {
    ProxiedPlayer player = event.getPlayer();
    Component reason = BungeeProxy.text(event.getReason());
    boolean connecting = event.getState() == ServerKickEvent.State.CONNECTING;
    boolean byNext = connecting || !event.getKickedFrom().getName().equals(servers.get(player));
    boolean ours = byNext && proxy.conclude(player.getUniqueId(), new Outcome.Refused(reason));
    boolean stranded = !ours && (!connecting || player.getServer() == null);
    event.setCancelled(ours || stranded);
    event.setCancelServer(limbo);
    if (stranded) {
      shelter(player, event.getKickedFrom().getName(), Optional.of(reason));
    }
  }

  private void shelter(ProxiedPlayer player, String lost, Optional<Component> reason) {
    UUID id = player.getUniqueId();
    bridge
        .playerKicked(id, lost, reason)
        .thenAccept(
            destination ->
                serverAt(player, destination)
                    .ifPresent(hub -> proxy.connect(id, hub.getName()).thenAccept(outcome -> greet(player, destination, outcome))));
  }

  private void greet(ProxiedPlayer player, Destination destination, Outcome outcome) {
    var hub = (Destination.Server) destination;
    if (outcome != Outcome.ARRIVED && player.isConnected()) {
      shelter(player, hub.server(), outcome instanceof Outcome.Refused refused ? Optional.of(refused.reason()) : Optional.empty());
    } else if (!hub.greeting().equals(Component.empty())) {
      proxy.tell(player.getUniqueId(), hub.greeting());
    }
  }

  @EventHandler
  public void onSwitched(ServerSwitchEvent event) {
    if (!isConfigured(event.getPlayer())) {
      arrived(event.getPlayer());
    }
  }

  @EventHandler
  public void onConnected(ServerConnectedEvent event) {
    if (isConfigured(event.getPlayer())) {
      arrived(event.getPlayer());
    }
  }

  /** From Minecraft 1.20.2 a client is switched, then configured, and only then in the world. Before that, the switch is last. */
  private static boolean isConfigured(ProxiedPlayer player) {
    return player.getPendingConnection().getVersion() >= CONFIGURATION_PROTOCOL;
  }

  private void arrived(ProxiedPlayer player) {
    servers.replace(player, player.getServer().getInfo().getName());
    bridge.playerConnected(player.getUniqueId());
    proxy.conclude(player.getUniqueId(), Outcome.ARRIVED);
  }

  @EventHandler
  public void onDisconnect(PlayerDisconnectEvent event) {
    UUID player = event.getPlayer().getUniqueId();
    if (shuttingDown()) {
      bridge.proxyStopping();
    }
    // A second login of the same player may have taken this one's place.
    if (servers.remove(event.getPlayer()) != null && plugin.getProxy().getPlayer(player) == event.getPlayer()) {
      bridge.playerDisconnected(player);
      proxy.conclude(player, Outcome.NOT_TRIED);
    }
  }

  /** BungeeCord disables its plugins only after it has disconnected everybody, and its API does not tell sooner. */
  private boolean shuttingDown() {
    try {
      return !plugin.getProxy().getClass().getField("isRunning").getBoolean(plugin.getProxy());
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }

  /** Early, so that a plugin that sets a MOTD of its own keeps it. */
  @EventHandler(priority = EventPriority.LOW)
  public void onPing(ProxyPingEvent event) {
    Listing listing = bridge.listing();
    ServerPing ping = event.getResponse();
    ping.getPlayers().setOnline(listing.players());
    listing.maximumPlayers().ifPresent(ping.getPlayers()::setMax);
    listing.motd().map(BungeeProxy::text).ifPresent(ping::setDescriptionComponent);
  }
}
