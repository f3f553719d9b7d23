package spawner.bridge.proxy;

import java.util.UUID;
import net.kyori.adventure.text.Component;

/** Says messages to this proxy's players. */
record Chat(Proxy proxy, Messages messages) {
  void tell(UUID player, Message.Filled message) {
    messages.render(message).ifPresent(text -> proxy.tell(player, text));
  }

  /** For a place that needs some text, even if the operator has left the message blank. */
  Component text(Message.Filled message) {
    return messages.render(message).orElse(Component.empty());
  }
}
