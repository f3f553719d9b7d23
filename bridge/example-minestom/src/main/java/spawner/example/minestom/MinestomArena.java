package spawner.example.minestom;

import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.UUID;
import net.kyori.adventure.text.Component;
import net.minestom.server.MinecraftServer;
import net.minestom.server.entity.GameMode;
import net.minestom.server.entity.Player;
import net.minestom.server.instance.Instance;
import spawner.example.Arena;

record MinestomArena(Instance world) implements Arena {
  @Override
  public Collection<UUID> players() {
    return world.getPlayers().stream().map(Player::getUuid).toList();
  }

  @Override
  public void tell(UUID player, String message) {
    find(player).ifPresent(found -> found.sendMessage(Component.text(message)));
  }

  @Override
  public void spectate(UUID player) {
    find(player).ifPresent(found -> found.setGameMode(GameMode.SPECTATOR));
  }

  @Override
  public void after(Duration delay, Runnable task) {
    MinecraftServer.getSchedulerManager().buildTask(task).delay(delay).schedule();
  }

  private Optional<Player> find(UUID player) {
    return Optional.ofNullable(world.getPlayerByUuid(player));
  }
}
