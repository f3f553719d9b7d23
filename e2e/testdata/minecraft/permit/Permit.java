package permit;

import com.velocitypowered.api.event.Subscribe;
import com.velocitypowered.api.event.permission.PermissionsSetupEvent;
import com.velocitypowered.api.permission.Tristate;
import com.velocitypowered.api.proxy.Player;

/** A Velocity plugin that permits {@code /server} to all bots, and everything to those whose names begin with "Staff". */
public final class Permit {
  @Subscribe
  public void onPermissions(PermissionsSetupEvent event) {
    boolean staff = !(event.getSubject() instanceof Player player) || player.getUsername().startsWith("Staff");
    event.setProvider(subject -> name -> staff || name.equals("velocity.command.server") ? Tristate.TRUE : Tristate.UNDEFINED);
  }
}
