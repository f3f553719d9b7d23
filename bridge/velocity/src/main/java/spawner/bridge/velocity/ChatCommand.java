package spawner.bridge.velocity;

import com.velocitypowered.api.command.SimpleCommand;
import com.velocitypowered.api.permission.Tristate;
import com.velocitypowered.api.proxy.Player;
import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/** A command for the players whom it is open to. */
record ChatCommand(
    String name, Predicate<Player> openTo, BiConsumer<UUID, String> action, BiFunction<UUID, String, List<String>> suggestions)
    implements SimpleCommand {

  /** For every player who has not been denied the permission {@code spawner.command.<name>}. */
  ChatCommand(String name, BiConsumer<UUID, String> action, Function<String, List<String>> suggestions) {
    this(
        name,
        player -> player.getPermissionValue("spawner.command." + name) != Tristate.FALSE,
        action,
        (player, typed) -> suggestions.apply(typed));
  }

  @Override
  public boolean hasPermission(Invocation invocation) {
    return invocation.source() instanceof Player player && openTo.test(player);
  }

  @Override
  public void execute(Invocation invocation) {
    action.accept(((Player) invocation.source()).getUniqueId(), argument(invocation).strip());
  }

  @Override
  public List<String> suggest(Invocation invocation) {
    return suggestions.apply(((Player) invocation.source()).getUniqueId(), argument(invocation));
  }

  private static String argument(Invocation invocation) {
    return String.join(" ", invocation.arguments());
  }
}
