package spawner.bridge.proxy;

import java.util.Optional;
import java.util.OptionalInt;
import net.kyori.adventure.text.Component;

/** What to answer a ping with. Where it is empty, the proxy's own setting stands. */
public record Listing(Optional<Component> motd, int players, OptionalInt maximumPlayers) {}
