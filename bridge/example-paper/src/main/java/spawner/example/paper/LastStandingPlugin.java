package spawner.example.paper;

import org.bukkit.GameMode;
import org.bukkit.command.Command;
import org.bukkit.command.CommandSender;
import org.bukkit.entity.Player;
import org.bukkit.event.EventHandler;
import org.bukkit.event.Listener;
import org.bukkit.event.entity.EntityDamageByEntityEvent;
import org.bukkit.event.entity.EntityDamageEvent;
import org.bukkit.event.entity.EntityRegainHealthEvent;
import org.bukkit.event.entity.PlayerDeathEvent;
import org.bukkit.event.player.PlayerJoinEvent;
import org.bukkit.plugin.java.JavaPlugin;
import spawner.bridge.Spawner;
import spawner.example.LastStanding;
import spawner.example.Timing;

/** Plays {@link LastStanding} on Paper. */
public final class LastStandingPlugin extends JavaPlugin implements Listener {
  private LastStanding game;

  @Override
  public void onEnable() {
    Spawner spawner = getServer().getServicesManager().load(Spawner.class);
    game = new LastStanding(spawner, new PaperArena(this), Timing.of(System.getenv()));
    getServer().getPluginManager().registerEvents(this, this);
  }

  /** The only command is {@code /forfeit}. */
  @Override
  public boolean onCommand(CommandSender sender, Command command, String label, String[] arguments) {
    if (sender instanceof Player player) {
      game.forfeit(player.getUniqueId());
    }
    return true;
  }

  @EventHandler
  public void onJoin(PlayerJoinEvent event) {
    event.getPlayer().setGameMode(GameMode.ADVENTURE);
    game.joined(event.getPlayer().getUniqueId());
  }

  @EventHandler
  public void onDamage(EntityDamageEvent event) {
    boolean allowed =
        event instanceof EntityDamageByEntityEvent hit && hit.getDamager() instanceof Player attacker
            ? game.mayHit(attacker.getUniqueId(), event.getEntity().getUniqueId())
            : game.isFighting(event.getEntity().getUniqueId());
    if (!allowed) {
      event.setCancelled(true);
    }
  }

  /** In a peaceful world, players would heal faster than a fist hurts them. */
  @EventHandler
  public void onHeal(EntityRegainHealthEvent event) {
    event.setCancelled(true);
  }

  @EventHandler
  public void onDeath(PlayerDeathEvent event) {
    event.setCancelled(true);
    Player killer = event.getPlayer().getKiller();
    if (killer == null) {
      game.defeat(event.getPlayer().getUniqueId());
    } else {
      game.kill(killer.getUniqueId(), event.getPlayer().getUniqueId());
    }
  }
}
