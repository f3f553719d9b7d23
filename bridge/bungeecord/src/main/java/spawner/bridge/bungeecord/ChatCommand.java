package spawner.bridge.bungeecord;

import net.md_5.bungee.api.CommandSender;
import net.md_5.bungee.api.connection.ProxiedPlayer;
import net.md_5.bungee.api.plugin.Command;
import net.md_5.bungee.api.plugin.TabExecutor;
import spawner.bridge.proxy.ProxyCommand;

/** A command for the players whom it is open to. */
final class ChatCommand extends Command implements TabExecutor {
  private final ProxyCommand command;

  ChatCommand(ProxyCommand command) {
    super(command.name());
    this.command = command;
  }

  @Override
  public boolean hasPermission(CommandSender sender) {
    return sender instanceof ProxiedPlayer player && command.openTo().test(player.getUniqueId());
  }

  @Override
  public void execute(CommandSender sender, String[] words) {
    command.action().accept(((ProxiedPlayer) sender).getUniqueId(), String.join(" ", words).strip());
  }

  @Override
  public Iterable<String> onTabComplete(CommandSender sender, String[] words) {
    return command.suggestions().apply(((ProxiedPlayer) sender).getUniqueId(), String.join(" ", words));
  }
}
