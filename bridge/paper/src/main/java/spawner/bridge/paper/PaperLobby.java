package spawner.bridge.paper;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import net.kyori.adventure.text.Component;
import org.bukkit.Material;
import org.bukkit.World;
import org.bukkit.block.Sign;
import org.bukkit.block.sign.Side;
import org.bukkit.command.Command;
import org.bukkit.command.CommandExecutor;
import org.bukkit.command.CommandSender;
import org.bukkit.entity.Player;
import org.bukkit.event.EventHandler;
import org.bukkit.event.Listener;
import org.bukkit.event.block.Action;
import org.bukkit.event.inventory.InventoryClickEvent;
import org.bukkit.event.inventory.InventoryDragEvent;
import org.bukkit.event.player.PlayerDropItemEvent;
import org.bukkit.event.player.PlayerInteractEvent;
import org.bukkit.event.player.PlayerJoinEvent;
import org.bukkit.event.player.PlayerQuitEvent;
import org.bukkit.event.world.ChunkLoadEvent;
import org.bukkit.inventory.Inventory;
import org.bukkit.inventory.ItemStack;
import org.bukkit.plugin.java.JavaPlugin;
import spawner.bridge.Spawner;
import spawner.bridge.lobby.Lobby;
import spawner.bridge.lobby.LobbyServer;

/** Shows a {@link Lobby} in Paper's main world. */
final class PaperLobby implements LobbyServer, Listener, CommandExecutor {
  private final JavaPlugin plugin;
  private final World world;
  private final Lobby lobby;
  private Inventory menu;
  private ItemStack opener;

  PaperLobby(JavaPlugin plugin, Spawner spawner) {
    this.plugin = plugin;
    world = plugin.getServer().getWorlds().get(0);
    lobby = new Lobby(spawner, this, Lobby.FILE, plugin.getLogger());
  }

  void install() {
    plugin.getServer().getMessenger().registerOutgoingPluginChannel(plugin, Lobby.PROXY_CHANNEL);
    plugin.getServer().getPluginManager().registerEvents(this, plugin);
    plugin.getCommand("connect").setExecutor(this);
    plugin.getCommand("selector").setExecutor(this);
    if (plugin.getServer().getPluginManager().isPluginEnabled("PlaceholderAPI")) {
      Placeholders.offer(plugin, lobby);
    }
  }

  @Override
  public boolean onCommand(CommandSender sender, Command command, String label, String[] words) {
    Optional<UUID> player = sender instanceof Player own ? Optional.of(own.getUniqueId()) : Optional.empty();
    boolean trusted = sender.hasPermission("spawner.lobby.others");
    Optional<String> mistake =
        command.getName().equals("connect")
            ? lobby.connectCommand(player, trusted, List.of(words))
            : lobby.selectorCommand(player, trusted, List.of(words));
    mistake.map(Component::text).ifPresent(sender::sendMessage);
    return true;
  }

  @EventHandler
  public void onJoin(PlayerJoinEvent event) {
    lobby.playerJoined(event.getPlayer().getUniqueId());
  }

  @EventHandler
  public void onQuit(PlayerQuitEvent event) {
    lobby.playerLeft(event.getPlayer().getUniqueId());
  }

  @EventHandler
  public void onChunkLoad(ChunkLoadEvent event) {
    if (event.getWorld().equals(world)) {
      lobby.chunkLoaded(event.getChunk().getX(), event.getChunk().getZ());
    }
  }

  /** A cancelled click counts too, since lobbies tend to cancel them all. */
  @EventHandler
  public void onInteract(PlayerInteractEvent event) {
    UUID player = event.getPlayer().getUniqueId();
    var at = event.getAction() == Action.RIGHT_CLICK_BLOCK ? event.getClickedBlock() : null;
    if (at != null && at.getWorld().equals(world) && lobby.blockClicked(player, new Block(at.getX(), at.getY(), at.getZ()))) {
      event.setCancelled(true);
    } else if (event.getAction().isRightClick() && isOpener(event.getItem())) {
      event.setCancelled(true);
      lobby.selectorCommand(Optional.of(player), false, List.of());
    }
  }

  @EventHandler
  public void onClick(InventoryClickEvent event) {
    if (event.getInventory().equals(menu)) {
      event.setCancelled(true);
      UUID player = event.getWhoClicked().getUniqueId();
      int slot = event.getRawSlot();
      plugin.getServer().getScheduler().runTask(plugin, () -> lobby.slotClicked(player, slot)); // No menu may close within this event.
    }
  }

  @EventHandler
  public void onDrag(InventoryDragEvent event) {
    if (event.getInventory().equals(menu)) {
      event.setCancelled(true);
    }
  }

  @EventHandler
  public void onDrop(PlayerDropItemEvent event) {
    if (isOpener(event.getItemDrop().getItemStack())) {
      event.setCancelled(true);
    }
  }

  private boolean isOpener(ItemStack item) {
    return opener != null && opener.isSimilar(item);
  }

  @Override
  public boolean knowsItem(String item) {
    Material material = Material.matchMaterial(item);
    return material != null && material.isItem() && !material.isAir();
  }

  @Override
  public void createMenu(Component title, int rows) {
    menu = plugin.getServer().createInventory(null, 9 * rows, title);
  }

  @Override
  public void showInMenu(int slot, Icon icon) {
    menu.setItem(slot, stackOf(icon));
  }

  @Override
  public void openMenu(UUID player) {
    online(player).ifPresent(own -> own.openInventory(menu));
  }

  @Override
  public void closeMenu(UUID player) {
    online(player).ifPresent(Player::closeInventory);
  }

  @Override
  public void give(UUID player, int slot, Icon icon) {
    opener = stackOf(icon);
    online(player).ifPresent(own -> own.getInventory().setItem(slot, opener));
  }

  @Override
  public boolean showOnSign(Block at, List<Component> lines) {
    if (!world.isChunkLoaded(at.x() >> 4, at.z() >> 4)) {
      return true;
    }
    if (!(world.getBlockAt(at.x(), at.y(), at.z()).getState() instanceof Sign sign)) {
      return false;
    }
    for (int n = 0; n < lines.size(); n++) {
      sign.getSide(Side.FRONT).line(n, lines.get(n));
    }
    sign.setWaxed(true);
    return sign.update(false, false);
  }

  @Override
  public Optional<UUID> playerNamed(String name) {
    return Optional.ofNullable(plugin.getServer().getPlayerExact(name)).map(Player::getUniqueId);
  }

  @Override
  public void tellProxy(UUID player, byte[] message) {
    online(player).ifPresent(own -> own.sendPluginMessage(plugin, Lobby.PROXY_CHANNEL, message));
  }

  private static ItemStack stackOf(Icon icon) {
    var stack = new ItemStack(Material.matchMaterial(icon.item()));
    stack.editMeta(
        meta -> {
          meta.displayName(icon.name());
          meta.lore(icon.lore());
        });
    return stack;
  }

  private Optional<Player> online(UUID player) {
    return Optional.ofNullable(plugin.getServer().getPlayer(player));
  }
}
