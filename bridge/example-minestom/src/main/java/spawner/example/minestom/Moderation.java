package spawner.example.minestom;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import net.kyori.adventure.text.Component;
import net.minestom.server.MinecraftServer;
import net.minestom.server.command.ConsoleSender;
import net.minestom.server.command.builder.Command;
import net.minestom.server.command.builder.arguments.ArgumentType;
import net.minestom.server.entity.Player;
import net.minestom.server.event.player.AsyncPlayerPreLoginEvent;

/** The console's {@code kick NAME REASON} and {@code ban NAME REASON}. A ban lasts as long as the server. */
final class Moderation {
  private final Map<String, Component> bans = new ConcurrentHashMap<>();

  void install() {
    register("kick", Moderation::kick);
    register("ban", this::ban);
    MinecraftServer.getGlobalEventHandler().addListener(AsyncPlayerPreLoginEvent.class, this::onLogin);
  }

  private static void register(String verb, BiConsumer<String, Component> action) {
    var name = ArgumentType.Word("name");
    var reason = ArgumentType.StringArray("reason").setDefaultValue(new String[] {"An operator removed you."});
    var command = new Command(verb);
    command.setCondition((sender, line) -> sender instanceof ConsoleSender);
    command.addSyntax(
        (sender, given) -> action.accept(given.get(name), Component.text(String.join(" ", given.get(reason)))), name, reason);
    MinecraftServer.getCommandManager().register(command);
  }

  private static void kick(String name, Component reason) {
    Player player = MinecraftServer.getConnectionManager().getOnlinePlayerByUsername(name);
    if (player == null) {
      MinecraftServer.getCommandManager().getConsoleSender().sendMessage(Component.text(name + " is not here."));
    } else {
      player.kick(reason);
    }
  }

  private void ban(String name, Component reason) {
    bans.put(name.toLowerCase(Locale.ROOT), reason);
    kick(name, reason);
  }

  private void onLogin(AsyncPlayerPreLoginEvent event) {
    Component reason = bans.get(event.getGameProfile().name().toLowerCase(Locale.ROOT));
    if (reason != null) {
      event.getConnection().kick(reason);
    }
  }
}
