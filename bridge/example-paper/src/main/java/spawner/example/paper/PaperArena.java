package spawner.example.paper;

import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.UUID;
import org.bukkit.GameMode;
import org.bukkit.entity.Player;
import org.bukkit.plugin.Plugin;
import spawner.example.Arena;

record PaperArena(Plugin plugin) implements Arena {
  private static final Duration TICK = Duration.ofMillis(50);

  @Override
  public Collection<UUID> players() {
    return plugin.getServer().getOnlinePlayers().stream().map(Player::getUniqueId).toList();
  }

  @Override
  public void tell(UUID player, String message) {
    find(player).ifPresent(found -> found.sendPlainMessage(message));
  }

  @Override
  public void spectate(UUID player) {
    find(player).ifPresent(found -> found.setGameMode(GameMode.SPECTATOR));
  }

  @Override
  public void after(Duration delay, Runnable task) {
    plugin.getServer().getScheduler().runTaskLater(plugin, task, delay.dividedBy(TICK));
  }

  private Optional<Player> find(UUID player) {
    return Optional.ofNullable(plugin.getServer().getPlayer(player));
  }
}
