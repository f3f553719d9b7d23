package spawner.bridge;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import spawner.bridge.Assignment.Member;
import spawner.bridge.Assignment.Presence;
import spawner.bridge.testing.Tests;

class TeamsTest {
  private static List<Member> ticket(int size) {
    String id = UUID.randomUUID().toString();
    return Tests.newPlayers(size).stream().map(player -> new Member(player, "same party", id, Presence.CONNECTED)).toList();
  }

  private static Assignment match(List<Integer> profile, List<List<Member>> tickets) {
    List<Member> members = tickets.stream().flatMap(List::stream).toList();
    return new Assignment("s", "g", Assignment.State.WAITING, 1, 1, 0, 0, true, true, false, List.of(), List.of(), profile, members, false, List.of());
  }

  private static int teamOf(Teams teams, List<Member> ticket) {
    List<Integer> found = ticket.stream().map(member -> teams.teamOf(member.playerId()).orElseThrow()).distinct().toList();
    assertEquals(1, found.size(), "the ticket is split");
    return found.get(0);
  }

  private static List<Integer> sizes(Teams teams) {
    return teams.members().stream().map(List::size).sorted().toList();
  }

  @Test
  void backfillMovesNobody() {
    List<Member> pair = ticket(2);
    List<Member> solo = ticket(1);
    Teams before = Teams.none().fit(match(List.of(1, 2), List.of(pair, solo))).orElseThrow();

    List<Member> trio = ticket(3);
    Teams after = before.fit(match(List.of(2, 4), List.of(trio, pair, solo))).orElseThrow();

    assertEquals(teamOf(before, pair), teamOf(after, pair));
    assertEquals(teamOf(before, solo), teamOf(after, solo));
    assertEquals(teamOf(after, solo), teamOf(after, trio));
    assertNotEquals(teamOf(after, pair), teamOf(after, trio));
  }

  @Test
  void aLatecomerJoinsTheTicketAndALeaverIsDropped() {
    List<Member> pair = ticket(2);
    List<Member> solo = ticket(1);
    Teams before = Teams.none().fit(match(List.of(1, 1), List.of(solo, pair.subList(0, 1)))).orElseThrow();

    var left = new Member(solo.get(0).playerId(), "", solo.get(0).ticketId(), Presence.LEFT);
    Teams after = before.fit(match(List.of(0, 2), List.of(List.of(left), pair))).orElseThrow();

    assertEquals(teamOf(before, pair.subList(0, 1)), teamOf(after, pair));
    assertTrue(after.teamOf(left.playerId()).isEmpty());
  }

  @Test
  void aProfileThatNeedsAMoveIsRefusedUntilTheGameStartsAfresh() {
    List<Member> first = ticket(1);
    List<Member> second = ticket(1);
    Teams apart = Teams.none().fit(match(List.of(1, 1), List.of(first, second))).orElseThrow();
    Assignment full = match(List.of(2, 2), List.of(first, second, ticket(2)));

    assertEquals(Optional.empty(), apart.fit(full));
    assertEquals(List.of(2, 2), sizes(Teams.none().fit(full).orElseThrow()));
  }

  @Test
  void aProfileOfOtherPlayersFitsNothing() {
    for (List<Integer> profile : List.of(List.<Integer>of(), List.of(1, 0), List.of(2, 2), List.of(3, -1))) {
      assertEquals(Optional.empty(), Teams.none().fit(match(profile, List.of(ticket(1), ticket(1)))), profile::toString);
    }
  }

  @Test
  void findsAPlacementExactlyWhenTryingEveryOneDoes() {
    var random = new Random(1);
    int placements = 0;
    for (int round = 0; round < 2000; round++) {
      int teamCount = 2 + random.nextInt(3);
      List<List<Member>> tickets = Stream.generate(() -> ticket(1 + random.nextInt(4))).limit(random.nextInt(8)).toList();
      List<List<Member>> early = tickets.subList(0, random.nextInt(tickets.size() + 1));
      Teams before = Teams.none().fit(match(scatter(early, teamCount, random), early)).orElseThrow();
      List<Integer> profile = scatter(tickets, teamCount, random);

      Optional<Teams> after = before.fit(match(profile, tickets));

      int[] seated = before.members().stream().mapToInt(List::size).toArray();
      assertEquals(possible(seated, tickets.subList(early.size(), tickets.size()), profile), after.isPresent(), "round " + round);
      if (after.isPresent()) {
        placements++;
        assertEquals(profile, sizes(after.get()));
        tickets.forEach(ticket -> teamOf(after.get(), ticket));
        early.forEach(ticket -> assertEquals(teamOf(before, ticket), teamOf(after.get(), ticket)));
      }
    }
    assertTrue(placements > 500 && placements < 1900, placements + " placements leave one outcome untested");
  }

  @Test
  void packsLargeShapesThatAreFull() {
    var random = new Random(2);
    for (int[] shape : new int[][] {{100, 1}, {25, 4}, {16, 8}, {8, 16}, {2, 50}, {40, 5}}) {
      for (int round = 0; round < 40; round++) {
        List<List<Member>> tickets = new ArrayList<>();
        for (int team = 0; team < shape[0]; team++) {
          for (int room = shape[1]; room > 0; room -= tickets.get(tickets.size() - 1).size()) {
            tickets.add(ticket(Math.min(room, 2 + random.nextInt(6))));
          }
        }
        Collections.shuffle(tickets, random);
        List<Integer> profile = Collections.nCopies(shape[0], shape[1]);
        assertEquals(Optional.of(profile), Teams.none().fit(match(profile, tickets)).map(TeamsTest::sizes));
      }
    }
  }

  private static List<Integer> scatter(List<List<Member>> tickets, int teamCount, Random random) {
    int[] sizes = new int[teamCount];
    tickets.forEach(ticket -> sizes[random.nextInt(teamCount)] += ticket.size());
    return IntStream.of(sizes).sorted().boxed().toList();
  }

  private static boolean possible(int[] seated, List<List<Member>> tickets, List<Integer> profile) {
    if (tickets.isEmpty()) {
      return IntStream.of(seated).sorted().boxed().toList().equals(profile);
    }
    return IntStream.range(0, seated.length)
        .anyMatch(
            team -> {
              int[] with = seated.clone();
              with[team] += tickets.get(0).size();
              return possible(with, tickets.subList(1, tickets.size()), profile);
            });
  }
}
