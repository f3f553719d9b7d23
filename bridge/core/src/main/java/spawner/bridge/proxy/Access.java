package spawner.bridge.proxy;

import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import net.kyori.adventure.text.Component;

/** Decides where a name leads for a player. The controller's own transfers do not ask. */
record Access(Proxy proxy, Directory directory, Hubs hubs, Transfers transfers) {
  /** Opens every server, but for maintenance. */
  static final String ENTER = "spawner.enter";

  static final String SPECTATE = "spawner.spectate";

  sealed interface Verdict {}

  record Admit(Backend server) implements Verdict {}

  record Queue(String game) implements Verdict {}

  record Refuse(Message.Filled why) implements Verdict {}

  /** The name is none of Spawner's. */
  record Foreign() implements Verdict {}

  Verdict judge(UUID player, String typed) {
    String name = typed.toLowerCase(Locale.ROOT);
    Optional<Backend> known = directory.named(name);
    Optional<Backend> server = known.filter(directory::lists);
    Gate.Group group = groupNamed(name).orElse(null);
    if (group == null) {
      return known.isPresent() ? new Refuse(Message.SERVER_DOWN.with(name)) : new Foreign();
    }
    Optional<Component> closure = directory.gate().closure(group.groupId(), player);
    if (closure.isPresent()) {
      return new Refuse(Message.GROUP_MAINTENANCE.with(group.groupId(), closure.get()));
    }
    if (group.isMinigame()) {
      return server.map(arena -> judgeMatch(player, arena)).orElse(new Queue(name));
    }
    if (!group.open() && !proxy.permits(player, ENTER)) {
      return new Refuse(Message.SERVER_CLOSED.with(name));
    }
    return server
        .or(() -> directory.serverOf(player).filter(here -> here.groupId().equals(name) && directory.lists(here)))
        .or(() -> hubs.choose(player, directory.serversOf(name), any -> true))
        .<Verdict>map(Admit::new)
        .orElseGet(() -> new Refuse((directory.serversOf(name).isEmpty() ? Message.SERVER_DOWN : Message.SERVER_FULL).with(name)));
  }

  /** The group that has the name, or whose server has. */
  Optional<Gate.Group> groupNamed(String name) {
    Gate.Group named = directory.gate().groups().get(name.toLowerCase(Locale.ROOT));
    return directory.named(name).filter(directory::lists).map(this::groupOf).or(() -> Optional.ofNullable(named));
  }

  /** A group that has been disabled is no longer in the gate. */
  private Gate.Group groupOf(Backend server) {
    return directory.gate().groups().getOrDefault(server.groupId(), new Gate.Group(server.groupId(), server.groupType(), server.isHub()));
  }

  private Verdict judgeMatch(UUID player, Backend arena) {
    boolean onShow = arena.reserved() && !arena.holdsPrivateMatch();
    boolean welcome = transfers.called(player, arena) || proxy.permits(player, ENTER) || onShow && proxy.permits(player, SPECTATE);
    return welcome ? new Admit(arena) : new Refuse(Message.MATCH_PRIVATE.with(arena.name(), arena.groupId()));
  }
}
