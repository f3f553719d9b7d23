package spawner.bridge.velocity;

import com.velocitypowered.api.command.SimpleCommand;
import com.velocitypowered.api.permission.Tristate;
import com.velocitypowered.api.proxy.Player;
import java.util.List;
import spawner.bridge.proxy.ProxyCommand;

/** A command for the players whom it is open to, and who have not been denied the permission {@code spawner.command.<name>}. */
record ChatCommand(ProxyCommand command, ServersCommands servers) implements SimpleCommand {
  static boolean permits(Player player, ProxyCommand command) {
    return player.getPermissionValue("spawner.command." + command.name()) != Tristate.FALSE && command.openTo().test(player.getUniqueId());
  }

  /** Without it, Velocity passes the command on to the player's server. */
  @Override
  public boolean hasPermission(Invocation invocation) {
    return invocation.source() instanceof Player player && permits(player, command) && !servers.holdsBack(player, command);
  }

  @Override
  public void execute(Invocation invocation) {
    command.action().accept(((Player) invocation.source()).getUniqueId(), argument(invocation).strip());
  }

  @Override
  public List<String> suggest(Invocation invocation) {
    return command.suggestions().apply(((Player) invocation.source()).getUniqueId(), argument(invocation));
  }

  private static String argument(Invocation invocation) {
    return String.join(" ", invocation.arguments());
  }
}
