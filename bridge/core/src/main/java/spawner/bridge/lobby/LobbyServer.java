package spawner.bridge.lobby;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import net.kyori.adventure.text.Component;

/** What a {@link Lobby} needs of the server that it runs in. All calls come on the game thread. */
public interface LobbyServer {
  /** A block of the lobby's world. */
  record Block(int x, int y, int z) {}

  /** @param item such as {@code iron_sword} */
  record Icon(String item, Component name, List<Component> lore) {}

  boolean knowsItem(String item);

  /** Makes the one menu that all players share. */
  void createMenu(Component title, int rows);

  void showInMenu(int slot, Icon icon);

  void openMenu(UUID player);

  void closeMenu(UUID player);

  /** Gives a player the item that opens the menu. */
  void give(UUID player, int slot, Icon icon);

  /** Writes four lines on a sign, if its chunk is loaded. Returns false if that shows another block there. */
  boolean showOnSign(Block sign, List<Component> lines);

  Optional<UUID> playerNamed(String name);

  /** Sends a plugin message on the channel {@link Lobby#PROXY_CHANNEL}. */
  void tellProxy(UUID player, byte[] message);
}
