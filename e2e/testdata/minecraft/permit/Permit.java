package permit;

import com.velocitypowered.api.event.Subscribe;
import com.velocitypowered.api.event.permission.PermissionsSetupEvent;
import com.velocitypowered.api.permission.PermissionFunction;

/** A Velocity plugin that permits everything, so that bots can use {@code /server}. */
public final class Permit {
  @Subscribe
  public void onPermissions(PermissionsSetupEvent event) {
    event.setProvider(subject -> PermissionFunction.ALWAYS_TRUE);
  }
}
