package spawner.bridge.velocity;

import static java.util.stream.Collectors.toUnmodifiableSet;

import com.mojang.brigadier.arguments.StringArgumentType;
import com.mojang.brigadier.builder.LiteralArgumentBuilder;
import com.mojang.brigadier.builder.RequiredArgumentBuilder;
import com.mojang.brigadier.tree.RootCommandNode;
import com.velocitypowered.api.event.Subscribe;
import com.velocitypowered.api.event.command.CommandExecuteEvent;
import com.velocitypowered.api.event.command.PlayerAvailableCommandsEvent;
import com.velocitypowered.api.event.connection.DisconnectEvent;
import com.velocitypowered.api.event.player.ServerConnectedEvent;
import com.velocitypowered.api.proxy.Player;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import spawner.bridge.proxy.ProxyCommand;

/**
 * Leaves a command to a player's server, if that offers one of the name. Velocity writes its own commands over the server's list
 * before a plugin sees it. So ours are held back after each move, and added to the list here.
 */
public final class ServersCommands {
  /** @param listed false until the server has sent its list */
  private record Held(Set<String> names, boolean listed) {}

  private final List<ProxyCommand> yielding;
  private final Held all;
  private final Map<Player, Held> held = new ConcurrentHashMap<>();

  ServersCommands(List<ProxyCommand> commands) {
    yielding = commands.stream().filter(ProxyCommand::yieldsToServer).toList();
    all = new Held(yielding.stream().map(ProxyCommand::name).collect(toUnmodifiableSet()), false);
  }

  boolean holdsBack(Player player, ProxyCommand command) {
    Held now = held.get(player);
    return now != null && now.names().contains(command.name());
  }

  @Subscribe
  public void onConnected(ServerConnectedEvent event) {
    held.put(event.getPlayer(), all);
    if (!event.getPlayer().isActive()) {
      held.remove(event.getPlayer()); // The disconnect may have come first.
    }
  }

  @Subscribe
  public void onList(PlayerAvailableCommandsEvent event) {
    Player player = event.getPlayer();
    RootCommandNode<?> list = event.getRootNode();
    List<ProxyCommand> undecided = yielding.stream().filter(command -> holdsBack(player, command)).toList();
    Set<String> theirs =
        undecided.stream().map(ProxyCommand::name).filter(name -> list.getChild(name) != null).collect(toUnmodifiableSet());
    held.replace(player, new Held(theirs, true));
    undecided.stream()
        .filter(command -> !theirs.contains(command.name()) && ChatCommand.permits(player, command))
        .forEach(command -> add(list, command.name()));
  }

  /** No list comes for a client from before Minecraft 1.13, or from a server that has turned it off. */
  @Subscribe
  public void onCommand(CommandExecuteEvent event) {
    if (event.getCommandSource() instanceof Player player) {
      held.remove(player, all);
    }
  }

  @Subscribe
  public void onDisconnect(DisconnectEvent event) {
    held.remove(event.getPlayer());
  }

  /** It only tells the client that the command exists, and to ask for suggestions. */
  private static <S> void add(RootCommandNode<S> list, String name) {
    var words = RequiredArgumentBuilder.<S, String>argument("arguments", StringArgumentType.greedyString());
    words.suggests((context, suggestions) -> suggestions.buildFuture()).executes(context -> 0);
    list.addChild(LiteralArgumentBuilder.<S>literal(name).executes(context -> 0).then(words).build());
  }
}
