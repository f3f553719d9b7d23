package spawner.bridge.paper;

import java.util.Optional;
import me.clip.placeholderapi.expansion.PlaceholderExpansion;
import org.bukkit.OfflinePlayer;
import org.bukkit.plugin.Plugin;
import spawner.bridge.lobby.Lobby;

/** Answers {@code %spawner_…%}. This class loads only where PlaceholderAPI is installed. */
final class Placeholders extends PlaceholderExpansion {
  private final Plugin plugin;
  private final Lobby lobby;

  private Placeholders(Plugin plugin, Lobby lobby) {
    this.plugin = plugin;
    this.lobby = lobby;
  }

  static void offer(Plugin plugin, Lobby lobby) {
    new Placeholders(plugin, lobby).register();
  }

  @Override
  public String getIdentifier() {
    return "spawner";
  }

  @Override
  public String getAuthor() {
    return plugin.getName();
  }

  @Override
  public String getVersion() {
    return plugin.getPluginMeta().getVersion();
  }

  /** Or a reload of PlaceholderAPI would drop it. */
  @Override
  public boolean persist() {
    return true;
  }

  @Override
  public String onRequest(OfflinePlayer player, String request) {
    return lobby.placeholder(Optional.ofNullable(player).map(OfflinePlayer::getUniqueId), request).orElse(null);
  }
}
