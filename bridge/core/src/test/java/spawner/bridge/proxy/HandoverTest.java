package spawner.bridge.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import spawner.bridge.link.Pace;
import spawner.bridge.testing.FakeProxy;
import spawner.bridge.testing.Tests;

class HandoverTest implements PublicPort, Clock {
  private static final InetSocketAddress DIALLED = InetSocketAddress.createUnresolved("play.example.com", 25565);

  private final FakeProxy proxy = new FakeProxy();
  private final Map<UUID, Client> clients = new HashMap<>();
  private final Set<UUID> busy = new HashSet<>();
  private final Set<String> plugins = new HashSet<>(Set.of("luckperms"));
  private final List<UUID> transferred = new ArrayList<>();
  private ServerSocket otherProxy;
  private Handover handover;
  private boolean heirIsReady = true;
  private boolean lastCall;
  private boolean vacated;
  private int closings;
  private long now;

  @BeforeEach
  void listen() throws IOException {
    otherProxy = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    var endpoint = (InetSocketAddress) otherProxy.getLocalSocketAddress();
    handover = new Handover(endpoint, this, proxy, player -> !busy.contains(player), this::answer, Pace.USUAL, this, Tests.silentLog());
  }

  @AfterEach
  void stopListening() throws IOException {
    otherProxy.close();
  }

  private Handover.Turn answer(JsonObject offer) {
    vacated = offer.get("vacated").getAsBoolean();
    return new Handover.Turn(heirIsReady, lastCall);
  }

  private UUID join(UUID player, int protocol, String address) {
    proxy.whereabouts.put(player, "lobby-1");
    clients.put(player, new Client(protocol, new InetSocketAddress(address, 1), DIALLED));
    return player;
  }

  private UUID join(String address) {
    return join(UUID.randomUUID(), TRANSFER_PROTOCOL, address);
  }

  private void rounds(int count) throws InterruptedException {
    for (int n = 0; n < count; n++) {
      handover.round();
      now += Pace.USUAL.heartbeat().toNanos();
    }
  }

  @Test
  void anHeirWaitsUntilThePortIsFree() throws Exception {
    CompletableFuture<Void> free = handover.portFree();
    assertFalse(free.isDone());
    otherProxy.close();
    Tests.await(free);
    assertTrue(handover.portFree().isDone());
  }

  @Test
  void onlyIdlePlayersWhoseClientsCanFollowAreTransferredAndOnlyOnce() throws Exception {
    UUID idle = join("192.0.2.1");
    UUID queued = join("192.0.2.2");
    busy.add(queued);
    join(UUID.randomUUID(), TRANSFER_PROTOCOL - 1, "192.0.2.3");
    join(new UUID(0, 42), TRANSFER_PROTOCOL, "192.0.2.4");
    rounds(3);
    assertEquals(List.of(idle), transferred);

    busy.clear();
    rounds(1);
    assertEquals(List.of(idle, queued), transferred);
    assertEquals(1, closings);
    assertTrue(handover.followed(queued));
    assertFalse(handover.followed(idle), "it stayed, so this is a disconnect like any other");
  }

  @Test
  void aProxyThatIsAboutToBeStoppedSendsItsPlayersOnAndKeepsItsPort() throws Exception {
    UUID idle = join("192.0.2.1");
    heirIsReady = false;
    rounds(2);
    assertEquals(List.of(), transferred);

    lastCall = true;
    rounds(2);
    assertEquals(List.of(idle), transferred);
    assertEquals(0, closings);
  }

  @Test
  void playersOfOneAddressGoInTurnsSinceAProxyLimitsTheirLogins() throws Exception {
    join("192.0.2.1");
    join("192.0.2.1");
    rounds(2);
    assertEquals(1, transferred.size());
    rounds(1);
    assertEquals(2, transferred.size());
  }

  @Test
  void nobodyIsSentToAPortThatNoSoundProxyHas() throws Exception {
    join("192.0.2.1");
    heirIsReady = false;
    rounds(2);
    assertEquals(0, closings);

    heirIsReady = true;
    rounds(1);
    heirIsReady = false;
    rounds(1);
    heirIsReady = true;
    otherProxy.close();
    rounds(1);
    assertEquals(List.of(), transferred);
  }

  @Test
  void aProxyIsVacatedOnceItIsEmptyAndNoLoginCanBeUnderWay() throws Exception {
    rounds(6);
    assertFalse(vacated);
    UUID late = join("192.0.2.1");
    rounds(1);
    assertFalse(vacated);
    proxy.whereabouts.remove(late);
    rounds(1);
    assertTrue(vacated);
  }

  @Test
  void aPluginWithAPortOfItsOwnRulesAHandoverOut() {
    assertTrue(handover.possible());
    plugins.add("NuVotifier");
    assertFalse(handover.possible());
  }

  @Override
  public void close() {
    closings++;
  }

  @Override
  public Optional<Client> clientOf(UUID player) {
    return Optional.ofNullable(clients.get(player));
  }

  @Override
  public void transfer(UUID player, InetSocketAddress address) {
    assertEquals(DIALLED, address);
    transferred.add(player);
  }

  @Override
  public Set<String> plugins() {
    return plugins;
  }

  @Override
  public long nanoTime() {
    return now;
  }

  @Override
  public <T> CompletableFuture<T> after(Duration delay, T value) {
    return SYSTEM.after(delay, value);
  }
}
