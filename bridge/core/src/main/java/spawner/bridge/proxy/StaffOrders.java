package spawner.bridge.proxy;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** Carries out kicks and broadcasts, once each: a request that was retried may send its order twice. Their text stays text. */
final class StaffOrders {
  record Order(String requestId, UUID playerId, String text) {}

  private static final int REMEMBERED = 256;

  private final Proxy proxy;
  private final Chat chat;
  private final Set<Order> done =
      Collections.newSetFromMap(
          new LinkedHashMap<>() {
            @Override
            protected boolean removeEldestEntry(Map.Entry<Order, Boolean> eldest) {
              return size() > REMEMBERED;
            }
          });

  StaffOrders(Proxy proxy, Chat chat) {
    this.proxy = proxy;
    this.chat = chat;
  }

  void kick(Order order) {
    if (done.add(order) && proxy.has(order.playerId())) {
      Message.Filled reason = order.text() == null ? Message.DISCONNECTED_BY_STAFF.with() : Message.DISCONNECTED_KICKED.with(order.text());
      proxy.disconnect(order.playerId(), chat.text(reason));
    }
  }

  void broadcast(Order order) {
    if (done.add(order)) {
      chat.messages().render(Message.BROADCAST.with(order.text())).ifPresent(line -> proxy.players().forEach(all -> proxy.tell(all, line)));
    }
  }
}
