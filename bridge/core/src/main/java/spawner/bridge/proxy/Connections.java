package spawner.bridge.proxy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import net.kyori.adventure.text.Component;

/** Steers the connections that the bridge did not begin: logins, and those of other plugins and of the proxy's own commands. */
final class Connections {
  private final Proxy proxy;
  private final Directory directory;
  private final Access access;
  private final Moves moves;
  private final PlayerCommands commands;
  private final Chat chat;

  /** What has to wait until a player is on a server. */
  private final Map<UUID, Access.Verdict> onArrival = new ConcurrentHashMap<>();

  Connections(Proxy proxy, Directory directory, Access access, Moves moves, PlayerCommands commands, Chat chat) {
    this.proxy = proxy;
    this.directory = directory;
    this.access = access;
    this.moves = moves;
    this.commands = commands;
    this.chat = chat;
  }

  /** Takes the first of the proxy's names that admits the player, or else a hub. */
  CompletableFuture<Destination> login(Login login) {
    UUID player = login.player();
    Optional<Component> closure = directory.gate().networkClosure(player);
    if (closure.isPresent()) {
      return completedFuture(new Destination.Out(chat.text(Message.DISCONNECTED_MAINTENANCE.with(closure.get()))));
    }
    for (String name : Stream.concat(login.forcedServers().stream(), login.usualServers().stream()).toList()) {
      Access.Verdict verdict = access.judge(player, name);
      boolean forced = login.forcedServers().contains(name);
      if (verdict instanceof Access.Admit admit) {
        if (forced && onArrival.get(player) instanceof Access.Refuse) {
          onArrival.remove(player); // The host had another server to offer.
        }
        return moves.afterLogin(player, admit.server());
      } else if (verdict instanceof Access.Foreign && forced) {
        return completedFuture(new Destination.Server(name, Component.empty()));
      } else if (verdict instanceof Access.Queue || forced) {
        onArrival.putIfAbsent(player, verdict);
      }
    }
    return moves.afterLogin(player);
  }

  /** Returns the server to connect to instead. A player who is on none is never left so. */
  Optional<String> steer(UUID player, String name) {
    if (moves.headsFor(player, name)) {
      return Optional.of(name);
    }
    Access.Verdict verdict = access.judge(player, name);
    if (verdict instanceof Access.Admit admit) {
      return Optional.of(admit.server().name());
    }
    if (verdict instanceof Access.Foreign) {
      return Optional.of(name);
    }
    if (proxy.serverOf(player).isEmpty()) {
      onArrival.put(player, verdict);
      return moves.shelter(player).map(Backend::name);
    }
    commands.follow(player, verdict);
    return Optional.empty();
  }

  void arrived(UUID player) {
    Optional.ofNullable(onArrival.remove(player)).ifPresent(verdict -> commands.follow(player, verdict));
  }

  void forget(UUID player) {
    onArrival.remove(player);
  }
}
