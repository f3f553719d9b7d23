package spawner.bridge.minestom;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.logging.Logger;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.text.Component;
import net.minestom.server.MinecraftServer;
import net.minestom.server.adventure.serializer.nbt.NbtComponentSerializer;
import net.minestom.server.command.CommandSender;
import net.minestom.server.command.builder.Command;
import net.minestom.server.command.builder.arguments.ArgumentType;
import net.minestom.server.coordinate.Point;
import net.minestom.server.entity.Player;
import net.minestom.server.event.instance.InstanceChunkLoadEvent;
import net.minestom.server.event.inventory.InventoryPreClickEvent;
import net.minestom.server.event.item.ItemDropEvent;
import net.minestom.server.event.player.PlayerBlockInteractEvent;
import net.minestom.server.event.player.PlayerDisconnectEvent;
import net.minestom.server.event.player.PlayerSpawnEvent;
import net.minestom.server.event.player.PlayerUseItemEvent;
import net.minestom.server.instance.Instance;
import net.minestom.server.inventory.Inventory;
import net.minestom.server.inventory.InventoryType;
import net.minestom.server.item.ItemStack;
import net.minestom.server.item.Material;
import spawner.bridge.Spawner;
import spawner.bridge.lobby.Lobby;
import spawner.bridge.lobby.LobbyServer;

/** Shows a {@link Lobby} in one of Minestom's instances. */
final class MinestomLobby implements LobbyServer {
  private interface Action {
    Optional<String> run(Optional<UUID> sender, boolean trusted, List<String> words);
  }

  private final Instance world;
  private final Executor gameThread;
  private final Lobby lobby;
  private volatile Inventory menu;
  private volatile ItemStack opener;

  MinestomLobby(Spawner spawner, Instance world, Executor gameThread, Logger log) {
    this.world = world;
    this.gameThread = gameThread;
    lobby = new Lobby(spawner, this, Lobby.FILE, log);
  }

  Lobby install() {
    world
        .eventNode()
        .addListener(PlayerSpawnEvent.class, event -> gameThread.execute(() -> lobby.playerJoined(event.getPlayer().getUuid())))
        .addListener(InstanceChunkLoadEvent.class, e -> gameThread.execute(() -> lobby.chunkLoaded(e.getChunkX(), e.getChunkZ())))
        .addListener(PlayerBlockInteractEvent.class, this::onBlockClick);
    MinecraftServer.getGlobalEventHandler()
        .addListener(PlayerDisconnectEvent.class, event -> gameThread.execute(() -> lobby.playerLeft(event.getPlayer().getUuid())))
        .addListener(InventoryPreClickEvent.class, this::onSlotClick)
        .addListener(PlayerUseItemEvent.class, this::onItemUse)
        .addListener(ItemDropEvent.class, event -> event.setCancelled(event.isCancelled() || event.getItemStack().equals(opener)));
    register("connect", lobby::connectCommand);
    register("selector", lobby::selectorCommand);
    return lobby;
  }

  private void register(String name, Action action) {
    var words = ArgumentType.StringArray("words").setDefaultValue(new String[0]);
    var command = new Command(name);
    command.addSyntax((sender, given) -> gameThread.execute(() -> run(action, sender, List.of(given.get(words)))), words);
    MinecraftServer.getCommandManager().register(command);
  }

  private static void run(Action action, CommandSender sender, List<String> words) {
    Optional<UUID> player = sender instanceof Player own ? Optional.of(own.getUuid()) : Optional.empty();
    action.run(player, player.isEmpty(), words).ifPresent(sender::sendMessage);
  }

  private void onBlockClick(PlayerBlockInteractEvent event) {
    Point at = event.getBlockPosition();
    var block = new Block(at.blockX(), at.blockY(), at.blockZ());
    if (lobby.isSign(block)) {
      event.setCancelled(true);
      gameThread.execute(() -> lobby.blockClicked(event.getPlayer().getUuid(), block));
    }
  }

  private void onSlotClick(InventoryPreClickEvent event) {
    if (menu != null && event.getPlayer().getOpenInventory() == menu) {
      event.setCancelled(true);
      if (event.getInventory() == menu) {
        gameThread.execute(() -> lobby.slotClicked(event.getPlayer().getUuid(), event.getSlot()));
      }
    }
  }

  private void onItemUse(PlayerUseItemEvent event) {
    if (event.getItemStack().equals(opener)) {
      event.setCancelled(true);
      gameThread.execute(() -> lobby.selectorCommand(Optional.of(event.getPlayer().getUuid()), false, List.of()));
    }
  }

  @Override
  public boolean knowsItem(String item) {
    return Material.fromKey(item) != null;
  }

  @Override
  public void createMenu(Component title, int rows) {
    menu = new Inventory(InventoryType.valueOf("CHEST_" + rows + "_ROW"), title);
  }

  @Override
  public void showInMenu(int slot, Icon icon) {
    menu.setItemStack(slot, stackOf(icon));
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
    online(player).ifPresent(own -> own.getInventory().setItemStack(slot, opener));
  }

  @Override
  public boolean showOnSign(Block sign, List<Component> lines) {
    if (!world.isChunkLoaded(sign.x() >> 4, sign.z() >> 4)) {
      return true;
    }
    var block = world.getBlock(sign.x(), sign.y(), sign.z());
    if (!block.name().endsWith("_sign")) {
      return false;
    }
    var front = CompoundBinaryTag.builder().put("messages", ListBinaryTag.from(lines.stream().map(MinestomLobby::tagOf).toList())).build();
    var data = CompoundBinaryTag.builder().put("front_text", front).putBoolean("is_waxed", true).build();
    world.setBlock(sign.x(), sign.y(), sign.z(), block.withHandler(null).withNbt(data));
    return true;
  }

  /** A list's tags must be of one kind, and plain text alone would be a string. */
  private static BinaryTag tagOf(Component line) {
    BinaryTag tag = NbtComponentSerializer.nbt().serialize(line);
    return tag instanceof CompoundBinaryTag ? tag : CompoundBinaryTag.builder().put("text", tag).build();
  }

  @Override
  public Optional<UUID> playerNamed(String name) {
    return Optional.ofNullable(MinecraftServer.getConnectionManager().getOnlinePlayerByUsername(name)).map(Player::getUuid);
  }

  @Override
  public void tellProxy(UUID player, byte[] message) {
    online(player).ifPresent(own -> own.sendPluginMessage(Lobby.PROXY_CHANNEL, message));
  }

  private static ItemStack stackOf(Icon icon) {
    return ItemStack.builder(Material.fromKey(icon.item())).customName(icon.name()).lore(icon.lore()).build();
  }

  private static Optional<Player> online(UUID player) {
    return Optional.ofNullable(MinecraftServer.getConnectionManager().getOnlinePlayerByUuid(player));
  }
}
