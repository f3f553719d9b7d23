package spawner.bridge.bungeecord;

import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import net.md_5.bungee.api.CommandSender;
import net.md_5.bungee.api.connection.ProxiedPlayer;
import net.md_5.bungee.api.plugin.Command;
import net.md_5.bungee.api.plugin.TabExecutor;

/** A command for the players whom it is open to. */
final class ChatCommand extends Command implements TabExecutor {
  private final Predicate<UUID> openTo;
  private final BiConsumer<UUID, String> action;
  private final BiFunction<UUID, String, List<String>> suggestions;

  ChatCommand(String name, Predicate<UUID> openTo, BiConsumer<UUID, String> action, BiFunction<UUID, String, List<String>> suggestions) {
    super(name);
    this.openTo = openTo;
    this.action = action;
    this.suggestions = suggestions;
  }

  @Override
  public boolean hasPermission(CommandSender sender) {
    return sender instanceof ProxiedPlayer player && openTo.test(player.getUniqueId());
  }

  @Override
  public void execute(CommandSender sender, String[] words) {
    action.accept(((ProxiedPlayer) sender).getUniqueId(), String.join(" ", words).strip());
  }

  @Override
  public Iterable<String> onTabComplete(CommandSender sender, String[] words) {
    return suggestions.apply(((ProxiedPlayer) sender).getUniqueId(), String.join(" ", words));
  }
}
